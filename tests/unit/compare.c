/* From made-up results to verdicts. */
#include "bench/compare/comparisons.h"
#include "bench/document/allocate.h"
#include "tests/support/test.h"

/* Ten runs, from `level` up by `spread`. */
static json_t *made_up(double level, double spread, const char *proof)
{
    json_t *runs = json_array();

    for (int run = 0; run < 10; run++)
        json_push(runs, json_real(level * (1 + spread * run / 9)));
    return temporary(
        json_pack("{ss ss ss so}", "probe", "a", "status", "ok", "proof", proof, "runs", runs));
}

static json_t *steady(double level)
{
    return made_up(level, 0.01, "ok");
}

static json_t *with(json_t *result, const char *members)
{
    json_object_update(result, temporary(json_loads(members, 0, NULL)));
    return result;
}

static json_t *with_runs_as(json_t *result, const char *metric)
{
    json_put(result, "run_figures", json_pack("{sO}", metric, json_at(result, "runs")));
    return result;
}

static struct result_pair judged(json_t *before, json_t *after, struct compare_options options)
{
    struct result_pair pair = {{before}, {after}};

    compare_pairs(&pair, 1, &options, NULL);
    return pair;
}

#define PLAIN DEFAULT_COMPARE_OPTIONS
#define GATED(...) ((struct compare_options){0.05, 5, 5, __VA_ARGS__})

TEST(pairs_give_each_answer)
{
    json_t *coarse =
        temporary(json_pack("{sf sf}", "counter_hz", 1e9, "counter_resolution_ns", 100.0));
    struct result_pair pairs[] = {
        {{NULL}, {steady(1000)}},
        {{steady(1000)}, {with(steady(1000), "{\"status\": \"skipped\"}")}},
        {{steady(1000)}, {steady(1100)}},
        {{steady(1000)}, {steady(1000)}},
        {{made_up(1000, 0.01, "no")}, {made_up(500, 0.01, "no")}},
    };

    compare_pairs(pairs, COUNT_OF(pairs), &PLAIN, NULL);
    assert_int_equal(pairs[0].doubt, DOUBT_MISSING);
    assert_int_equal(pairs[1].doubt, DOUBT_MISSING);
    assert_true(isnan(pairs[1].after.figure) && pairs[1].before.runs == 10);
    assert_int_equal(pairs[2].comparison.verdict, VERDICT_SLOWER);
    assert_between(pairs[2].p_adjusted / pairs[2].comparison.p_value, 2.99, 3.01);
    assert_int_equal(pairs[3].comparison.verdict, VERDICT_SAME);
    assert_int_equal(pairs[4].comparison.verdict, VERDICT_INCONCLUSIVE);
    assert_int_equal(pairs[4].doubt, DOUBT_UNTESTED);

    compare_pairs(pairs, COUNT_OF(pairs), &PLAIN, coarse);
    assert_int_equal(pairs[2].comparison.verdict, VERDICT_INCONCLUSIVE);
}

TEST(pairs_refuse_meaningless_runs)
{
    json_t *bad = temporary(json_loads("[[], [1, -1], [1, null], [1, \"inf\"]]", 0, NULL));

    each_item(bad, i, runs) {
        json_t *result = steady(1000);

        json_object_set(result, "runs", runs);
        assert_int_equal(judged(steady(1000), result, PLAIN).doubt, DOUBT_MISSING);
    }
}

TEST(pairs_show_the_change_between_their_own_figures)
{
    json_t *two_levels = with(steady(0), "{\"runs\": [50, 50, 50, 50, 59, 60, 61, 62, 63, 64]}");
    struct result_pair pair = judged(made_up(50, 0.2, "ok"), two_levels, PLAIN);

    assert_between(pair.comparison.change.estimate / (100 * (59.5 / 55 - 1)), 0.9999, 1.0001);
}

TEST(pairs_of_single_files_allow_for_drift_as_wide_as_their_runs)
{
    json_t *noisy = made_up(1000, 0.3, "ok");

    assert_int_equal(judged(steady(1000), steady(1000), GATED(.drifts = true)).gate, GATE_PASS);
    assert_int_equal(judged(steady(1000), steady(1100), GATED(.drifts = true)).gate, GATE_FAIL);
    assert_int_equal(judged(noisy, steady(1400), GATED()).gate, GATE_FAIL);
    assert_int_equal(judged(noisy, steady(1400), GATED(.drifts = true)).doubt, DOUBT_DRIFT);
    assert_int_equal(judged(noisy, noisy, GATED(.drifts = true)).gate, GATE_UNDECIDED);
    assert_int_equal(judged(noisy, made_up(2000, 0.3, "ok"), GATED(.drifts = true)).gate,
                     GATE_FAIL);
}

static json_t *with_work(json_t *result, double per_second)
{
    for (int run = 0; run < 10; run++)
        group_add(result, "crowd",
                  temporary(json_pack("{sf}", "ops_per_second", per_second + run)));
    return result;
}

TEST(pairs_take_the_metric_that_sees_the_effect)
{
    struct result_pair pair =
        judged(with_work(steady(1000), 4e4), with_work(steady(1000), 1e4), PLAIN);

    assert_int_equal(pair.metric, COMPARE_WORK);
    assert_between(pair.comparison.change.estimate, 299, 301);

    json_t *theirs = with(with_runs_as(steady(1000), "mean"), "{\"imported\": {}}");
    assert_int_equal(judged(theirs, with_runs_as(steady(1000), "mean"), PLAIN).metric,
                     COMPARE_MEAN);
}

