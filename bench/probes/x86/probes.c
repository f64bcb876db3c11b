/* The probes that only x86 has: its exits, and its ways to send, time and end an interrupt. */
#include <asm/kvm_para.h>

#include "arch/x86/host/x86.h"
#include "bench/measure/aliases.h"
#include "bench/measure/x86/configure.h"
#include "bench/probes/arch.h"
#include "bench/probes/rows.h"
#include "vmm/memory.h"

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
static const struct parameter expiry = {
    "ahead", "how far ahead the timer expires", PARAMETER_TIME, "10us", 1, NS_PER_S};

const struct alias *const arch_aliases = x86_aliases;

#define FEATURE_NEED(name, feature, what)         \
    static bool has_##name(const struct job *job) \
    {                                             \
        return x86_has(&job->host->kvm, feature); \
    }                                             \
    static const struct need need_##name = {what, has_##name}

FEATURE_NEED(tsc_adjust, X86_TSC_ADJUST, "the TSC_ADJUST MSR");
FEATURE_NEED(tsx_ctrl, X86_TSX_CTRL, "the TSX_CTRL MSR");
FEATURE_NEED(ibrs, X86_IBRS, "the SPEC_CTRL MSR");
FEATURE_NEED(ibpb, X86_IBPB, "the PRED_CMD MSR");

static bool can_call_hypervisor(const struct job *job)
{
    return !job->host->kind.interprets_kernel_mode || job_in_user_mode(job, ROLE_SENDER);
}

static bool has_msr_filter(const struct job *job)
{
    return kvm_capability(&job->host->kvm, KVM_CAP_X86_MSR_FILTER);
}

static bool can_filter_msrs(const struct job *job)
{
    return kvm_capability(&job->host->kvm, KVM_CAP_X86_USER_SPACE_MSR) && has_msr_filter(job);
}

static bool keeps_halt_exits(const struct job *job)
{
    return !(job->vm.disabled_exits & DISABLE_HLT);
}

static const struct need need_hypercalls = {
    "user mode here: this back end's kernel mode has no hypercall instruction",
    can_call_hypervisor};
static const struct need need_msr_filter = {"KVM's MSR filter", can_filter_msrs};
static const struct need need_halt_exits = {"HLT exits; leave hlt out of --disable-exits",
                                            keeps_halt_exits};

/* Without INVPCID, a full flush toggles CR4.PGE. KVM on AMD intercepts both writes. */
bool arch_full_flush_exits(const struct job *job)
{
    return job->host->kind.intercepts_cr4 && job_value(job, &arch_tlb_parameter) != PCID_INVPCID;
}

/* Linux avoids those exits where it can, so by default the probe does too. */
void arch_configure_full_flush(struct job *job)
{
    const struct kvm *kvm = &job->host->kvm;

    if (arch_full_flush_exits(job) &&
        !settings_parameter(&job->settings, arch_tlb_parameter.name) && x86_has(kvm, X86_PCID) &&
        x86_has(kvm, X86_INVPCID))
        job_settle(job, &arch_tlb_parameter, PCID_INVPCID);
}

int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error)
{
    if (job->host->kind.interprets_kernel_mode)
        return error_unsupported(error, "this back end has no hypercalls for PV kick or yield");
    if (job_in_user_mode(job, ROLE_SENDER))
        return error_unsupported(error, "hypercalls need kernel mode; leave out --mode user");
    if (wait == WAIT_KICK && job->vm.disabled_exits & DISABLE_HLT)
        return error_unsupported(error, "a kick needs HLT exits; leave hlt out of --disable-exits");
    if (!x86_has(&job->host->kvm, wait == WAIT_KICK ? X86_PV_UNHALT : X86_PV_SCHED_YIELD))
        return error_unsupported(error, "this KVM does not offer that hypercall");
    return 0;
}

static int require_x2apic(struct job *job, const char *why, struct error *error)
{
    if (job_value(job, &x86_parameter_apic) == APIC_XAPIC)
        return error_unsupported(error, "%s; leave out apic=xapic", why);
    job_settle(job, &x86_parameter_apic, APIC_X2APIC);
    return 0;
}

