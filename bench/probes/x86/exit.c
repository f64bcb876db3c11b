/* Exits that only x86 has. */
#include "bench/probes/x86/rows.h"

FEATURE_NEED(tsc_adjust, X86_TSC_ADJUST, "the TSC_ADJUST MSR");
FEATURE_NEED(tsx_ctrl, X86_TSX_CTRL, "the TSX_CTRL MSR");
FEATURE_NEED(ibrs, X86_IBRS, "the SPEC_CTRL MSR");
FEATURE_NEED(ibpb, X86_IBPB, "the PRED_CMD MSR");

static bool can_call_hypervisor(const struct job *job)
{
    return !job->host->kind.interprets_kernel_mode || job_in_user_mode(job, ROLE_SENDER);
}

static bool can_filter_msrs(const struct job *job)
{
    return kvm_capability(&job->host->kvm, KVM_CAP_X86_USER_SPACE_MSR) &&
           kvm_capability(&job->host->kvm, KVM_CAP_X86_MSR_FILTER);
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

static const struct evidence exits_once[] = {TAKES_EXITS(1), {0}};
static const struct evidence may_exit_once[] = {TAKES_EXITS(1, OR_ONLY(0)), {0}};
static const struct evidence may_exit_twice[] = {TAKES_EXITS(2, OR_ONLY(0)), {0}};
static const struct evidence monitors_port[] = {REACHES_MONITOR("pio"), {0}};
static const struct evidence kernels_port[] = {TAKES_EXITS(1), STAYS_IN_KERNEL("pio"), {0}};

/* These need no interrupts, and a bare KVM_RUN loop, which they are held against, has no irqchip.
 */
#define TO_MONITOR(claims)                                                            \
    .path = PATH_MONITOR, ONE_INSTRUCTION(&parameter_delay), .irqchip = IRQCHIP_NONE, \
    .evidence = (claims)

#define TO_KERNEL(claims) .path = PATH_KERNEL, ONE_INSTRUCTION(), .evidence = (claims)

#define TO_KERNEL_DEVICE(claims) \
    TO_KERNEL(claims), .irqchip = IRQCHIP_FULL, .user_roles = SENDERS, .loop_roles = SENDERS

const struct probe x86_exit_probes[] = {
    {"exit.cpuid", "CPUID, which always exits, and which KVM answers itself", .path = PATH_KERNEL,
     .handler = "kvm_emulate_cpuid", ONE_INSTRUCTION(), .in_default_set = true,
     .user_roles = SENDERS, .loop_roles = SENDERS, .evidence = exits_once},
    {"exit.hypercall", "a hypercall that KVM has nothing to do for", .path = PATH_KERNEL,
     .handler = "kvm_emulate_hypercall", ONE_INSTRUCTION(), .needs = {&need_hypercalls},
     .in_default_set = true, .user_roles = SENDERS, .loop_roles = SENDERS,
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
    {0},
};
