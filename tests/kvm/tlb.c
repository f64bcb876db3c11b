#include "tests/support/measure.h"

static const char *const local_flushes[] = {"tlb.page", "tlb.range", "tlb.asid", "tlb.all",
                                            "tlb.refill"};

TEST(tlb_no_translation_is_stale_after_a_flush)
{
    for (size_t i = 0; i < COUNT_OF(local_flushes); i++) {
        const json_t *result = measure_ok(local_flushes[i], "samples=100");

        assert_true(number_at(result, "guest/translations_checked") >= 100);
        assert_int_equal(number_at(result, "guest/stale_translations"), 0);
    }
    assert_true(per_operation(measure_ok("tlb.shootdown", "smp=3 state=halted pages=3 samples=5"),
                              "guest/translations_checked") == 2 * 3);
}

TEST(tlb_leaving_the_flush_out_is_caught)
{
    for (size_t i = 0; i < COUNT_OF(local_flushes); i++) {
        /* The walk of tlb.refill is longer than any TLB. */
        const json_t *result = measure(local_flushes[i], "flush=off samples=40 working-set=32M");

        assert_string_equal(text_at(result, "status"), "failed");
        assert_contains(text_at(result, "reason"), "stale translation");
        assert_null(member_at(result, "p50"));
    }
}

/* An emulator empties its TLB at every exit, and the target takes one for the IPI. */
TEST(tlb_a_shootdown_that_does_not_flush_is_caught)
{
    const json_t *result = measure("tlb.shootdown", "flush=off");

    assert_string_equal(text_at(result, "status"), "failed");
    assert_contains(text_at(result, "reason"),
                    test_host()->kind.emulated ? "stale_translations" : "stale translation");
}

TEST(tlb_refill_reports_the_backing_that_it_obtained)
{
    const json_t *base = measure_ok("tlb.refill", "working-set=64K guest-page=2M samples=3");
    const json_t *huge =
        measure_ok("tlb.refill", "working-set=64K guest-page=2M host-page=huge samples=3");

    assert_true(number_at(base, "metrics/huge_page_fraction") == 0);
    assert_int_equal(number_at(huge, "metrics/huge_page_fraction") < 0.9,
                     has_warning(huge, "huge pages"));
    assert_int_equal(number_at(huge, "config/working-set"), 65536);
}
