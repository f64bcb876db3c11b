/* Whether pause-loop exits, or their paravirtual rivals, help a contended lock. */
#include <fnmatch.h>
#include <string.h>

#include "bench/studies/common/tables.h"
#include "bench/trace/timeline.h"
#include "vmm/arch.h"
#include "vmm/text.h"

#define DEFAULT_OVERCOMMIT 2
#define THOUSAND 1000.0
#define MAX_DEFAULT_VCPUS 8
#define NO_ROWS (~0U)

/* Pause exits count as seen if turning them off removes half the exits, and this far past noise. */
#define DEVIATIONS 4

enum way_index {
    EXITS_ON,
    EXITS_OFF,
    NO_HINT,
    PV_YIELD,
    PV_KICK,
    WAYS,
    PV_SPINLOCKS = EXITS_OFF + 1, /* with Linux, this follows the first two */
    LINUX_WAYS
};

struct way {
    const char *name; /* NULL ends a list */
    const char *probe, *settings;
};

static const struct way model_ways[WAYS + 1] = {
    [EXITS_ON] = {"exits on", "lock.spin", "wait=hint"},
    [EXITS_OFF] = {"exits off", "lock.spin", "wait=hint disable-exits=pause"},
    [NO_HINT] = {"no hint", "lock.spin", "wait=busy"},
    [PV_YIELD] = {"PV yield", "lock.spin", "wait=yield"},
    [PV_KICK] = {"PV kick", "lock.spin", "wait=kick"},
};

/* Where KVM has no paravirtual spinlocks, there are none to withhold or to offer. */
static const struct way linux_ways[LINUX_WAYS + 1] = {
    [EXITS_ON] = {"exits on", "linux.lock", ARCH_NO_PV_SPINLOCKS ? "pv-spinlocks=off" : ""},
    [EXITS_OFF] = {"exits off", "linux.lock",
                   ARCH_NO_PV_SPINLOCKS ? "pv-spinlocks=off disable-exits=pause"
                                        : "disable-exits=pause"},
    [PV_SPINLOCKS] = {"PV spinlocks", ARCH_NO_PV_SPINLOCKS ? "linux.lock" : NULL, ""},
};

static const char *const locks[] = {"ticket", "test-and-set"};

/* A group is one lock at one ratio: a row for each way, and a table of its own. */
enum table {
    COUNTS = 1,
    FIRST_GROUP = 2,
};

/* Gives the study a default shape for contention, or refuses the user's. */
static int choose_contenders(struct study *study, struct error *error)
{
    struct settings *settings = &study->settings;
    uint64_t cpus = study->plan->host->allowed.count;

    if (!settings->topology.sockets)
        settings->topology = topology_flat((uint32_t)max_u64(min_u64(cpus, MAX_DEFAULT_VCPUS), 2));
    if (topology_vcpus(&settings->topology) < 2)
        return error_input(error, "--smp: contention needs at least 2 vCPUs");
    return 0;
}

static int add_group(struct study *study, const struct way *ways, struct phrase name,
                     struct phrase settings, struct error *error)
{
    const struct study_row *exits_on = study_end(study);
    unsigned table = (unsigned)FIRST_GROUP << study->row_count / WAYS;

    for (const struct way *way = ways; way->name; way++) {
        struct study_row row = {phrase_of("%s %s", name.text, way->name),
                                way->probe,
                                phrase_of("%s %s", settings.text, way->settings),
                                .baseline = way == ways ? NULL : exits_on,
                                .tables = table | COUNTS,
                                .about = way};

        TRY(study_add(study, row, error));
    }
    return 0;
}

/*
 * Tracing slows the exits and follows one VM, so it gets a row of its own, outside the tables.
 * KVM widens ple_window until the exits cease, and resets it only when vCPUs share a CPU.
 */
static int add_traced(struct study *study, struct error *error)
{
    const int *pinned = study->rows[0].measurement->job.host_cpus;
    int cpu = pinned && pinned[0] >= 0 ? pinned[0] : study->plan->host->allowed.cpus[0];
    struct study_row row = {
        {"traced"},
        "lock.spin",
        phrase_of("clock=kernel smp=2 pin=%d lock=ticket wait=hint hold=5ms think=0 runs=1 "
                  "samples=16",
                  cpu),
        .one_vm = true};

    return study_add(study, row, error);
}

static int plan(struct study *study, struct error *error)
{
    struct settings *settings = &study->settings;
    size_t ratios[] = {1, settings->overcommit ?: DEFAULT_OVERCOMMIT};

    if (settings_parameter(settings, "wait") || settings->disabled_exits & DISABLE_PAUSE)
        return error_input(error, "the study itself varies --set wait and --disable-exits pause; "
                                  "for one way of waiting, use 'exitlab run lock.spin'");
    TRY(choose_contenders(study, error));
    for (size_t r = 0; r < (ratios[1] > 1 ? 2 : 1); r++)
        for (size_t i = 0; i < COUNT_OF(locks); i++)
            if (study_allows(study, "lock", locks[i]))
                TRY(add_group(study, model_ways, phrase_of("%zux %s", ratios[r], locks[i]),
                              phrase_of("overcommit=%zu lock=%s", ratios[r], locks[i]), error));
    if (!study->row_count)
        return error_input(error, "the study needs a lock; use ticket or test-and-set");
    return add_traced(study, error);
}

