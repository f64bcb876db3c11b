/* Halting and waking. */
#include "bench/probes/rows.h"

const struct probe hlt_probes[] = {
    {"hlt.timer", "how late a halted vCPU's timer interrupt is", .path = PATH_HALT | PATH_TIMER,
     .series = {"lateness"}, .parameters = {&parameter_senders, &parameter_idle, &parameter_split},
     .needs = {&arch_need_timer}, .in_default_set = true, .splits_wake_ups = true,
     .evidence = {INTERRUPTS_ARRIVE(),
                  HALTS(),
                  {"guest.clock_reversals", 0, 0, EXPECTED,
                   "some timers fired early, and count as on time"}}},
    {"hlt.wake", "from another vCPU's IPI to the halted vCPU's handler",
     .path = PATH_HALT | PATH_IPI, .series = {"one_way"},
     .parameters = {&parameter_target, &parameter_idle, &parameter_split}, .in_default_set = true,
     .target_records = true, .sends_unicast = true, .splits_wake_ups = true, .two_clocks = 1U << 0,
     .evidence = {INTERRUPTS_ARRIVE(), HALTS()}},
    {0},
};
