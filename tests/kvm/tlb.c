#include "tests/support/measure.h"
#include "vmm/memory.h"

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

TEST(tlb_refill_warns_beyond_the_reach_of_a_tlb)
{
    assert_false(has_warning(measure_ok("tlb.refill", "working-set=4M samples=2"), "fit the TLB"));
    assert_true(has_warning(measure_ok("tlb.refill", "working-set=5M samples=2"), "fit the TLB"));
}

/* In contiguous memory, 1,024 lines must fall into all the 1,024 sets of a typical L2 cache. */
TEST(tlb_refill_spreads_its_chain_over_the_cache)
{
    struct run *run = test_run("tlb.refill", "working-set=4M");
    const uint64_t *words = memory_at(run->vm, ABI_ARENA_BASE + 2 * ABI_PAGE_BYTES, 4 * MIB);
    bool used[1024] = {0};
    size_t sets = 0;

    for (size_t line = 0; line < 4 * MIB / 64; line++) {
        sets += words[8 * line] && !used[line % 1024];
        used[line % 1024] |= words[8 * line] != 0;
    }
    assert_in_range(sets, 1023, 1024); /* the chain's last link is zero */
    test_run_close(run);
}

/* Each sender numbers its frames, so the page that holds 1 is the second of a mapping. */
TEST(tlb_no_two_senders_write_to_one_cache_line_of_a_page_table)
{
    static const char *const probes[] = {"tlb.page", "tlbi.send"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct run *run = test_run(probes[i], "senders=2");
        uint64_t lines = 0;

        for (uint64_t page = 0; page < 64 * ABI_ENTRIES_PER_LINE; page++) {
            const uint64_t *word = memory_at(run->vm, ABI_ARENA_BASE + page * ABI_PAGE_BYTES, 8);

            if (word && *word == 1)
                lines |= 1ULL << page / ABI_ENTRIES_PER_LINE;
        }
        assert_int_equal(__builtin_popcountll(lines), 2);
        test_run_close(run);
    }
}