static bool counts_wfe(const struct study_row *row)
{
    return !isnan(row_figure(row, "counters/wfe_exit_stat"));
}

/* arm64's count of WFE traps; elsewhere, the exits that no counter of KVM's explains. */
static double pause_exits(const struct study_row *row)
{
    static const char *const known[] = {"io_exits",   "irq_exits", "halt_exits",
                                        "hypercalls", "pf_taken",  "mmio_exits"};
    double exits = row_figure(row, "counters/exits");

    if (counts_wfe(row))
        return row_figure(row, "counters/wfe_exit_stat");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (json_at(json_at(row->result, "counters"), known[i]))
            exits -= figure_at(json_at(row->result, "counters"), known[i]);
    return exits < 0 ? 0 : exits;
}

/* From a row with the exits on and one with them off. `possible`: the host takes any at all. */
static bool took_pause_exits(const struct study_row *on, const struct study_row *off, bool possible)
{
    double with = pause_exits(on), without = pause_exits(off);

    if (counts_wfe(on))
        return with > 0;
    return possible && with - without > fmax(without, DEVIATIONS * sqrt(with + without));
}

/* Adds a table of ple_window and its limits. Returns whether they leave pause exits on. */
static bool add_pause_parameters(struct study *study)
{
    bool enabled = false;

    each_member(json_at(study->host, "module_parameters"), module, parameters) {
        each_member(parameters, name, value) {
            if (fnmatch("ple_*", name, 0) && fnmatch("pause_filter_*", name, 0))
                continue;
            if (!study->table) /* it is the first */
                add_table(study, NO_ROWS,
                          "KVM's pause-loop parameters; the window starts there and adapts",
                          COLUMNS({"module"}, {"parameter"}, {"value"}));
            json_push(json_at(study->table, "rows"), json_pack("[ssO]", module, name, value));
            if (!strcmp(name, "ple_gap") || !strcmp(name, "pause_filter_count"))
                enabled = strcmp(json_text_at(parameters, name), "0") != 0;
        }
    }
    return enabled;
}

static void add_differences(struct study *study)
{
    add_difference(study, "The original ran dbench on tmpfs in Linux guests, 8 times 120 s after "
                          "30 s of warm-up. Here each VM does nothing but take one lock, so "
                          "effects are far larger than in a real workload.");
    add_difference(study, "It reloaded the module to change ple_window. This study changes "
                          "nothing: it turns the exits off for single VMs. Save a result file "
                          "under each ple_window, and join them with 'exitlab compare'.");
    add_difference(study, "Published, for another machine (Raghavendra K T, linux-kernel, 15 "
                          "October 2012), with a ple_window of 4k, of 16k and with none: 5461, "
                          "5455 and 5418 at 1x; 3133, 3088 and 3097 at 2x; standard deviations "
                          "from 33 to 93.");
}

static struct phrase way_name(const struct study_row *row)
{
    return phrase_of("%s", ((const struct way *)row->about)->name);
}

static struct phrase group_name(const struct study_row *row)
{
    size_t length = strlen(row->label.text) - strlen(way_name(row).text) - 1;

    return phrase_of("%.*s", (int)length, row->label.text);
}

/* Returns whether the group took pause exits. */
static bool conclude_group(struct study *study, struct study_row *group, bool possible)
{
    /* arm64 cannot turn the trap off for one VM, but a loop with no WFE never takes it. */
    struct study_row *without = &group[counts_wfe(group) ? NO_HINT : EXITS_OFF];
    struct phrase name = group_name(group);
    bool took = took_pause_exits(&group[EXITS_ON], &group[EXITS_OFF], possible);

    if (took)
        add_conclusion(study, "%s, without pause exits against with them: %s.", name.text,
                       against_baseline(without).text.text);
    else
        without->doubt = "no pause exit could be shown";
    for (struct study_row *row = &group[PV_YIELD]; row < group + WAYS; row++) {
        row_needs(row, row_figure(row, "guest/pv_calls"), 0, "no vCPU made the hypercall");
        if (row->result)
            add_conclusion(study, "%s, %s against spinning: %s.", name.text, way_name(row).text,
                           against_baseline(row).text.text);
    }
    add_table(study, group->tables & ~ROW_MEASURED,
              phrase_of("%s: thousands of acquisitions a second, over all VMs", name.text).text,
              COLUMNS({"waiting", .text = way_name}, THROUGHPUT_COLUMNS(THOUSAND),
                      {"time against exits on", .text = cell_verdict}));
    add_bars(study, "median", "k/s");
    return took;
}

