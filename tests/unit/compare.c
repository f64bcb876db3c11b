/* From results to verdicts. */
#include "bench/compare/compare.h"

#include "tests/support/test.h"

/* Ten runs within 1%. The VM group's rate rises with `level`, so its time falls. */
static json_t *made_up(double level, const char *evidence)
{
    json_t *runs = json_array(), *group = json_array();

    for (int run = 0; run < 10; run++) {
        json_array_append_new(runs, json_real(level * (1 + run / 1000.0)));
        json_array_append_new(group, json_pack("{sf}", "ops_per_second", level + run));
    }
    return json_pack("{ss so so s[{ss}]}", "status", "ok", "runs", runs, "crowd", group, "evidence",
                     "verdict", evidence);
}

TEST(pairs_say_what_could_not_be_judged)
{
    json_t *base = made_up(1000, "confirmed"), *slow = made_up(1100, "confirmed");
    json_t *other_path = made_up(500, "contradicted");
    json_t *skipped = json_pack("{ss}", "status", "skipped");
    json_t *coarse = json_pack("{sf sf}", "counter_hz", 1e9, "counter_resolution_ns", 100.0);
    struct result_pair pairs[] = {
        {{NULL}, {base}}, {{base}, {skipped}}, {{base}, {slow}}, {{base}, {other_path}}};
    struct compare_options standard = DEFAULT_COMPARE_OPTIONS;
    struct error error;

    assert_ok(compare_pairs(pairs, COUNT_OF(pairs), &standard, NULL, &error));
    assert_int_equal(pairs[0].status, PAIR_UNMEASURED);
    assert_int_equal(pairs[1].status, PAIR_UNMEASURED);
    assert_true(isnan(pairs[1].after.median) && pairs[1].before.runs == 10);
    assert_int_equal(pairs[2].status, PAIR_JUDGED);
    assert_int_equal(pairs[2].comparison.verdict, VERDICT_SLOWER);
    assert_between(pairs[2].p_adjusted / pairs[2].comparison.p_value, 1.99, 2.01);
    assert_int_equal(pairs[3].status, PAIR_DISPROVEN);

    assert_ok(compare_pairs(pairs, COUNT_OF(pairs), &standard, coarse, &error));
    assert_int_equal(pairs[2].comparison.verdict, VERDICT_INCONCLUSIVE);

    standard.metric = COMPARE_WORK;
    assert_ok(compare_pairs(pairs, COUNT_OF(pairs), &standard, coarse, &error));
    assert_int_equal(pairs[2].comparison.verdict, VERDICT_FASTER);
    json_decref(base);
    json_decref(slow);
    json_decref(other_path);
    json_decref(skipped);
    json_decref(coarse);
}

TEST(pairs_refuse_meaningless_runs)
{
    json_t *base = made_up(1000, "confirmed");
    json_t *bad = json_loads("[[], [1, -1], [1, null], [1, \"inf\"]]", 0, NULL);
    struct compare_options standard = DEFAULT_COMPARE_OPTIONS;
    struct error error;

    each_item(bad, i, runs) {
        json_t *result = json_pack("{ss sO}", "status", "ok", "runs", runs);
        struct result_pair pair = {{base}, {result}};

        assert_ok(compare_pairs(&pair, 1, &standard, NULL, &error));
        assert_int_equal(pair.status, PAIR_UNMEASURED);
        json_decref(result);
    }
    assert_false(is_cost(NAN) || is_cost(INFINITY));
    json_decref(bad);
    json_decref(base);
}

TEST(pairs_keep_the_total_of_a_side_whose_partner_lacks_the_metric)
{
    json_t *old = made_up(1000, "confirmed"), *bare = made_up(1000, "confirmed");
    struct result_pair pair = {{old}, {bare}};
    struct compare_options standard = DEFAULT_COMPARE_OPTIONS;
    struct error error;

    json_object_set_new(old, "p99", json_real(2000));
    standard.metric = COMPARE_P99;
    assert_ok(compare_pairs(&pair, 1, &standard, NULL, &error));
    assert_int_equal(pair.doubt, DOUBT_MISSING);
    assert_true(pair.before.median == 2000);
    json_decref(old);
    json_decref(bare);
}
