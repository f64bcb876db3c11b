/* What must hold for every probe, on every back end. */
#include "bench/probes/rows.h"
#include "tests/support/measure.h"

static void assert_well_formed(const json_t *result)
{
    const json_t *counts = member_at(result, "histogram/counts");
    double samples = 0;

    for (size_t i = 0; i < json_array_size(counts); i++)
        samples += json_number_value(json_array_get(counts, i));
    assert_true(samples == number_at(result, "samples"));
    assert_between(number_at(result, "p50"), number_at(result, "min"), number_at(result, "p90"));
    assert_between(number_at(result, "p99"), number_at(result, "p90"), number_at(result, "max"));
    assert_true(json_array_size(member_at(result, "evidence")) > 0);
}

/* The vmx lab's time does not pass while its host is busy. */
static bool counts_instructions(void)
{
    return !strcmp(getenv("EXITLAB_LAB") ?: "", "vmx");
}

/*
 * A claim that only warns allows one operation in ten to go astray, as when a host interrupt meets
 * it. That needs enough operations. Two probes also race against a time, which an emulator on a
 * busy host can overrun, so they get the remedy that their warning gives.
 */
static const char *settings_for(const struct probe *probe)
{
    if (!strcmp(probe->name, "hlt.timer") && !counts_instructions())
        return "samples=20 idle=40ms";
    if (!strcmp(probe->name, "tlbi.bystander") && !counts_instructions())
        return "samples=6 laps=400000 ration=16";
    for (const struct evidence *claim = probe->evidence; claim && claim->source; claim++)
        if (claim->strength == CLAIM_WARNS)
            return "samples=60";
    return "samples=6";
}

/* In a lab it leaves outcomes.json, which tests/lab/suite holds to the table of that lab. */
TEST(every_probe_is_measured_or_skipped_with_a_reason)
{
    struct selection all;

    test_host(); /* skips here, where nothing can leak */

    json_t *results = json_array();
    catalogue_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        const struct probe *probe = all.choices[i].probe;

        if (probe->only_when_named && !getenv("EXITLAB_LAB"))
            continue;

        const json_t *result = measure(probe->name, settings_for(probe));
        const char *status = text_at(result, "status");

        assert_int_equal(json_array_append_new(results, json_deep_copy(result)), 0);
        if (!strcmp(status, "ok")) {
            assert_well_formed(result);
            continue;
        }
        require(!strcmp(status, "skipped") && !probe->in_default_set, "%s %s: %s", probe->name,
                status, text_at(result, "reason"));
        assert_true(strlen(text_at(result, "reason")) > 0);
        assert_null(member_at(result, "p50"));
        print_message("%s is skipped: %s\n", probe->name, text_at(result, "reason"));
    }
    if (getenv("EXITLAB_LAB"))
        assert_int_equal(json_dump_file(results, "outcomes.json", 0), 0);
    json_decref(results);
}

TEST(every_probe_that_allows_user_mode_runs_there)
{
    struct selection all;

    catalogue_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        const struct probe *probe = all.choices[i].probe;

        if (probe->only_when_named || !(probe->user_roles & SENDERS))
            continue;

        const json_t *result = measure(probe->name, "samples=4 mode=user");
        require(strcmp(text_at(result, "status"), "failed") != 0, "%s: %s", probe->name,
                text_at(result, "reason"));
        assert_string_equal(text_at(result, "config/mode"), "user");
    }
    assert_contains(text_at(measure("hlt.wake", "mode=user"), "reason"), "kernel mode");
}

TEST(senders_that_do_not_overlap_are_reported)
{
    const json_t *one_ran = measure_ok("control.empty", "senders=2 samples=1");
    const json_t *both_ran = measure_ok("control.empty", "senders=2 samples=5000 runs=2");
    double overlap = number_at(both_ran, "metrics/sender_overlap");

    assert_true(number_at(one_ran, "metrics/sender_overlap") == 0);
    assert_true(has_warning(one_ran, "overlapped by less than half"));
    assert_between(overlap, 0, 1);
    assert_int_equal(has_warning(both_ran, "overlapped"), overlap < 0.5);
    assert_null(member_at(measure_ok("control.empty", ""), "metrics/sender_overlap"));
}

TEST(every_alias_runs_its_probe)
{
    for (const struct alias *alias = arch_aliases; alias->name; alias++) {
        require(catalogue_find(alias->probe), "%s names no probe", alias->name);
        if (!alias->presets)
            continue;

        const json_t *result = measure(alias->name, "samples=3");
        require(strcmp(text_at(result, "status"), "failed") != 0, "%s: %s", alias->name,
                text_at(result, "reason"));
        assert_string_equal(text_at(result, "probe"), alias->probe);
        assert_string_equal(text_at(result, "config/alias"), alias->name);
    }
}

TEST(linux_is_not_booted_where_kernel_code_is_interpreted)
{
    struct host_kind *kind = &test_host()->kind, real = *kind;

    kind->interprets_kernel_mode = true;

    const json_t *result = measure("linux.pipe", "");
    *kind = real;
    assert_string_equal(text_at(result, "status"), "skipped");
    assert_contains(text_at(result, "reason"), "interprets kernel");
}
