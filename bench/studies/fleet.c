/* What page size, ageing and reclaim on the host cost a fleet of microVMs that chase pointers. */
#include <string.h>

#include "bench/host/limits.h"
#include "bench/probes/mem.h"
#include "bench/probes/rows.h"
#include "bench/studies/common/throughput.h"
#include "bench/studies/fleet/processes.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define MILLION 1e6
#define VM_OVERHEAD (4 * MIB) /* the monitor, the guest's own RAM, and the kernel's share */
#define ROOM_SHARE 8          /* default chains take at most this fraction of the free memory */
#define PUBLISHED_CHAIN (2 * GIB)

static const struct parameter insist = {"insist", "on runs a fleet that does not fit in memory",
                                        CHOICES("off", "on"), .fallback = "off"};

enum row_index {
    BASE,
    BASE_AGED,
    BASE_PAGED_OUT,
    BASE_LIMITED,
    HUGE,
    HUGE_AGED,
    HUGE_PAGED_OUT,
    HUGE_LIMITED,
    ROWS
};

static const struct row {
    const char *label, *host_page, *reclaim;
    enum row_index baseline;
    const char *proof; /* a metric that shows that the host did as the label says */
    bool limited;
} rows[ROWS] = {
    [BASE] = {"base", "base", "off", BASE},
    [BASE_AGED] = {"base aged", "base", "age", BASE, "metrics/reclaim_rounds"},
    [BASE_PAGED_OUT] = {"base paged out", "base", "pageout", BASE, "metrics/pages_evicted"},
    [BASE_LIMITED] = {"base limited", "base", "off", BASE, "metrics/pages_reclaimed", true},
    [HUGE] = {"huge", "huge", "off", BASE},
    [HUGE_AGED] = {"huge aged", "huge", "age", HUGE, "metrics/reclaim_rounds"},
    [HUGE_PAGED_OUT] = {"huge paged out", "huge", "pageout", HUGE, "metrics/pages_evicted"},
    [HUGE_LIMITED] = {"huge limited", "huge", "off", HUGE, "metrics/pages_reclaimed", true},
};

static bool is_wanted(const struct inquiry *inquiry, const struct row *row)
{
    return inquiry_allows(inquiry, "host-page", row->host_page) &&
           inquiry_allows(inquiry, "reclaim", row->reclaim) &&
           (!row->limited || inquiry_value(inquiry, &parameter_limit));
}

/* A power of two, so that a little more or less free memory does not change the experiment. */
static uint64_t scaled_chain(const struct settings *settings)
{
    double chains = (double)settings->vms * topology_vcpus(&settings->topology);
    double most = free_memory() / ROOM_SHARE / chains;
    uint64_t bytes = PUBLISHED_CHAIN;

    while ((double)bytes > most && bytes > MIB)
        bytes /= 2;
    return bytes;
}

static int check_room(const struct job *job, struct error *error)
{
    uint64_t scratch =
        job->vm.arena_bytes / job->senders / sizeof(struct abi_link) * CHAIN_SCRATCH_BYTES;
    uint64_t arena = job->vm.huge_host_pages ? memory_arena_bytes(&job->vm) : job->vm.arena_bytes;
    double need = (double)job->vms * (double)(arena + scratch + VM_OVERHEAD);
    double room = free_memory();

    if (need <= room)
        return 0;
    return error_input(error,
                       "the fleet needs %.0f MiB, and the host and our cgroups have %.0f MiB left; "
                       "lower --vms or --set chain, or rely on swap with --set insist=on",
                       need / MIB, room / MIB);
}

static int check_cgroups(const struct inquiry *inquiry, struct error *error)
{
    if (!inquiry_allows(inquiry, parameter_cgroup.name, parameter_cgroup.fallback))
        return cgroup_check_parent(settings_parameter(&inquiry->settings, parameter_cgroup.name),
                                   error);
    if (inquiry_value(inquiry, &parameter_limit))
        return error_input(error, "a limit needs cgroups; name their parent with --set cgroup=DIR");
    return 0;
}

static int plan(struct inquiry *inquiry, struct error *error)
{
    char chain[48] = "";

    TRY(check_cgroups(inquiry, error));
    if (!settings_parameter(&inquiry->settings, "chain"))
        text_append(chain, sizeof(chain), "chain=%zu", (size_t)scaled_chain(&inquiry->settings));
    for (const struct row *row = rows; row < rows + ROWS; row++) {
        if (!is_wanted(inquiry, row))
            continue;
        TRY(inquiry_add(inquiry, row->label, "mem.chase", error, "host-page=%s reclaim=%s %s %s",
                        row->host_page, row->reclaim, row->limited ? "" : "limit=0", chain));

        struct measurement *added = inquiry->plan.measurements[inquiry->plan.count - 1];
        added->start_vms = start_processes;
        if (added->status == RESULT_OK && !inquiry_value(inquiry, &insist))
            TRY(check_room(&added->job, error));
    }
    return 0;
}

/* The limit is no parameter of the probe's, but rows that differ in it must not look alike. */
static int record_cgroups(struct inquiry *inquiry, json_t *results, struct error *error)
{
    for (size_t i = 0; i < inquiry->plan.count; i++) {
        const struct settings *settings = &inquiry->plan.measurements[i]->job.settings;
        json_t *config = json_object_get(json_array_get(results, i), "config");
        uint64_t limit;

        TRY(parameter_parse(&parameter_limit, settings_parameter(settings, parameter_limit.name),
                            &limit, error));
        if (!inquiry_allows(inquiry, parameter_cgroup.name, parameter_cgroup.fallback) &&
            !json_put(config, "cgroup_limit", json_count(limit)))
            return error_no_memory(error);
    }
    return 0;
}

