/* What page size, ageing and reclaim on the host cost a fleet of microVMs that chase pointers. */
#include <string.h>

#include "bench/host/limits.h"
#include "bench/probes/mem.h"
#include "bench/probes/rows.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/fleet/processes.h"
#include "vmm/memory.h"

#define MILLION 1e6
#define VM_OVERHEAD (4 * MIB) /* the monitor, the guest's own RAM, and the kernel's share */
#define FREE_SHARE 8          /* default chains take at most this fraction of the free memory */
#define PUBLISHED_CHAIN (2 * GIB)

static const struct parameter insist = {"insist", "on runs a fleet that does not fit in memory",
                                        CHOICES("off", "on"), .fallback = "off"};

static const struct backing {
    const char *label, *baseline, *host_page, *reclaim;
    const char *proof; /* a metric that shows that the host did as the label says */
    bool limited;
} backings[] = {
    {"base", "", "base", "off"},
    {"base aged", "base", "base", "age", "metrics/reclaim_rounds"},
    {"base paged out", "base", "base", "pageout", "metrics/pages_evicted"},
    {"base limited", "base", "base", "off", "metrics/pages_reclaimed", true},
    {"huge", "base", "huge", "off"},
    {"huge aged", "huge", "huge", "age", "metrics/reclaim_rounds"},
    {"huge paged out", "huge", "huge", "pageout", "metrics/pages_evicted"},
    {"huge limited", "huge", "huge", "off", "metrics/pages_reclaimed", true},
};

/* A power of two, so that a little more or less free memory does not change the experiment. */
static uint64_t scaled_chain(const struct settings *settings)
{
    double chains = (double)settings->vms * topology_vcpus(&settings->topology);
    double most = free_memory() / FREE_SHARE / chains;
    uint64_t bytes = PUBLISHED_CHAIN;

    while ((double)bytes > most && bytes > MIB)
        bytes /= 2;
    return bytes;
}

static int check_fits(const struct job *job, struct error *error)
{
    uint64_t scratch =
        job->vm.arena_bytes / job->senders / sizeof(struct abi_link) * CHAIN_SCRATCH_BYTES;
    uint64_t arena = job->vm.huge_host_pages ? memory_arena_bytes(&job->vm) : job->vm.arena_bytes;
    double need =
        (double)job->vms * (double)(arena + scratch + job->settings.memory_bytes + VM_OVERHEAD);
    double left = free_memory();

    if (need <= left)
        return 0;
    return error_input(error,
                       "the fleet needs %.0f MiB, and the host and our cgroups have %.0f MiB left; "
                       "lower --vms or --set chain, or rely on swap with --set insist=on",
                       need / MIB, left / MIB);
}

static bool uses_cgroups(const struct study *study)
{
    return !study_allows(study, parameter_cgroup.name, parameter_cgroup.fallback);
}

static int add_backing(struct study *study, const struct backing *backing, const char *chain,
                       struct error *error)
{
    struct phrase reclaim = phrase_of("reclaim=%s", backing->reclaim);
    struct study_row row = {phrase_of("%s", backing->label), study->spec->probes[0],
                            phrase_of("host-page=%s %s %s %s", backing->host_page,
                                      study_boots_linux(study) ? "" : reclaim.text,
                                      backing->limited ? "" : "limit=0", chain),
                            .baseline = study_row(study, backing->baseline), .about = backing};

    if (study_boots_linux(study) && strcmp(backing->reclaim, "off") != 0)
        return 0;
    TRY(study_add(study, row, error));

    struct measurement *added = study_end(study)[-1].measurement;
    added->start_vms = start_processes;
    return added->status == RESULT_OK && !study_value(study, &insist)
               ? check_fits(&added->job, error)
               : 0;
}

static int plan(struct study *study, struct error *error)
{
    bool limits = study_value(study, &parameter_limit);
    struct phrase chain = {""};

    if (!study_allows(study, "on", "guest"))
        return error_input(error, "the study is of VMs; leave out --set on");
    if (uses_cgroups(study))
        TRY(cgroup_check_parent(settings_parameter(&study->settings, parameter_cgroup.name),
                                error));
    else if (limits)
        return error_input(error, "a limit needs cgroups; name their parent with --set cgroup=DIR");
    if (!settings_parameter(&study->settings, "chain"))
        chain = phrase_of("chain=%zu", (size_t)scaled_chain(&study->settings));
    for (const struct backing *each = backings; each < backings + COUNT_OF(backings); each++)
        if (study_allows(study, "host-page", each->host_page) &&
            study_allows(study, "reclaim", each->reclaim) && (limits || !each->limited))
            TRY(add_backing(study, each, chain.text, error));
    return 0;
}

