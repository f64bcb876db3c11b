/* Waiting without a halt: for a timer, and in WFE for another vCPU's store. */
#include "bench/probes/arm64/rows.h"

/* A stale event, a host interrupt or the host's event stream each end a WFE early. */
#define MAX_WAITS 16
/* Linux aims the stream at 10 events a millisecond, and rounds its period to a power of two. */
#define EVENTS_PER_MS 16

static const struct parameter ahead = {
    "ahead", "how far ahead the deadline is", PARAMETER_TIME, "100us", 0, NS_PER_S};

const struct probe arm64_event_probes[] = {
    {"hlt.wfe", "from another vCPU's store to the end of a WFE that waits for it",
     .path = PATH_SHARED_MEMORY, .series = {"one_way"},
     .parameters = {&parameter_target, &parameter_idle}, .target_records = true,
     .two_clocks = 1U << 0, .user_roles = SENDERS | TARGETS,
     .evidence =
         CLAIMS({"guest.halts", NEARLY, MAX_WAITS, EXPECTED,
                 "WFE did not wait for the store, so this is the latency of a spin loop",
                 .max_per_idle_ms = EVENTS_PER_MS},
                {"kvm.wfe_exit_stat", 0, 1 - NEARLY, EXPECTED,
                 "WFE was trapped, as it is on a shared host CPU, so the figure includes KVM's "
                 "yield"})},
    {"ipi.timer-lateness", "how late a running vCPU's timer interrupt is", .path = PATH_TIMER,
     .series = {"lateness"}, .parameters = {&parameter_senders, &ahead},
     .needs = {&arch_need_timer},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), EXACTLY("guest.halts", 0, "the vCPU was not running"),
                        EXACTLY("guest.clock_reversals", 0, "some timers fired early"))},
    {0},
};
