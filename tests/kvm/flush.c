/* The paravirtual flush. A forced race is an order of events, so no test here depends on speed. */
#include <stdio.h>

#include "tests/support/measure.h"

static const json_t *race(const char *name, const char *flaw)
{
    char assignments[128];

    snprintf(assignments, sizeof(assignments), "samples=4 race=%s flaw=%s", name, flaw);
    return measure("flush.shootdown", assignments);
}

static const json_t *survive(const char *name)
{
    const json_t *result = race(name, "none");

    require(!strcmp(text_at(result, "status"), "ok"), "%s: %s", name, text_at(result, "reason"));
    assert_true(per_operation(result, "guest/translations_checked") == 1);
    return result;
}

static void assert_caught(const json_t *result)
{
    assert_string_equal(text_at(result, "status"), "failed");
    assert_contains(text_at(result, "reason"), "a flush was lost");
    assert_contains(text_at(result, "reason"), "4 in 4 operations");
    assert_null(member_at(result, "p50"));
}

TEST(flush_an_absent_target_gets_no_ipi_and_flushes_on_entry)
{
    const json_t *result = measure_ok("flush.shootdown", "smp=3 samples=4 race=stays-away");

    assert_true(per_operation(result, "guest/ipis_sent") == 0);
    assert_true(per_operation(result, "guest/ipis_avoided") == 2);
    assert_true(per_operation(result, "guest/flushes_deferred") == 2);
    assert_true(per_operation(result, "guest/entry_flushes") == 2);
}

TEST(flush_case_1_a_target_that_enters_before_the_flag_gets_an_ipi)
{
    const json_t *result = survive("enters-before-flag");

    assert_true(per_operation(result, "guest/ipis_sent") >= 1);
    assert_true(per_operation(result, "guest/entry_flushes") == 0);
    assert_true(per_operation(result, "guest/flushes_deferred") == 0);
}

TEST(flush_case_2_a_target_that_enters_after_the_flag_flushes_twice)
{
    const json_t *result = survive("enters-after-flag");

    assert_true(per_operation(result, "guest/ipis_sent") >= 1);
    assert_true(per_operation(result, "guest/entry_flushes") == 1);
    assert_true(per_operation(result, "guest/flushes_deferred") == 0);
}

TEST(flush_case_3_a_target_that_leaves_before_its_ipi_is_deferred_by_the_retry)
{
    const json_t *result = survive("leaves-before-ipi");

    assert_true(per_operation(result, "guest/ipis_sent") == 1);
    assert_true(per_operation(result, "guest/ipis_avoided") == 0);
    assert_true(per_operation(result, "guest/retries") == 1);
    assert_true(per_operation(result, "guest/flushes_deferred") == 1);
    assert_true(per_operation(result, "guest/entry_flushes") == 1);
}

TEST(flush_a_sender_that_does_not_look_again_is_caught)
{
    assert_caught(race("enters-before-flag", "no-recheck"));
}

TEST(flush_the_published_protocol_loses_a_flush_and_ours_does_not)
{
    assert_caught(race("enters-and-leaves", "clear-on-exit"));
    assert_true(per_operation(survive("enters-and-leaves"), "guest/entry_flushes") == 1);
}

TEST(flush_plain_ipis_reach_a_descheduled_target)
{
    const json_t *result = measure_ok("flush.shootdown", "strategy=ipi samples=5");

    assert_true(per_operation(result, "guest/ipis_sent") == 1);
    assert_int_equal(number_at(result, "guest/flushes_deferred"), 0);
    assert_int_equal(number_at(result, "guest/published_exits"), 0);
}

/* Sender and target share a host CPU, so the target is preempted whenever the sender runs. */
TEST(flush_upstream_engages_or_says_that_it_did_not)
{
    char assignments[128];

    snprintf(assignments, sizeof(assignments), "strategy=upstream away=0 samples=10 pin=%d",
             (int)test_host()->allowed.cpus[0]);

    const json_t *result = measure_ok("flush.shootdown", assignments);
    double deferred = number_at(result, "guest/flushes_deferred");

    assert_true(deferred + number_at(result, "guest/ipis_sent") == 10);
    assert_int_equal(deferred == 0, has_warning(result, "did not engage"));
    assert_string_equal(text_at(result, "evidence/3/verdict"),
                        deferred ? "confirmed" : "contradicted");
    if (!getenv("EXITLAB_LAB"))
        return;
    assert_true(deferred > 0);
    assert_true(number_at(result, "counters/preemption_reported") > 0);
    assert_true(number_at(result, "counters/tlb_flush") >= deferred);
}

TEST(flush_only_registered_state_is_published_and_only_at_exits_to_the_monitor)
{
    const char *const others[] = {"vcpu-state=off", "vcpu-state=unregistered",
                                  "vcpu-state=steal-time"};
    const char *const registered = "vcpu-state=registered samples=100";

    assert_true(per_operation(measure_ok("exit.mmio", registered), "guest/published_exits") >= 1);
    assert_true(per_operation(measure_ok("control.token", registered), "guest/published_exits") <
                0.5);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(number_at(measure_ok("exit.mmio", others[i]), "guest/published_exits"), 0);
}