int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error)
{
    if (method == METHOD_HYPERCALL && !x86_has(&job->host->kvm, X86_PV_SEND_IPI))
        return error_unsupported(error, "needs KVM's send-IPI hypercall");
    if (method != METHOD_CLUSTER)
        return 0;
    return require_x2apic(job, "these clusters are the x2APIC's", error);
}

static int configure_self_ipi(struct job *job, struct error *error)
{
    if (!job_value(job, &via_msr))
        return 0;
    return require_x2apic(job, "the SELF IPI register needs the x2APIC", error);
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
    *count = job_value(run->job, &expiry);
    return 0;
}

static const struct need need_proof_by_filter = {"KVM's MSR filter, to prove the path",
                                                 has_msr_filter};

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

static const struct evidence exits_once[] = {TAKES_EXITS(1), {0}};
static const struct evidence may_exit_once[] = {TAKES_EXITS(1, EXITS_IF_ACCELERATED(0)), {0}};
static const struct evidence may_exit_twice[] = {TAKES_EXITS(2, EXITS_IF_ACCELERATED(0)), {0}};
static const struct evidence monitors_port[] = {REACHES_MONITOR("pio"), {0}};
static const struct evidence kernels_port[] = {TAKES_EXITS(1), STAYS_IN_KERNEL("pio"), {0}};

/* These need no interrupts, and the bare KVM_RUN loop that they are held against has no irqchip. */
#define TO_MONITOR(claims)                                                            \
    .path = PATH_MONITOR, ONE_INSTRUCTION(&parameter_delay), .irqchip = IRQCHIP_NONE, \
    .evidence = (claims)

#define TO_KERNEL(claims) .path = PATH_KERNEL, ONE_INSTRUCTION(), .evidence = (claims)

#define TO_KERNEL_DEVICE(claims)                                       \
    TO_KERNEL(claims), .irqchip = IRQCHIP_FULL, .user_roles = SENDERS, \
                       .user_roles_if_interpreted = SENDERS

