/* Other ways to send, time and end an interrupt on x86, and KVM's fast path for the timer. */
#include "bench/probes/x86/interrupts.h"

#include <asm/kvm_para.h>

#include "bench/measure/x86/configure.h"
#include "bench/probes/multicast.h"
#include "bench/probes/upstream.h"
#include "bench/probes/x86/rows.h"
#include "vmm/memory.h"

static const struct parameter ahead = {
    "ahead", "how far ahead the timer expires", PARAMETER_TIME, "10us", 1, NS_PER_S};

int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error)
{
    if (method == METHOD_HYPERCALL && !x86_has(&job->host->kvm, X86_PV_SEND_IPI))
        return error_unsupported(error, "needs KVM's send-IPI hypercall");
    if (method != METHOD_CLUSTER)
        return 0;
    if (job_value(job, &x86_parameter_apic) == APIC_XAPIC)
        return error_unsupported(error, "these clusters are the x2APIC's; leave out apic=xapic");
    job_settle(job, &x86_parameter_apic, APIC_X2APIC);
    return 0;
}

static bool has_pv_eoi(const struct job *job)
{
    const struct cpuid_leaf *leaf =
        cpuid_find(&job->host->kvm.arch->supported, KVM_CPUID_FEATURES, 0);

    return leaf && leaf->eax & 1U << KVM_FEATURE_PV_EOI;
}

static const struct need need_pv_eoi = {"KVM's paravirtual EOI", has_pv_eoi};

/* KVM's APIC timer counts nanoseconds, while a guest gets its parameters in ticks of the TSC. */
static int write_timer_count(struct run *run, struct error *error)
{
    uint64_t *count =
        memory_at(run->vm, image_symbol(&run->vm->image, "param_", "count", ""), sizeof(*count));

    if (!count)
        return error_failed(error, ENOENT, "the guest has no place for the timer's count");
    *count = job_value(run->job, &ahead);
    return 0;
}

static bool has_msr_filter(const struct job *job)
{
    return kvm_capability(&job->host->kvm, KVM_CAP_X86_MSR_FILTER);
}

static const struct need need_msr_filter = {"KVM's MSR filter, to prove the path", has_msr_filter};

/* No counter tells the two paths apart, but only the slow one looks at the MSR filter. */
static int divert_slow_path(struct run *run, struct error *error)
{
    uint64_t allowed = 0;
    struct kvm_msr_filter filter = {
        .ranges = {{KVM_MSR_FILTER_WRITE, 1, MSR_IA32_TSC_DEADLINE, (uint8_t *)&allowed}}};

    return kvm_ioctl(run->vm->kvm, run->vm->fd, KVM_X86_SET_MSR_FILTER, &filter, error);
}

static int skip_without_fast_path(struct run *run, struct error *error)
{
    if (statistics_rate(run->statistics, "monitor.msr") < NEARLY)
        return 0;
    return error_unsupported(error, "this KVM has no fast path for the TSC deadline; in Linux 6.12 "
                                    "it needs Intel's preemption timer");
}

const struct probe x86_interrupt_probes[] = {
    {"ipi.nmi", "an NMI to a running vCPU, until it acknowledges", .path = PATH_NMI,
     ROUND_TRIP_SERIES, .parameters = {&parameter_target}, .needs = {NEED_UPSTREAM},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        COUNTED_BY_KVM("nmi_injections", "KVM did not inject them as NMIs"))},
    {"ipi.timer-oneshot", "arming the APIC's one-shot timer and spinning until its interrupt",
     .path = PATH_TIMER, .parameters = {&parameter_senders, &ahead}, .needs = {NEED_UPSTREAM},
     .prepare = write_timer_count,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), TAKES_EXITS(1),
                        {"guest.clock_reversals", 0, 1 - NEARLY, EXPECTED,
                         "timers fired early, so the APIC's clock is not the expected 1 GHz"})},
    {"exit.eoi-pv", "KVM's paravirtual end of interrupt: clearing a bit in place of the write",
     .path = PATH_GUEST, .parameters = {&parameter_senders}, .needs = {NEED_UPSTREAM, &need_pv_eoi},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        {"guest.eois_avoided", NEARLY, 1, EXPECTED,
                         "KVM did not offer it, so these are plain EOI writes; with APICv or AVIC, "
                         "--set apicv=off brings it back"})},
    {"exit.fastpath", "a write of the TSC deadline that KVM answers on its fast path",
     .path = PATH_FAST, ONE_INSTRUCTION(),
     .needs = {NEED_UPSTREAM, &arch_need_timer, &need_msr_filter},
     .arch_features = X86_FEATURE_MONITOR_MSR, .prepare = divert_slow_path,
     .after_run = skip_without_fast_path,
     .evidence =
         CLAIMS(TAKES_EXITS(1),
                EXACTLY("monitor.msr", 0,
                        "some writes took the slow path, which leads to the monitor here"))},
    ONLY_ON("arm64", "ipi.lpi", "an LPI through the GIC's ITS",
            "x86 is io.roundtrip, with its MSI"),
    {0},
};