static json_t *scored(double level, const char *option)
{
    json_t *result = with_runs_as(steady(level), "score");

    json_put(result, "config", json_pack("{ss}", option, "(.*)"));
    return result;
}

TEST(pairs_call_a_lower_score_and_a_higher_cost_slower)
{
    assert_int_equal(judged(scored(785, "score"), scored(266, "score"), GATED()).gate, GATE_FAIL);
    assert_int_equal(judged(scored(266, "score"), scored(785, "score"), GATED()).gate, GATE_PASS);
    assert_int_equal(judged(scored(266, "cost"), scored(785, "cost"), GATED()).gate, GATE_FAIL);
    assert_int_equal(judged(scored(266, "cost"), scored(785, "score"), GATED()).doubt,
                     DOUBT_UNTESTED);
}

TEST(pairs_compare_no_tails_of_unlike_samples)
{
    json_t *single = with(with_runs_as(steady(2000), "p99"), "{\"repeat\": 1}");
    json_t *means = with(with_runs_as(steady(1000), "p99"), "{\"repeat\": 64}");

    assert_int_equal(judged(single, means, GATED(COMPARE_P99)).doubt, DOUBT_UNTESTED);
}

static json_t *with_exits(double exits)
{
    json_t *result = steady(1000);

    json_put(result, "metrics", json_pack("{sf}", "exits_per_op", exits));
    json_put(result, "run_figures",
             json_pack("{sO}", "exits", json_at(made_up(exits, 0, ""), "runs")));
    return result;
}

TEST(pairs_never_pass_an_extra_exit)
{
    for (int exits = 0; exits < 40; exits++) {
        json_t *before = with_exits(exits), *after = with_exits(exits + 1);

        assert_int_equal(judged(before, after, GATED()).doubt, DOUBT_EXITS);
        assert_int_equal(judged(before, after, GATED(COMPARE_EXITS)).gate, GATE_FAIL);
        assert_int_equal(judged(before, before, GATED(COMPARE_EXITS)).gate, GATE_PASS);
    }
}

static void add_file(json_t *files, const char *side, double level, double time, const char *cpu)
{
    json_push(files,
              json_pack("{ss ss s{s{ss} s{sf} s[O]}}", "name", "f", "side", side, "document",
                        "host", "cpu", cpu, "taken", "time", time, "results", steady(level)));
}

static const json_t *report_on(const json_t *files)
{
    return temporary(compare_files(files, GATED(), NULL));
}

/* Five boots a side under a drift of 80%, with the change planted in the second side. */
static const json_t *report_on_boots(double factor, bool alternates, const char *other_cpu)
{
    json_t *files = temporary(json_array());

    for (int i = 0; i < 5; i++)
        add_file(files, "before", 1000 + 200 * i, alternates ? 2 * i : i, "one");
    for (int i = 0; i < 5; i++)
        add_file(files, "after", factor * (1001 + 200 * i), alternates ? 2 * i + 1 : 5 + i,
                 other_cpu);
    return report_on(files);
}

TEST(files_that_alternate_are_paired)
{
    assert_string_equal(json_text_at(report_on_boots(1.1, true, "one"), "gate"), "fail");
    assert_string_equal(json_text_at(report_on_boots(1, true, "one"), "gate"), "pass");
    assert_string_equal(json_text_at(report_on_boots(1.1, false, "one"), "gate"), "undecided");
}

TEST(files_that_alternate_keep_the_sign_of_each_pair)
{
    const json_t *faster = report_on_boots(0.9, true, "one");
    json_t *files = temporary(json_array());

    assert_string_equal(json_text_at(faster, "comparisons/0/verdict"), "faster");
    assert_string_equal(json_text_at(faster, "gate"), "pass");
    assert_true(fabs(figure_at(faster, "comparisons/0/change_pct") + 10) < 0.2);

    /* Each side is 10% ahead in turn, which is noise. */
    for (int i = 0; i < 6; i++)
        add_file(files, "before", 1000 + i + 100 * (i % 2), 2 * i, "one");
    for (int i = 0; i < 6; i++)
        add_file(files, "after", 1110 + i - 100 * (i % 2), 2 * i + 1, "one");
    assert_string_equal(json_text_at(report_on(files), "comparisons/0/verdict"), "inconclusive");
}

TEST(files_from_another_cpu_decide_no_gate)
{
    const json_t *report = report_on_boots(0.5, true, "two");

    assert_string_equal(json_text_at(report, "gate"), "undecided");
    assert_string_equal(json_text_at(report, "comparisons/0/verdict"), "inconclusive");
    assert_contains(json_text_at(report, "comparisons/0/advice"), "another CPU (two, not one)");
}

TEST(files_that_are_copies_count_once)
{
    json_t *files = temporary(json_array());

    for (int i = 0; i < 6; i++)
        add_file(files, i < 3 ? "before" : "after", i < 3 ? 1000 : 1100, i, "one");
    assert_string_equal(json_text_at(report_on(files), "design"), "runs");
    assert_contains(json_text_at(report_on(files), "warnings/0"), "count as one");
}
