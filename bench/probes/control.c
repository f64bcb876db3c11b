/* Probes of the instrument itself. */
#include "bench/probes/rows.h"

static const struct evidence no_exits[] = {
    {"exits", 0, 1 - NEARLY, CLAIM_WARNS,
     "reading the counter exits here, which inflates every figure"},
    {0},
};

const struct probe control_probes[] = {
    {"control.empty", "the two timestamps with nothing between: part of every other figure",
     .path = PATH_GUEST, .parameters = {&parameter_senders}, .kind = OPERATION_REPEATABLE,
     .in_default_set = true, .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS,
     .evidence = no_exits},
    {"control.kernel", "the same, always in kernel mode, which some back ends interpret",
     .path = PATH_GUEST, .parameters = {&parameter_senders}, .kind = OPERATION_REPEATABLE,
     .in_default_set = true, .evidence = no_exits},
    {"control.token", "lock.round-robin with nobody to wait for: a vCPU passes itself the token",
     .path = PATH_GUEST, .kind = OPERATION_REPEATABLE, .user_roles = SENDERS,
     .user_roles_if_interpreted = SENDERS, .evidence = no_exits},
    {0},
};
