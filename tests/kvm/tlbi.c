#include "bench/probes/rows.h"
#include "tests/support/measure.h"

TEST(tlbi_every_sender_is_answered_and_checked)
{
    const json_t *result = measure_ok("tlbi.send", "form=ipi senders=2 samples=8");

    assert_true(per_operation(result, "guest/ipis_sent") == 1);
    assert_true(per_operation(result, "guest/translations_checked") == 1);
    assert_true(number_at(result, "guest/interrupts") > 0);
    assert_int_equal(number_at(result, "vcpus/1/samples"), 4);
}

TEST(tlbi_a_broadcast_needs_no_ipi_or_is_skipped_with_the_reason)
{
    const json_t *result = measure("tlbi.send", "form=broadcast");

    if (!strcmp(arch_tlb_parameter.name, "pcid")) {
        assert_string_equal(text_at(result, "status"), "skipped");
        assert_contains(text_at(result, "reason"), "no broadcast");
        return;
    }
    assert_string_equal(text_at(result, "status"), "ok");
    assert_int_equal(number_at(result, "guest/interrupts"), 0);
}

TEST(tlbi_only_a_shootdown_interrupts_the_bystander)
{
    const json_t *alone = measure_ok("tlbi.bystander", "form=none laps=100 samples=3");
    const json_t *local = measure_ok("tlbi.bystander", "form=local laps=5000 samples=8");
    const json_t *shot = measure_ok("tlbi.bystander", "form=ipi laps=5000 ration=20 samples=8");

    assert_int_equal(number_at(alone, "guest/translations_checked"), 0);
    assert_true(number_at(local, "guest/translations_checked") > 0);
    assert_int_equal(number_at(local, "guest/interrupts"), 0);
    assert_true(number_at(shot, "guest/interrupts") > 0);
}

TEST(tlbi_a_used_up_ration_of_ipis_is_reported)
{
    const json_t *result = measure_ok("tlbi.bystander", "form=ipi ration=20 laps=20000 samples=2");
    double met = per_operation(result, "guest/flushes_met");

    assert_true(met <= 20);
    /* No flush comes before the walk's first timestamp. One can be under way at its second. */
    assert_true(per_operation(result, "guest/translations_checked") <= met + 2);
    assert_int_equal(met >= NEARLY * 20, has_warning(result, "lower bound"));
}

TEST(tlbi_each_switch_reaches_the_other_address_space)
{
    assert_true(per_operation(measure_ok("tlbi.switch", "tracking=off"),
                              "guest/translations_checked") == 1);
    assert_true(
        per_operation(measure_ok("tlbi.switch", "tracking=on"), "guest/translations_checked") == 1);
}
