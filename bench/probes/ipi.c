/* Inter-processor interrupts. */
#include "bench/probes/arch.h"
#include "bench/probes/rows.h"

static const struct parameter method = {
    "method",
    "a command for each target; for each 16 (a logical cluster, or a GIC's target list); the "
    "all-but-self shorthand; or KVM's hypercall",
    CHOICES_OF(ABI_METHODS), .fallback = "each"};

static int configure_multicast(struct job *job, struct error *error)
{
    enum abi_method how = (enum abi_method)job_value(job, &method);

    if (how == METHOD_SHORTHAND && job->busy < topology_vcpus(&job->vm.topology))
        return error_unsupported(error, "the shorthand reaches every other vCPU; use targets=all");
    job->path |= how == METHOD_EACH ? PATH_UNICAST : how == METHOD_CLUSTER ? PATH_LOGICAL : 0;
    return arch_configure_multicast(job, how, error);
}

static const struct metric multicast_metrics[] = {
    {"commands_per_op", "count", .source = "guest.ipi_commands", .scale = 1}, {0}};

const struct probe ipi_probes[] = {
    {"ipi.self", "an IPI to oneself, until the handler has returned", .path = PATH_SELF_IPI,
     .series = {"round_trip", "one_way"}, .parameters = {&parameter_senders},
     .in_default_set = true, .user_roles = ARCH_USER_IPIS,
     .user_roles_if_interpreted = ARCH_USER_IPIS, .evidence = CLAIMS(INTERRUPTS_ARRIVE())},
    {"ipi.running", "an IPI to a running vCPU, until it acknowledges",
     .path = PATH_IPI | PATH_UNICAST, ROUND_TRIP_SERIES, .parameters = {&parameter_target},
     .in_default_set = true, .user_roles = ARCH_USER_IPIS | TARGETS,
     .user_roles_if_interpreted = TARGETS,
     .evidence =
         CLAIMS(INTERRUPTS_ARRIVE(), EXACTLY("guest.halts", 0, "the target was not running"))},
    {"ipi.halted", "an IPI to a halted vCPU, until it acknowledges",
     .path = PATH_HALT | PATH_IPI | PATH_UNICAST, ROUND_TRIP_SERIES,
     .parameters = {&parameter_target, &parameter_idle, &parameter_always_halted},
     .in_default_set = true, .user_roles = ARCH_USER_IPIS,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS())},
    {"ipi.broadcast", "one IPI to all other vCPUs, until all acknowledge",
     .path = PATH_MAY_HALT | PATH_IPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_all_targets, &parameter_state, &parameter_idle},
     .in_default_set = true, .user_roles = ARCH_USER_IPIS | TARGETS,
     .user_roles_if_interpreted = TARGETS,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true))},
    {"ipi.multicast", "IPIs to many vCPUs by one of four methods, until all acknowledge",
     .path = PATH_MAY_HALT | PATH_IPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_targets, &method, &parameter_state, &parameter_idle},
     .needs = {&need_upstream}, .configure = configure_multicast, .metrics = multicast_metrics,
     .evidence =
         CLAIMS(INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true),
                EXACTLY("guest.ipi_commands", 1, "the targets did not get a command each",
                        .per_target = true, WITH_CHOICE(&method, METHOD_EACH, "method=each")),
                COUNTED_BY_KVM("hypercalls", "KVM did not see them as hypercalls",
                               WITH_CHOICE(&method, METHOD_HYPERCALL, "method=hypercall")))},
    {0},
};