const struct probe arch_probes[] = {
    {"exit.cpuid", "CPUID, which always exits, and which KVM answers itself", .path = PATH_KERNEL,
     .handler = "kvm_emulate_cpuid", ONE_INSTRUCTION(), .in_default_set = true,
     .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS, .evidence = exits_once},
    {"exit.hypercall", "a hypercall that KVM has nothing to do for", .path = PATH_KERNEL,
     .handler = "kvm_emulate_hypercall", ONE_INSTRUCTION(), .needs = {&need_hypercalls},
     .in_default_set = true, .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS,
     .evidence = CLAIMS(TAKES_EXITS(1),
                        COUNTED_BY_KVM("hypercalls", "KVM did not see them as hypercalls"))},
    {"exit.pio", "a port write to a device in the monitor", .handler = "kvm_fast_pio",
     TO_MONITOR(monitors_port), .in_default_set = true, .user_roles = SENDERS},
    {"exit.pio-read", "a port read from a device in the monitor", .handler = "kvm_fast_pio",
     TO_MONITOR(monitors_port), .user_roles = SENDERS},
    {"exit.pm-timer", "a read of the ACPI PM timer, in the monitor", .path = PATH_MONITOR,
     .handler = "kvm_fast_pio", ONE_INSTRUCTION(), .user_roles = SENDERS,
     .evidence = monitors_port},
    {"exit.pio-kernel", "a port write to KVM's own PIC", .handler = "kvm_fast_pio",
     TO_KERNEL_DEVICE(kernels_port)},
    {"exit.pio-kernel-read", "a port read from KVM's own PIC", .handler = "kvm_fast_pio",
     TO_KERNEL_DEVICE(kernels_port)},
    {"exit.mmio-kernel", "a load from KVM's own I/O APIC",
     .handler = "kvm_mmu_page_fault, x86_emulate_instruction",
     TO_KERNEL_DEVICE(CLAIMS(TAKES_EXITS(1), STAYS_IN_KERNEL("mmio")))},
    {"exit.msr", "a read of an MSR that KVM keeps (TSC_ADJUST)", .handler = "kvm_emulate_rdmsr",
     TO_KERNEL(exits_once), .in_default_set = true},
    {"exit.msr-write", "a write of an MSR that KVM keeps (TSC_ADJUST)",
     .handler = "kvm_emulate_wrmsr", TO_KERNEL(exits_once), .needs = {&need_tsc_adjust}},
    {"exit.msr-monitor", "a read of an MSR that the monitor keeps", .handler = "kvm_emulate_rdmsr",
     TO_MONITOR(CLAIMS(REACHES_MONITOR("msr"))), .needs = {&need_msr_filter},
     .arch_features = X86_FEATURE_MONITOR_MSR},
    {"exit.msr-gs-base", "a write of KERNEL_GS_BASE, usually passed through",
     .handler = "kvm_emulate_wrmsr", TO_KERNEL(may_exit_once)},
    {"exit.msr-tsx-ctrl", "a write of TSX_CTRL", .handler = "kvm_emulate_wrmsr",
     TO_KERNEL(exits_once), .needs = {&need_tsx_ctrl}},
    {"exit.msr-ibrs", "setting and clearing IBRS, usually passed through",
     .handler = "kvm_emulate_wrmsr", TO_KERNEL(may_exit_twice), .needs = {&need_ibrs}},
    {"exit.msr-ibpb", "a branch prediction barrier, usually passed through",
     .handler = "kvm_emulate_wrmsr", TO_KERNEL(may_exit_once), .needs = {&need_ibpb}},
    {"exit.cr0", "clearing and setting CR0.WP", .handler = "kvm_set_cr0",
     TO_KERNEL(may_exit_twice)},
    {"exit.cr4", "clearing and setting CR4.PGE", .handler = "kvm_set_cr4",
     TO_KERNEL(may_exit_twice)},
    {"exit.cr8-read", "a read of the task priority through CR8", .handler = "kvm_get_cr8",
     TO_KERNEL(may_exit_once)},
    {"exit.cr8-write", "a write of the task priority through CR8", .handler = "kvm_set_cr8",
     TO_KERNEL(may_exit_once)},
    {"exit.debug-register", "a write of DR7", .handler = "kvm_set_dr", TO_KERNEL(may_exit_once)},
    {"exit.wbinvd", "WBINVD, which KVM ignores without non-coherent DMA",
     .handler = "kvm_emulate_wbinvd", TO_KERNEL(exits_once), .only_when_named = true},
    {"exit.invd", "INVD, which KVM ignores", .handler = "kvm_emulate_invd", TO_KERNEL(exits_once),
     .only_when_named = true},
    {"hlt.user", "HLT with no irqchip, answered by the monitor", .path = PATH_MONITOR,
     .handler = "kvm_emulate_halt", ONE_INSTRUCTION(), .needs = {&need_halt_exits},
     .in_default_set = true, .irqchip = IRQCHIP_NONE,
     .evidence = CLAIMS(REACHES_MONITOR("hlt"), HALTS_EXIT())},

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
    {"ipi.nmi", "an NMI to a running vCPU, until it acknowledges", .path = PATH_NMI,
     ROUND_TRIP_SERIES, .parameters = {&parameter_target}, .needs = {&need_upstream},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        COUNTED_BY_KVM("nmi_injections", "KVM did not inject them as NMIs"))},
    {"ipi.timer-oneshot", "arming the APIC's one-shot timer and spinning until its interrupt",
     .path = PATH_TIMER, .parameters = {&parameter_senders, &expiry}, .needs = {&need_upstream},
     .prepare = write_timer_count,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), TAKES_EXITS(1),
                        {"guest.clock_reversals", 0, 1 - NEARLY, CLAIM_WARNS,
                         "timers fired early, so the APIC's clock is not the expected 1 GHz"})},
    {"exit.eoi-pv", "KVM's paravirtual end of interrupt: clearing a bit in place of the write",
     .path = PATH_GUEST, .parameters = {&parameter_senders},
     .needs = {&need_upstream, &need_pv_eoi},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(),
                        {"guest.eois_avoided", NEARLY, 1, CLAIM_WARNS,
                         "KVM did not offer it, so these are plain EOI writes; with APICv or AVIC, "
                         "--set apicv=off brings it back"})},
    {"exit.fastpath", "a write of the TSC deadline that KVM answers on its fast path",
     .path = PATH_FAST, ONE_INSTRUCTION(),
     .needs = {&need_upstream, &arch_need_timer, &need_proof_by_filter},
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