static void examine(struct study *study, struct study_row *row)
{
    const struct backing *backing = row->about;
    uint64_t limit = backing->limited ? study_value(study, &parameter_limit) : 0;

    /* The limit is no parameter of the probe's, but rows that differ in it must not look alike. */
    if (uses_cgroups(study))
        json_put(json_at(row->entry, "config"), "cgroup_limit", json_count(limit));
    if (backing->proof)
        row_needs(row, row_figure(row, backing->proof), 0, "the host reclaimed nothing");
    if (row == study_row(study, "huge"))
        row_needs(row, row_figure(row, "metrics/huge_page_fraction"), NEARLY,
                  "the host gave too few huge pages");
}

static void add_tables(struct study *study)
{
    add_table(study, 0, "Millions of loads a second, over all VMs, by the host's pages",
              COLUMNS({"backing"}, THROUGHPUT_COLUMNS(MILLION), {"against", .text = cell_baseline},
                      {"time", .text = cell_verdict}));
    add_bars(study, "median", "M/s");
    add_table(study, ROW_MEASURED,
              "Samples over all runs, ns for a load, and fairness between VMs (1 is even)",
              COLUMNS({"backing"}, {"total samples", "samples"}, {NS("p50"), "p50"},
                      {NS("p99"), "p99"}, {NS("mean"), "mean"}, {"fairness", "metrics/fairness"}));
    add_table(
        study, ROW_MEASURED, "What the host did meanwhile (the last two are the cgroups' pages)",
        COLUMNS({"backing"}, {"huge share", "metrics/huge_page_fraction"},
                {"rounds", "metrics/reclaim_rounds"}, {"evicted", "metrics/pages_evicted"},
                {"major faults", "metrics/major_faults"}, {"scanned", "metrics/pages_scanned"},
                {"reclaimed", "metrics/pages_reclaimed"}));
}

static void conclude_fleet(struct study *study)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (!row->result)
            continue;
        add_conclusion(study,
                       "In '%s', %.0f VMs with %.0f chains of %.0f KiB each started within %s, "
                       "and each monitor kept at most %s KiB to itself. Every chain of every "
                       "finished run was intact.",
                       row->label.text, row_figure(row, "config/vms"),
                       row_figure(row, "config/senders"), row_figure(row, "config/chain") / KIB,
                       TIME(row_figure(row, "metrics/start_ns")),
                       said("%.0f", row_figure(row, "metrics/monitor_private_bytes") / KIB).text);
        return;
    }
    add_conclusion(study, "No fleet ran to its end.");
}

static const char *host_setting(const struct study *study, const char *name)
{
    return json_string_value(json_at(study->host, name)) ?: "absent";
}

static void conclude(struct study *study)
{
    conclude_fleet(study);
    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        examine(study, row);
        if (row->baseline)
            add_conclusion(study, "'%s' against '%s': %s.", row->label.text,
                           row->baseline->label.text, against_baseline(row).text.text);
    }
    add_tables(study);
    add_difference(study,
                   "The original ran multichase over 4 GB in each of 64 Linux guests for four "
                   "hours, on 128 CPUs and 256 GB with swap, MGLRU on and THP off. This host has "
                   "%u CPUs and %s; MGLRU is %s, THP is %s.",
                   study->plan->host->allowed.count,
                   json_is_true(json_at(study->host, "swap")) ? "swap" : "no swap",
                   host_setting(study, "mglru"), host_setting(study, "thp"));
    add_difference(study,
                   "Its pressure came from a full host. %s Only a cgroup's limit, or a fleet that "
                   "does not fit, makes the kernel scan KVM's accessed bits.",
                   study_boots_linux(study)
                       ? "Here one process in each guest chases one chain."
                       : "Here each VM asks for ageing or paging out of its own memory.");
    add_difference(study, "It compared two kernels: 6824 total samples without a patch set, and "
                          "7237 with it (Yu Zhao, linux-kernel, 8 June 2023; another machine). "
                          "For that, save a result file under each and use 'exitlab compare'.");
}

static const struct study_spec fleet_on_linux = {
    .name = "fleet",
    .title = "What do the host's page size and reclaim cost a fleet of Linux microVMs?",
    .defaults = "vms=16 smp=2 chain=64M runs=6 time=2s",
    .quick = "vms=4 chain=8M runs=5 time=200ms",
    .parameters = {&parameter_cgroup, &parameter_limit, &insist},
    .probes = {"linux.chase"},
    .interprets = {"limit"},
    .metric = COMPARE_WORK,
    .plan = plan,
    .conclude = conclude,
};

const struct study_spec fleet_study = {
    .name = "fleet",
    .title = "What do the host's page size, ageing and reclaim cost a fleet of microVMs?",
    .defaults = "vms=64 smp=2 senders=all runs=8 time=2s period=200ms",
    .quick = "vms=8 chain=2M runs=6 time=200ms period=20ms",
    .parameters = {&parameter_cgroup, &parameter_limit, &insist},
    .probes = {"mem.chase"},
    .interprets = {"limit"},
    .metric = COMPARE_WORK,
    .on_linux = &fleet_on_linux,
    .model = "the VMs chase pointers with no operating system",
    .plan = plan,
    .conclude = conclude,
};
