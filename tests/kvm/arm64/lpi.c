/* LPIs. The guest asserts each one's number. */
#include <stdlib.h>

#include "tests/support/measure.h"

TEST(paths_lpis_reach_any_vcpu_past_the_end_of_the_command_queue)
{
    only_in_lab();
    if (!strcmp(getenv("EXITLAB_LAB"), "arm64-gicv2")) {
        assert_contains(text_at(measure("ipi.lpi", ""), "reason"), "needs a GICv3");
        return;
    }
    assert_true(number_at(measure_ok("ipi.lpi", "samples=130 sender=1 target=2"),
                          "guest/interrupts") == 130);
    assert_true(number_at(measure_ok("ipi.lpi", "samples=3 state=halted"), "guest/interrupts") ==
                3);
}
