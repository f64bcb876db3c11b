/* Whether pause-loop exits, or their paravirtual rivals, help a contended lock. */
#include <string.h>

#include "bench/studies/common/pause_exits.h"
#include "bench/studies/common/tables.h"
#include "bench/studies/linux/specs.h"
#include "bench/trace/timeline.h"
#include "vmm/text.h"

#define DEFAULT_OVERCOMMIT 2
#define THOUSAND 1000.0

enum way_index {
    EXITS_ON,
    EXITS_OFF,
    NO_HINT,
    PV_YIELD,
    PV_KICK,
    WAYS
};

static const struct way {
    const char *name, *wait, *settings;
} ways[WAYS] = {
    [EXITS_ON] = {"exits on", "hint", ""},
    [EXITS_OFF] = {"exits off", "hint", "disable-exits=pause"},
    [NO_HINT] = {"no hint", "busy", ""},
    [PV_YIELD] = {"PV yield", "yield", ""},
    [PV_KICK] = {"PV kick", "kick", ""},
};

static const char *const locks[] = {"ticket", "test-and-set"};

/* A group is one lock at one ratio: a row for each way, and a table of its own. */
enum table {
    COUNTS = 1,
    FIRST_GROUP = 2,
};

static int add_group(struct study *study, uint64_t ratio, const char *lock, struct error *error)
{
    const struct study_row *exits_on = study_end(study);
    unsigned table = (unsigned)FIRST_GROUP << study->row_count / WAYS;

    for (const struct way *way = ways; way < ways + WAYS; way++) {
        struct study_row row = {phrase_of("%zux %s %s", (size_t)ratio, lock, way->name),
                                "lock.spin",
                                phrase_of("overcommit=%zu lock=%s wait=%s %s", (size_t)ratio, lock,
                                          way->wait, way->settings),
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
    uint64_t ratios[] = {1, settings->overcommit ?: DEFAULT_OVERCOMMIT};

    if (settings_parameter(settings, "wait") || settings->disabled_exits & DISABLE_PAUSE)
        return error_input(error, "the study itself varies --set wait and --disable-exits pause; "
                                  "for one way of waiting, use 'exitlab run lock.spin'");
    TRY(choose_contenders(study, error));
    for (size_t r = 0; r < (ratios[1] > 1 ? 2 : 1); r++)
        for (size_t i = 0; i < COUNT_OF(locks); i++)
            if (study_allows(study, "lock", locks[i]))
                TRY(add_group(study, ratios[r], locks[i], error));
    if (!study->row_count)
        return error_input(error, "the study needs a lock; use ticket or test-and-set");
    return add_traced(study, error);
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
        if (row_figure(row, "guest/pv_calls") == 0)
            row->doubt = "no vCPU made the hypercall";
        if (row->result)
            add_conclusion(study, "%s, %s against spinning: %s.", name.text, way_name(row).text,
                           against_baseline(row).text.text);
    }
    add_bars(
        study,
        add_table(study, group->tables & ~ROW_MEASURED,
                  phrase_of("%s: thousands of acquisitions a second, over all VMs", name.text).text,
                  COLUMNS({"waiting", .text = way_name}, THROUGHPUT_COLUMNS(THOUSAND),
                          {"time against exits on", .text = cell_verdict})),
        "median", "k/s");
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
              COLUMNS({"row", .text = cell_label}, {"VMs", "config/vms"},
                      {"VM fair", "metrics/fairness"}, {"vCPU fair", "metrics/vcpu_fairness"},
                      {"acquired", "operations"}, {"holder stalls", "guest/holder_stalls"},
                      {"yields", "counters/directed_yield_successful"},
                      {"other exits", .figure = pause_exits}));
    if (*untested)
        add_conclusion(study,
                       "The study could not test PLE, as no pause exit could be shown, in: %s.",
                       untested);
    conclude_evidence(study, traced, enabled);
    add_ple_differences(study);
}

const struct study_spec ple_study = {
    .name = "ple",
    .title = "Do pause-loop exits help a contended spinlock?",
    .defaults = "runs=10 time=500ms warm-up=100ms",
    .quick = "runs=8 time=50ms warm-up=5ms",
    .probes = {"lock.spin"},
    .interprets = {"overcommit"},
    .metric = COMPARE_TIME_PER_OP,
    .on_linux = &ple_on_linux,
    .model = "locks of ours stand in for Linux's",
    .plan = plan,
    .conclude = conclude,
};