static void conclude_evidence(struct study *study, double traced, bool enabled)
{
    if (counts_wfe(study->rows))
        add_conclusion(study, "On arm64 the pause exit is the WFE trap, which KVM counts, and "
                              "takes only while another task wants the host CPU.");
    else if (!isnan(traced))
        add_conclusion(study,
                       "KVM's tracepoints saw %.0f pause exits in one VM on one CPU. The rows' own "
                       "are inferred from KVM's count of all exits.",
                       traced);
    else if (enabled)
        add_conclusion(study, "Without tracepoints, pause exits are only inferred from KVM's count "
                              "of all exits. Intel's sees only --mode kernel.");
    else
        add_conclusion(study, "KVM's module has no pause-loop exiting here, or has it off.");
}

static void conclude(struct study *study)
{
    const struct study_row *tracing = study_row(study, "traced");
    double traced = timeline_exit_count(tracing->result, "pause*");
    bool enabled = add_pause_parameters(study);
    char untested[256] = "";

    for (struct study_row *group = study->rows; group < tracing; group += WAYS)
        if (!conclude_group(study, group, isnan(traced) ? enabled : traced > 0))
            text_append(untested, sizeof(untested), "%s%s", *untested ? ", " : "",
                        group_name(group).text);
    add_table(study, COUNTS | ROW_MEASURED,
              "Fairness between VMs and between vCPUs (1 is even), and counts over all runs",
              COLUMNS({"row"}, {"VMs", "config/vms"}, {"VM fair", "metrics/fairness"},
                      {"vCPU fair", "metrics/vcpu_fairness"}, {"acquired", "operations"},
                      {"holder stalls", "guest/holder_stalls"},
                      {"yields", "counters/directed_yield_successful"},
                      {"other exits", .figure = pause_exits}));
    if (*untested)
        add_conclusion(study,
                       "The study could not test PLE, as no pause exit could be shown, in: %s.",
                       untested);
    conclude_evidence(study, traced, enabled);
    add_differences(study);
}

/* With --kernel: a spinlock of Linux's own. */
static int plan_linux(struct study *study, struct error *error)
{
    const struct settings *settings = &study->settings;
    size_t ratios[] = {1, settings->overcommit};

    if (settings_parameter(settings, "pv-spinlocks") || settings->disabled_exits & DISABLE_PAUSE)
        return error_input(error, "the study itself varies --set pv-spinlocks and --disable-exits "
                                  "pause; for one way of waiting, use 'exitlab run linux.lock'");
    TRY(choose_contenders(study, error));
    for (size_t r = 0; r < (ratios[1] > 1 ? 2 : 1); r++)
        TRY(add_group(study, linux_ways, phrase_of("%zux", ratios[r]),
                      phrase_of("overcommit=%zu", ratios[r]), error));
    return 0;
}

static void conclude_linux(struct study *study)
{
    bool enabled = add_pause_parameters(study);

    for (struct study_row *group = study->rows; group < study_end(study); group += LINUX_WAYS) {
        if (!took_pause_exits(&group[EXITS_ON], &group[EXITS_OFF], enabled))
            group[EXITS_OFF].doubt = "no pause exit could be shown";
        row_needs(&group[PV_SPINLOCKS], row_figure(&group[PV_SPINLOCKS], "counters/hypercalls"), 0,
                  "no vCPU made a hypercall to kick another");
        for (const struct study_row *row = &group[EXITS_OFF]; row < group + LINUX_WAYS; row++)
            if (row->probe)
                add_conclusion(study, "'%s' against '%s': %s.", row->label.text, group->label.text,
                               against_baseline(row).text.text);
    }
    add_table(study, 0,
              "Thousands of acquisitions a second by each VM's timed thread, over all VMs",
              COLUMNS({"waiting"}, THROUGHPUT_COLUMNS(THOUSAND),
                      {"time against exits on", .text = cell_verdict}));
    add_bars(study, "median", "k/s");
    add_table(study, ROW_MEASURED, "Fairness between VMs (1 is even), and counts over all runs",
              COLUMNS({"row"}, {"VMs", "config/vms"}, {"VM fair", "metrics/fairness"},
                      {"acquired", "guest/lock_acquisitions"},
                      {"hypercalls", "counters/hypercalls"},
                      {"yields", "counters/directed_yield_successful"},
                      {"other exits", .figure = pause_exits}));
    add_differences(study);
}

static const struct study_spec ple_on_linux = {
    .name = "ple",
    .title = "Do pause-loop exits help a contended spinlock?",
    .defaults = "overcommit=2 runs=8 time=1s warm-up=200ms",
    .quick = "runs=5 time=100ms warm-up=20ms",
    .probes = {"linux.lock"},
    .interprets = {"overcommit"},
    .metric = COMPARE_WORK,
    .plan = plan_linux,
    .conclude = conclude_linux,
};

const struct study_spec ple_study = {
    .name = "ple",
    .title = "Do pause-loop exits help a contended spinlock?",
    .defaults = "runs=10 time=500ms warm-up=100ms",
    .quick = "runs=8 time=50ms warm-up=5ms",
    .probes = {"lock.spin"},
    .interprets = {"overcommit"},
    .metric = COMPARE_WORK,
    .on_linux = &ple_on_linux,
    .model = "locks of ours stand in for Linux's",
    .plan = plan,
    .conclude = conclude,
};
