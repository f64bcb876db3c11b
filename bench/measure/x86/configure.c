/* What x86 adds to every probe: the guest's control state, the APIC's mode, and how the TLB is
 * tagged. */
#include "bench/measure/x86/configure.h"

#include <string.h>

#include "arch/x86/host/x86.h"
#include "bench/host/modules.h"

const struct parameter x86_parameter_apic = {
    "apic", "the local APIC's interface; auto is x2apic unless user mode must send IPIs",
    CHOICES_OF(ABI_APICS), .fallback = "auto"};

static const struct parameter guest_state = {
    "guest-state",
    "EFER, CR4, XCR0 and SPEC_CTRL: as Linux sets them, or all that can be left clear",
    CHOICES_OF(ABI_GUEST_STATES), .fallback = "linux"};

static const struct parameter apicv = {
    "apicv", "off keeps KVM from using Intel's APICv or AMD's AVIC for this VM",
    CHOICES("auto", "off"), .fallback = "auto"};

const struct parameter *const arch_common_parameters[] = {&x86_parameter_apic, &guest_state, &apicv,
                                                          NULL};

const struct parameter arch_tlb_parameter = {
    "pcid", "on tags the TLB with a PCID; invpcid also flushes with that instruction",
    CHOICES_OF(ABI_PCIDS), .fallback = "off"};

static bool has_deadline_timer(const struct job *job)
{
    return x86_has(&job->host->kvm, X86_TSC_DEADLINE);
}

const struct need arch_need_timer = {"the TSC-deadline timer", has_deadline_timer};

/* A shootdown enters kernel mode for its flush, and Linux sends its workloads' IPIs itself. */
static bool sends_ipis_from_user_mode(const struct job *job)
{
    return job_in_user_mode(job, ROLE_SENDER) && job->path & (PATH_IPI | PATH_SELF_IPI) &&
           !(job->path & PATH_FLUSH) && !job->probe->guest;
}

static int choose_apic(struct job *job, struct error *error)
{
    const struct topology *topology = &job->vm.topology;
    bool wide_ids = x86_apic_id(topology, topology_vcpus(topology) - 1) > XAPIC_MAX_ID;
    uint64_t mode = job_value(job, &x86_parameter_apic);

    /* User mode was only our preference, and it cannot reach the x2APIC's MSRs. */
    if ((mode == APIC_X2APIC || wide_ids) && sends_ipis_from_user_mode(job) &&
        job->settings.mode == MODE_AUTO)
        job->user_roles &= ~SENDERS;

    bool x2apic_usable = x86_has(&job->host->kvm, X86_X2APIC) && !sends_ipis_from_user_mode(job);
    if (mode == APIC_AUTO)
        mode = x2apic_usable ? APIC_X2APIC : APIC_XAPIC;
    job_settle(job, &x86_parameter_apic, mode);
    if (mode == APIC_XAPIC)
        job->vm.arch_features |= X86_FEATURE_XAPIC_ONLY;
    if (mode == APIC_X2APIC && !x2apic_usable)
        return error_unsupported(
            error, "needs the x2APIC, and kernel mode to reach it; try --set apic=xapic");
    if (mode == APIC_XAPIC && wide_ids && job->vm.irqchip != IRQCHIP_NONE)
        return error_unsupported(error, "APIC IDs above %d need the x2APIC and kernel mode",
                                 XAPIC_MAX_ID);
    return 0;
}

static bool host_posts_interrupts(const struct job *job)
{
    return x86_acceleration("", &job->host->kind, false, false).posts_interrupts;
}

static bool apicv_is_off(const struct job *job)
{
    return job_value(job, &apicv);
}

/* No capability announces the inhibit. It came in Linux 5.19, and this capability in 6.0. */
#define CAP_X86_TRIPLE_FAULT_EVENT 218

static int choose_apicv(struct job *job, struct error *error)
{
    if (!apicv_is_off(job))
        return 0;
    if (job->vm.irqchip == IRQCHIP_NONE || !host_posts_interrupts(job))
        add_warning(&job->warnings, "no-apicv", "apicv=off changes nothing here: %s",
                    job->vm.irqchip == IRQCHIP_NONE ? "this probe's VM has no APIC"
                                                    : "this host uses neither APICv nor AVIC");
    else if (!kvm_capability(&job->host->kvm, CAP_X86_TRIPLE_FAULT_EVENT))
        return error_unsupported(error, "apicv=off needs Linux 6.0; on this kernel, load KVM's "
                                        "module with enable_apicv=0 or avic=0");
    if (job->vm.irqchip != IRQCHIP_NONE && !job->host->kind.interprets_kernel_mode)
        job->vm.arch_features |= X86_FEATURE_NO_APICV;
    return 0;
}

int arch_configure_job(struct job *job, struct error *error)
{
    uint64_t pcid = job_value(job, &arch_tlb_parameter);

    if (pcid != PCID_OFF && !x86_has(&job->host->kvm, X86_PCID))
        return error_unsupported(error, "needs PCIDs, which this host does not offer to guests");
    if (pcid == PCID_INVPCID &&
        (!x86_has(&job->host->kvm, X86_INVPCID) || job->host->kind.interprets_kernel_mode))
        return error_unsupported(error, "needs INVPCID, which this host cannot run for guests");
    if (job->host->kind.interprets_kernel_mode)
        job->vm.arch_features |= X86_FEATURE_NO_INVPCID; /* KVM's emulator lacks it */
    if (job->probe->guest)
        job_override(job, &guest_state, GUEST_STATE_LINUX, "a Linux guest sets its own state");
    if (job_value(job, &guest_state) == GUEST_STATE_LINUX)
        job->vm.arch_features |= X86_FEATURE_LINUX_STATE;
    if (job_value(job, &guest_state) == GUEST_STATE_LINUX && x86_withholds_amx(&job->host->kvm))
        add_warning(&job->warnings, "xcr0-differs",
                    "the host uses AMX and this process may not give it to guests, so each exit "
                    "includes two XSETBVs; ask with ARCH_REQ_XCOMP_GUEST_PERM before any VM");
    TRY(choose_apicv(job, error));
    return choose_apic(job, error);
}

/*
 * KVM turns off the parameter of a feature that the processor lacks. kvm_amd virtualised IPIs with
 * AVIC for years before it had enable_ipiv.
 */
struct acceleration x86_acceleration(const char *sysroot, const struct host_kind *host, bool x2apic,
                                     bool inhibited)
{
    const char *module = host->module;
    bool intel = !strcmp(host->backend, "vmx"), amd = !strcmp(host->backend, "svm");
    bool avic = amd && !inhibited && module_parameter_in(sysroot, module, "avic", false);
    bool posts = avic || (intel && !inhibited &&
                          module_parameter_in(sysroot, module, "enable_apicv", false));

    return (struct acceleration){
        .nested_paging =
            (intel || amd) && module_parameter_in(sysroot, module, intel ? "ept" : "npt", false),
        .posts_interrupts = posts,
        .virtualises_ipis = posts && module_parameter_in(sysroot, module, "enable_ipiv", avic),
        .fast_ipis = x2apic && (intel || (amd && !avic &&
                                          module_parameter_in(sysroot, module, "nrips", false))),
        .advances_timer = module_parameter_in(sysroot, "kvm", "lapic_timer_advance", false) ||
                          module_parameter_in(sysroot, "kvm", "lapic_timer_advance_ns", 0),
    };
}

struct acceleration arch_acceleration(const struct job *job)
{
    return x86_acceleration("", &job->host->kind,
                            job_value(job, &x86_parameter_apic) == APIC_X2APIC, apicv_is_off(job));
}
