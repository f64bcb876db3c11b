/* Which ceiling on the host's halt polling is worth the CPU time that it takes. */
#include <stdlib.h>
#include <string.h>

#include "bench/studies/common/tables.h"
#include "bench/util/durations.h"

#define MAX_CEILINGS 32
#define MOST_OF_THE_GAIN 0.8
#define HARDLY_ANY 1.0 /* percent of the wake-ups */

static const struct parameter ceilings = {
    "ceilings", "the values of halt_poll_ns to try, besides 0 and that of --halt-poll",
    PARAMETER_TEXT, "10us,25us,50us,100us,200us,500us,1ms"};

enum table {
    HOST_POLLS = 1, /* a ceiling, zero included */
};

/* Returns how many there are. They are in order, and may repeat. */
static int read_ceilings(const struct settings *settings, uint64_t *ns, struct error *error)
{
    struct phrase list =
        phrase_of("%s", settings_parameter(settings, ceilings.name) ?: ceilings.fallback);
    char *rest = list.text, *word;
    size_t count = 0;

    ns[count++] = 0;
    if (settings->halt_poll_ns > 0)
        ns[count++] = (uint64_t)settings->halt_poll_ns;
    while ((word = strtok_r(rest, ",", &rest))) {
        if (count == MAX_CEILINGS)
            return error_input(error, "ceilings: there are more than the limit of %d, with 0",
                               MAX_CEILINGS);
        TRY(parse_quantity(ceilings.name, word, QUANTITY_NANOSECONDS, 0, UINT32_MAX, &ns[count++],
                           error));
    }
    qsort(ns, count, sizeof(*ns), compare_u64);
    return ns[count - 1] ? (int)count
                         : error_input(error, "ceilings: name one above 0, such as 50us,200us");
}

/* As it would be typed. */
static struct phrase spell_ceiling(uint64_t ns)
{
    return !ns || ns % NS_PER_US ? phrase_of("%zu", (size_t)ns)
           : ns % NS_PER_MS      ? phrase_of("%zuus", (size_t)(ns / NS_PER_US))
                                 : phrase_of("%zums", (size_t)(ns / NS_PER_MS));
}

static int plan(struct study *study, struct error *error)
{
    const struct study_row *never = study->rows;
    uint64_t ns[MAX_CEILINGS];
    int count;

    if (study->settings.disabled_exits & DISABLE_HLT)
        return error_input(error, "the study itself varies --disable-exits hlt; leave it out");
    TRY(count = read_ceilings(&study->settings, ns, error));
    for (int i = 0; i < count; i++) {
        struct phrase setting = phrase_of("halt-poll=%s", spell_ceiling(ns[i]).text);
        struct study_row row = {setting, "hlt.wake", setting, .baseline = i ? never : NULL,
                                .tables = HOST_POLLS};

        if (!i || ns[i] != ns[i - 1])
            TRY(study_add(study, row, error));
    }

    struct study_row no_exits = {
        {"HLT exits off"}, "hlt.wake", {"halt-poll=0 disable-exits=hlt"}, .baseline = never};
    struct study_row guest_polls = {
        {"guest polls"}, "hlt.poll", {"halt-poll=0"}, .baseline = never};
    TRY(study_add(study, no_exits, error));
    return study_add(study, guest_polls, error);
}

static double polled_percent(const struct study_row *row)
{
    return 100 * row_rate(row, "counters/halt_successful_poll");
}

static double cpu_percent(const struct study_row *row)
{
    return row_figure(row, "metrics/host_cpu_percent");
}

static void add_tables(struct study *study)
{
    add_table(study, 0,
              "Wake-up latency, and the host CPU that the idle vCPU uses, in percent of a core",
              COLUMNS({"setting"}, {NS("p50"), .figure = row_median}, {NS("p99"), "p99"},
                      {"polled %", .figure = polled_percent}, {"CPU %", .figure = cpu_percent},
                      {"time against no polling", .text = cell_verdict}));
    add_chart(study, json_pack("{ss ss ss s[s] ss}", "kind", "points", "x", "CPU %", "x_unit", "%",
                               "values", "p50 ns", "unit", "ns"));
    add_table(
        study, HOST_POLLS, "How long the halts really were, and the host's polling for each",
        COLUMNS({"setting"}, {NS("shortest"), "series/idle_period/min"},
                {NS("p50"), "series/idle_period/p50"}, {NS("p99"), "series/idle_period/p99"},
                {NS("useful polling"), "counters/halt_poll_success_ns", .per_operation = true},
                {NS("wasted polling"), "counters/halt_poll_fail_ns", .per_operation = true}));
    add_chart(study, json_pack("{ss s[ss] ss}", "kind", "stacked", "values", "useful polling ns",
                               "wasted polling ns", "unit", "ns"));
}

/* The ns that a ceiling takes off the median; zero unless it is shown, and polling brought it. */
static double gain(const struct study_row *row)
{
    bool helps = row->tables & HOST_POLLS && row->baseline &&
                 against_baseline(row).verdict == VERDICT_FASTER &&
                 polled_percent(row) >= HARDLY_ANY;

    return helps ? row_median(row->baseline) - row_median(row) : 0;
}

