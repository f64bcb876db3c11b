/* Uses of the local APIC that only x86 has. */
#include "bench/measure/x86/configure.h"
#include "bench/probes/x86/rows.h"

#define PV_IPI_SPAN 128
#define MAX_TIMER_ADVANCE_NS 5000

static const struct parameter via_msr = {"via-msr", "send through the x2APIC's SELF IPI register",
                                         CHOICES("off", "on"), .fallback = "off"};
static const struct parameter tpr = {"tpr", "hold it back with the task priority",
                                     CHOICES("off", "on"), .fallback = "off"};
static const struct parameter sti = {"sti", "hold it back with the interrupt flag",
                                     CHOICES("off", "on"), .fallback = "on"};
static const struct parameter halt = {"halt", "let it in with STI; HLT", CHOICES("off", "on"),
                                      .fallback = "off"};
static const struct parameter ahead = {
    "ahead", "how far ahead the deadline is", PARAMETER_TIME, "1us", 0, NS_PER_S};

static int configure_self_ipi(struct job *job, struct error *error)
{
    if (!job_value(job, &via_msr))
        return 0;
    if (job_value(job, &x86_parameter_apic) == APIC_XAPIC)
        return error_unsupported(error,
                                 "the SELF IPI register needs the x2APIC; leave out apic=xapic");
    job_settle(job, &x86_parameter_apic, APIC_X2APIC);
    return 0;
}

static void warn_of_near_deadline(struct result *result)
{
    uint64_t ns = job_value(result->job, &ahead);

    if (ns && ns <= MAX_TIMER_ADVANCE_NS && result->job->acceleration.advances_timer)
        add_warning(&result->warnings, "no-timer-armed",
                    "KVM fires timers up to 5 us early, so for this deadline it may arm none; use "
                    "--set ahead=10us");
}

static bool has_pv_ipi(const struct job *job)
{
    return x86_has(&job->host->kvm, X86_PV_SEND_IPI) && !job->host->kind.interprets_kernel_mode;
}

static const struct need need_pv_ipi = {
    "KVM's send-IPI hypercall, and a kernel mode that can make hypercalls", has_pv_ipi};

static int configure_pv_ipi(struct job *job, struct error *error)
{
    uint32_t lowest = UINT32_MAX, highest = 0;

    for (uint32_t i = 0; i < job->targets; i++) {
        uint32_t id = x86_apic_id(&job->vm.topology, job->roles[job->senders + i].vcpu);

        lowest = (uint32_t)min_u64(lowest, id);
        highest = (uint32_t)max_u64(highest, id);
    }
    if (highest - lowest >= PV_IPI_SPAN)
        return error_unsupported(error, "one hypercall reaches %d APIC IDs; use fewer targets",
                                 PV_IPI_SPAN);
    return 0;
}

const struct probe x86_apic_probes[] = {
    {"ipi.pv", "IPIs by KVM's send-IPI hypercall, until all acknowledge",
     .path = PATH_MAY_HALT | PATH_IPI, .handler = "kvm_emulate_hypercall, kvm_pv_send_ipi",
     ROUND_TRIP_SERIES, .parameters = {&parameter_targets, &parameter_state, &parameter_idle},
     .needs = {&need_pv_ipi}, .configure = configure_pv_ipi,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(.per_target = true), HALTS(.per_target = true),
                        COUNTED_BY_KVM("hypercalls", "KVM did not see them as hypercalls"))},
    {"ipi.self-masked", "an IPI to oneself that is held back, then let in", .path = PATH_SELF_IPI,
     .series = {"round_trip", "send"},
     .parameters = {&parameter_senders, &via_msr, &tpr, &sti, &halt},
     .configure = configure_self_ipi, .evidence = CLAIMS(INTERRUPTS_ARRIVE())},
    {"ipi.timer", "arming the deadline timer and spinning until its interrupt", .path = PATH_TIMER,
     .parameters = {&parameter_senders, &ahead}, .needs = {&arch_need_timer},
     .conclude = warn_of_near_deadline, .evidence = CLAIMS(INTERRUPTS_ARRIVE())},
    {0},
};