/* Why a row that has figures still says nothing about its label, or NULL. */
static const char *doubt_about(const struct row *row, const json_t *result)
{
    if (result && row->proof && !(result_figure(result, row->proof) > 0))
        return "the host reclaimed nothing";
    if (result && row == &rows[HUGE] &&
        !(result_figure(result, "metrics/huge_page_fraction") >= NEARLY))
        return "the host gave too few huge pages";
    return NULL;
}

static void add_speeds(const struct inquiry *inquiry, struct write_up *write_up)
{
    size_t comparisons = max_u64(inquiry->plan.count, 2) - 1;

    add_table(write_up, "Millions of loads a second, over all VMs, by the host's pages",
              TEXTS("backing", THROUGHPUT_COLUMNS, "against", "time"));
    for (const struct row *row = rows; row < rows + ROWS; row++) {
        const struct row *baseline = &rows[row->baseline];
        const json_t *result = result_labelled(write_up, row->label);
        const json_t *before = result_labelled(write_up, baseline->label);
        const char *doubt = doubt_about(row, result);
        bool compared = row != baseline && is_wanted(inquiry, baseline);

        if (!is_wanted(inquiry, row))
            continue;
        if (!doubt)
            doubt = doubt_about(baseline, before);

        struct contrast contrast = contrast_throughput(write_up, before, result, comparisons);
        add_row(write_up, row->label);
        add_throughput(write_up, result, MILLION);
        add_text(write_up, compared ? baseline->label : NULL);
        add_text(write_up, !compared ? NULL : doubt ? "not tested" : contrast.brief);
        if (compared)
            add_conclusion(write_up, "'%s' against '%s': %s%s.", row->label, baseline->label,
                           doubt ? "not tested, as " : "", doubt ? doubt : contrast.text);
    }
}

static void add_details(struct write_up *write_up, const char *const *paths)
{
    for (const struct row *row = rows; row < rows + ROWS; row++) {
        const json_t *result = result_labelled(write_up, row->label);

        if (!result)
            continue;
        add_row(write_up, row->label);
        add_figures(write_up, result, paths);
    }
}

static void conclude_fleet(struct write_up *write_up)
{
    const json_t *first = NULL;

    for (size_t i = 0; i < ROWS && !first; i++)
        first = result_labelled(write_up, rows[i].label);
    if (!first) {
        add_conclusion(write_up, "No fleet ran to its end.");
        return;
    }
    add_conclusion(write_up,
                   "In '%s', %.0f VMs with %.0f chains of %.0f KiB each started within %.0f ms, "
                   "and each monitor kept at most %.0f KiB to itself. Every chain of every "
                   "finished run was intact.",
                   json_text_at(first, "label"), result_figure(first, "config/vms"),
                   result_figure(first, "config/senders"),
                   result_figure(first, "config/chain") / KIB,
                   result_figure(first, "metrics/start_ns") / NS_PER_MS,
                   result_figure(first, "metrics/monitor_private_bytes") / KIB);
}

static const char *host_setting(const struct inquiry *inquiry, const char *name)
{
    const char *text = json_text_at(inquiry->plan.host->fingerprint, name);

    return *text ? text : "absent";
}

static void write_up_fleet(const struct inquiry *inquiry, struct write_up *write_up)
{
    bool swap = json_is_true(json_object_get(inquiry->plan.host->fingerprint, "swap"));

    conclude_fleet(write_up);
    add_speeds(inquiry, write_up);
    add_table(write_up,
              "Samples over all runs, ns for a load, and fairness between VMs (1 is even)",
              TEXTS("backing", "total samples", "p50 ns", "p99 ns", "mean ns", "fairness"));
    add_details(write_up, TEXTS("samples", "p50", "p99", "mean", "metrics/fairness"));
    add_table(write_up, "What the host did meanwhile (the last two are the cgroups' pages)",
              TEXTS("backing", "huge share", "rounds", "evicted", "major faults", "scanned",
                    "reclaimed"));
    add_details(write_up, TEXTS("metrics/huge_page_fraction", "metrics/reclaim_rounds",
                                "metrics/pages_evicted", "metrics/major_faults",
                                "metrics/pages_scanned", "metrics/pages_reclaimed"));
    add_difference(write_up,
                   "The original ran multichase over 4 GB in each of 64 Linux guests for four "
                   "hours, on 128 CPUs and 256 GB with swap, MGLRU on and THP off. This host has "
                   "%u CPUs and %s; MGLRU is %s, THP is %s.",
                   inquiry->plan.host->allowed.count, swap ? "swap" : "no swap",
                   host_setting(inquiry, "mglru"), host_setting(inquiry, "thp"));
    add_difference(write_up, "Its pressure came from a full host. Here each VM asks for ageing or "
                             "paging out of its own memory. Only a cgroup's limit, or a fleet that "
                             "does not fit, makes the kernel scan KVM's accessed bits.");
    add_difference(write_up, "It compared two kernels: 6824 total samples without a patch set, and "
                             "7237 with it (Yu Zhao, linux-kernel, 8 June 2023; another machine). "
                             "For that, save a result file under each and use 'exitlab compare'.");
}

const struct study fleet_study = {
    .name = "fleet",
    .title = "What do the host's page size, ageing and reclaim cost a fleet of microVMs?",
    .defaults = "vms=64 smp=2 senders=all runs=8 time=2s period=200ms",
    .quick = "vms=8 chain=2M runs=6 time=200ms period=20ms",
    .parameters = {&parameter_cgroup, &parameter_limit, &insist},
    .probes = {"mem.chase"},
    .plan = plan,
    .measure = record_cgroups,
    .write_up = write_up_fleet,
};
