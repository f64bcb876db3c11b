/* Inter-processor interrupts. */
#include "bench/probes/rows.h"

const struct probe ipi_probes[] = {
    {"ipi.self", "an IPI to oneself, until the handler has returned", .path = PATH_SELF_IPI,
     .series = {"round_trip", "one_way"}, .parameters = {&parameter_senders},
     .in_default_set = true, .sends_in_own_mode = true, .user_roles = ARCH_USER_IPIS,
     .loop_roles = ARCH_USER_IPIS, .evidence = CLAIMS(INTERRUPTS_ARRIVE())},
    {"ipi.running", "an IPI to a running vCPU, until it acknowledges", .path = PATH_IPI,
     ROUND_TRIP_SERIES, .parameters = {&parameter_target}, .sends_unicast = true,
     .in_default_set = true, .sends_in_own_mode = true, .user_roles = ARCH_USER_IPIS | TARGETS,
     .loop_roles = TARGETS,
     .evidence =
         CLAIMS(INTERRUPTS_ARRIVE(), EXACTLY("guest.halts", 0, "the target was not running"))},
    {"ipi.halted", "an IPI to a halted vCPU, until it acknowledges", .path = PATH_HALT | PATH_IPI,
     ROUND_TRIP_SERIES,
     .parameters = {&parameter_target, &parameter_idle, &parameter_always_halted},
     .sends_unicast = true, .in_default_set = true, .sends_in_own_mode = true,
     .user_roles = ARCH_USER_IPIS, .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS())},
    {"ipi.broadcast", "one IPI to all other vCPUs, until all acknowledge",
     .path = PATH_MAY_HALT | PATH_IPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_all_targets, &parameter_state, &parameter_idle},
     .in_default_set = true, .sends_in_own_mode = true, .user_roles = ARCH_USER_IPIS | TARGETS,
     .loop_roles = TARGETS,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true))},
    {0},
};
