/* A guest that goes wrong ends in a diagnosis, and the probes after it still run. */
#include "tests/support/measure.h"

TEST(misbehave_halting_for_ever_times_out_and_says_where)
{
    const char *reason = misbehave("misbehave.halt", "timeout=1.5");

    assert_contains(reason, "timed out");
    assert_contains(reason, "halt_until_interrupt+");
}

TEST(misbehave_an_assertion_reaches_the_host)
{
    const char *reason = misbehave("misbehave.assert", "");

    assert_contains(reason, "cpu->abi.role == ROLE_IDLE at guest/payloads/misbehave.c:");
    assert_contains(reason, "0x7badbadbadbadbad");
}

TEST(misbehave_an_endless_loop_with_interrupts_off_times_out)
{
    only_in_lab();
    /* Bochs gives the host no interrupt while a guest has its own disabled. */
    if (!strcmp(test_host()->kind.backend, "vmx"))
        skip();
    assert_contains(misbehave("misbehave.loop", "timeout=1.5"), "at payload_misbehave_loop+");
}

TEST(misbehave_a_wild_access_is_named)
{
    only_in_lab();
    assert_contains(misbehave("misbehave.mmio", ""),
                    "wrote to 0xf0000800, where there is no memory");

    const char *reason = misbehave("misbehave.page-fault", "");
    assert_contains(reason, "0x1000");
    assert_contains(reason, "at payload_misbehave_page_fault+");
    assert_contains(reason, "; code ");
}

TEST(misbehave_nonsense_in_the_shared_area_is_refused)
{
    only_in_lab();
    assert_contains(misbehave("misbehave.count", ""), "not what it was asked for");
    assert_contains(misbehave("misbehave.sample", ""), "longer than its VM has existed");
    assert_contains(misbehave("misbehave.call", ""), "unknown call");
    assert_contains(misbehave("misbehave.pointer", ""), "an assertion failed");
}
