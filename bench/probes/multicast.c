/* The ways of sending one IPI to many vCPUs. */
#include "bench/probes/multicast.h"

#include "bench/probes/upstream.h"

static const struct parameter method = {
    "method",
    "a command for each target; for each 16 (a logical cluster, or a GIC's target list); the "
    "all-but-self shorthand; or KVM's hypercall",
    CHOICES_OF(ABI_METHODS), .fallback = "each"};

static bool uses_hypercall(const struct job *job)
{
    return job_value(job, &method) == METHOD_HYPERCALL;
}

static bool sends_to_each(const struct job *job)
{
    return job_value(job, &method) == METHOD_EACH;
}

static int configure(struct job *job, struct error *error)
{
    enum abi_method how = (enum abi_method)job_value(job, &method);

    if (how == METHOD_SHORTHAND && job->busy < topology_vcpus(&job->vm.topology))
        return error_unsupported(error, "the shorthand reaches every other vCPU; use targets=all");
    return arch_configure_multicast(job, how, error);
}

static const struct metric metrics[] = {
    {"commands_per_op", "count", .source = "guest.ipi_commands", .scale = 1}, {0}};

const struct probe multicast_probes[] = {
    {"ipi.multicast", "IPIs to many vCPUs by one of four methods, until all acknowledge",
     .path = PATH_MAY_HALT | PATH_IPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_targets, &method, &parameter_state, &parameter_idle},
     .needs = {NEED_UPSTREAM}, .configure = configure, .metrics = metrics,
     .evidence =
         CLAIMS(INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true),
                EXACTLY("guest.ipi_commands", 1, "the targets did not get a command each",
                        .per_target = true, WITH(sends_to_each, "method=each")),
                {"kvm.hypercalls", NEARLY, INFINITY, EXPECTED, "KVM did not see them as hypercalls",
                 WITH(uses_hypercall, "method=hypercall")})},
    {0},
};
