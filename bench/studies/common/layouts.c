#include "bench/studies/common/layouts.h"

#include "bench/studies/common/tables.h"

#define VCPUS_STEP 4 /* two sockets of two-thread cores */
#define REST 0

const struct layout layouts[LAYOUTS] = {
    [SOCKETS] = {REST, 1, 1, "", SOCKETS, 382036},
    [PAIRS] = {REST, 2, 1, "", SOCKETS, 132480},
    [HALVES] = {2, REST, 1, "", SOCKETS, 128032},
    [HALVES_SMT] = {2, REST, 2, "", SOCKETS, 131767},
    [SHARED] = {1, REST, 2, "", SOCKETS, 132742},
    [SHARED_POLLING] = {1, REST, 2, "idle=poll nohz=off", SHARED, 331471},
    [FORCED_APART] = {REST, 1, 1, "placement=apart", SHARED},
    [FORCED_TOGETHER] = {1, REST, 2, "placement=together", SOCKETS},
    [NO_TICK_WRITES] = {1, REST, 2, "nohz=off", SHARED},
    [GUEST_POLLS] = {1, REST, 2, "idle=poll", SHARED},
    [HOST_SLEEPS] = {1, REST, 2, "halt-poll=0", SHARED},
    [NO_HALT_EXITS] = {1, REST, 2, "disable-exits=hlt", SHARED},
};

int layouts_check(const struct study *study, struct error *error)
{
    uint32_t vcpus = topology_vcpus(&study->settings.topology);

    if (vcpus < PUBLISHED_VCPUS || vcpus % VCPUS_STEP)
        return error_input(error,
                           "--smp: the study's layouts need 8, 12, 16 or more vCPUs in steps of "
                           "%d, not %u; only two of them are ever busy",
                           VCPUS_STEP, vcpus);
    return 0;
}

struct phrase layout_shape(const struct study *study, const struct layout *layout)
{
    uint32_t rest = topology_vcpus(&study->settings.topology) /
                    ((layout->sockets + layout->cores) * layout->threads);

    return phrase_of("%ux%ux%u", layout->sockets ?: rest, layout->cores ?: rest, layout->threads);
}

struct phrase layout_label(const struct study *study, const struct layout *layout)
{
    return phrase_of("%s%s%s", layout_shape(study, layout).text, *layout->settings ? " " : "",
                     layout->settings);
}

double switch_ns(const struct study_row *row)
{
    return row_median(row) / SWITCHES;
}

static double published_score(const struct study_row *row)
{
    const struct layout *layout = row->about;
    bool same_size = topology_vcpus(&row->study->settings.topology) == PUBLISHED_VCPUS;

    return same_size && layout->published > 0 ? layout->published : NAN;
}

static double switches_per_second(const struct study_row *row)
{
    return round(SWITCHES * NS_PER_S / row_figure(row, "mean"));
}

void add_speeds(struct study *study)
{
    json_t *table = add_table(
        study, 0,
        "Context switches, by sockets x cores x threads (published: UnixBench's score on "
        "another machine; Wanpeng Li, linux-kernel, 22 January 2018)",
        COLUMNS({"guest", .text = cell_label}, {"switches/s", .figure = switches_per_second},
                {"median ns", .figure = switch_ns}, {"against", .text = cell_baseline},
                {"time", .text = cell_verdict}, {"published", .figure = published_score},
                {"fastest run ns", .figure = row_fastest, .unit = SWITCHES},
                {"slowest run ns", .figure = row_slowest, .unit = SWITCHES}));

    add_chart(study, table,
              json_pack("{ss s[s] s[s] s[s] ss}", "kind", "bars", "values", "median ns", "low",
                        "fastest run ns", "high", "slowest run ns", "unit", "ns"));
}

bool conclude_effect(struct study *study, const struct study_row *shared)
{
    static const char *const answers[] = {
        [VERDICT_INCONCLUSIVE] = "These runs cannot tell whether this host shows the effect",
        [VERDICT_SAME] = "This host does not show the effect",
        [VERDICT_FASTER] = "This host shows the opposite of the effect",
        [VERDICT_SLOWER] = "This host shows the effect",
    };
    struct judgement effect = against_baseline(shared);

    add_conclusion(study, "%s. %s against %s: %s.",
                   effect.tested ? answers[effect.verdict] : "The effect could not be tested",
                   shared->label.text, shared->baseline->label.text, effect.text.text);
    return effect.tested;
}