static void recommend(struct study *study, double best)
{
    const struct study_row *row = study->rows;

    while (gain(row) < MOST_OF_THE_GAIN * best)
        row++;
    add_conclusion(study,
                   "Set halt_poll_ns to %.0f, the smallest ceiling tried that gets at least %.0f%% "
                   "of the best gain. The median wake-up goes from %s to %s: %s.",
                   row_figure(row, "config/halt_poll_ns"), 100 * MOST_OF_THE_GAIN,
                   TIME(row_median(row->baseline)), TIME(row_median(row)),
                   against_baseline(row).text.text);
    add_conclusion(study,
                   "The price: %.0f%% of the halts end while the host polls, and each idle vCPU "
                   "uses %s of a core, against %s without polling.",
                   polled_percent(row), PERCENT(cpu_percent(row)),
                   PERCENT(cpu_percent(row->baseline)));
}

/* The percentage of the idle times, as they were asked for, that are below the row's ceiling. */
static double short_percent(const struct study_row *row)
{
    const struct job *job = &row->measurement->job;
    const char *text = settings_parameter(&job->settings, parameter_idle.name);
    uint64_t ceiling = (uint64_t)job->settings.halt_poll_ns;
    struct durations times;
    struct error error;
    double below = 0;

    if (!durations_vary(text))
        return study_value(row->study, &parameter_idle) < ceiling ? 100 : 0;
    if (durations_load(parameter_idle.name, text, parameter_idle.max, &times, &error) < 0)
        below = NAN;
    for (size_t i = 0; i < times.count; i++)
        below += times.ns[i] < ceiling;
    free(times.ns);
    return 100 * below / (double)times.count;
}

static void explain_no_gain(struct study *study, const struct study_row *highest)
{
    struct judgement found = against_baseline(highest);
    const char *label = highest->label.text;
    double polled = polled_percent(highest);

    if (short_percent(highest) < HARDLY_ANY)
        add_conclusion(study,
                       "None of these ceilings helps: the idle times outlast even %s. Set "
                       "halt_poll_ns to 0, or try higher ones with --set ceilings.",
                       label);
    else if (!found.tested)
        add_conclusion(study, "No ceiling is recommended: %s was %s.", label, found.text.text);
    else if (isnan(polled))
        add_conclusion(study, "No ceiling is recommended: this host does not count polled halts, "
                              "so polling was not tested.");
    else if (polled < HARDLY_ANY)
        add_conclusion(study, "No ceiling is recommended: the host hardly polled.");
    else
        add_conclusion(study, "%s. With %s, %.0f%% of the halts end while the host polls: %s.",
                       found.verdict == VERDICT_INCONCLUSIVE
                           ? "These runs cannot tell whether a ceiling helps"
                           : "None of these ceilings helps",
                       label, polled, found.text.text);
}

static void conclude(struct study *study)
{
    const struct study_row *highest = study->rows;
    double best = 0;

    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        row_needs_own_cpus(row);
        if (row->tables & HOST_POLLS)
            highest = row;
        best = fmax(best, gain(row));
    }
    add_tables(study);
    if (best > 0)
        recommend(study, best);
    else
        explain_no_gain(study, highest);
    if (short_percent(highest) >= HARDLY_ANY &&
        polled_percent(highest) < short_percent(highest) / 2)
        add_conclusion(study,
                       "%.0f%% of the idle times are below %s, yet only %.0f%% of the halts ended "
                       "while the host polled. A halt is longer than its idle time, long halts "
                       "shrink KVM's polling, and it stops when another task wants the CPU; if the "
                       "host was busy, repeat this on idle CPUs (--pin).",
                       short_percent(highest), highest->label.text, polled_percent(highest));
    for (const struct study_row *row = highest + 1; row < study_end(study); row++)
        if (against_baseline(row).tested)
            add_conclusion(study, "'%s' holds %s of a core; against no polling it is %s.",
                           row->label.text, PERCENT(cpu_percent(row)),
                           against_baseline(row).text.text);
    add_difference(study,
                   "The guest does nothing but wait, with idle=%s, for another vCPU's IPI. A real "
                   "guest also works between its halts, so polling takes less of its CPU.",
                   settings_parameter(&study->settings, "idle"));
    add_difference(study, "A ceiling is set for one VM. Below it, KVM adapts the polling time by "
                          "the module's halt_poll_ns_grow and halt_poll_ns_shrink, as it would for "
                          "any guest.");
}

const struct study_spec halt_poll_study = {
    .name = "halt-poll",
    .title = "Which halt_poll_ns should I set, and what does it cost?",
    .defaults = "idle=20us-500us split=off runs=15 time=300ms",
    .quick = "runs=10 time=60ms",
    .parameters = {&ceilings},
    .probes = {"hlt.wake"},
    .interprets = {"halt-poll"},
    .metric = COMPARE_P50,
    .plan = plan,
    .conclude = conclude,
};
