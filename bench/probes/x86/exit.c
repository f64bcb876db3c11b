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

/* These need no interrupts, and a bare KVM_RUN loop, which they are held against, has no irqchip.
 */
#define TO_MONITOR(type)                                                              \
    .path = PATH_MONITOR, ONE_INSTRUCTION(&parameter_delay), .irqchip = IRQCHIP_NONE, \
    .evidence = {REACHES_MONITOR(type)}

#define TO_KERNEL_DEVICE(type)                                                              \
    .path = PATH_KERNEL, ONE_INSTRUCTION(), .irqchip = IRQCHIP_FULL, .user_roles = SENDERS, \
    .loop_roles = SENDERS, .evidence = {TAKES_EXITS(1), STAYS_IN_KERNEL(type)}

#define PRIVILEGED(exits) .path = PATH_KERNEL, ONE_INSTRUCTION(), .evidence = {TAKES_EXITS(exits)}

#define PASSED_THROUGH_OR(exits) \
    .path = PATH_KERNEL, ONE_INSTRUCTION(), .evidence = {TAKES_EXITS(exits, OR_ONLY(0))}

const struct probe x86_exit_probes[] = {
    {"exit.cpuid", "CPUID, which always exits, and which KVM answers itself", .path = PATH_KERNEL,
     .handler = "kvm_emulate_cpuid", ONE_INSTRUCTION(), .in_default_set = true,
     .user_roles = SENDERS, .loop_roles = SENDERS, .evidence = {TAKES_EXITS(1)}},
    {"exit.hypercall", "a hypercall that KVM has nothing to do for", .path = PATH_KERNEL,
     .handler = "kvm_emulate_hypercall", ONE_INSTRUCTION(), .needs = {&need_hypercalls},
     .in_default_set = true, .user_roles = SENDERS, .loop_roles = SENDERS,
     .evidence = {TAKES_EXITS(1),
                  COUNTED_BY_KVM("hypercalls", "KVM did not see them as hypercalls")}},
    {"exit.pio", "a port write to a device in the monitor", .handler = "kvm_fast_pio",
     TO_MONITOR("pio"), .in_default_set = true, .user_roles = SENDERS},
    {"exit.pio-read", "a port read from a device in the monitor", .handler = "kvm_fast_pio",
     TO_MONITOR("pio"), .user_roles = SENDERS},
    {"exit.pm-timer", "a read of the ACPI PM timer, in the monitor", .path = PATH_MONITOR,
     .handler = "kvm_fast_pio", ONE_INSTRUCTION(), .user_roles = SENDERS,
     .evidence = {REACHES_MONITOR("pio")}},
    {"exit.pio-kernel", "a port write to KVM's own PIC", .handler = "kvm_fast_pio",
     TO_KERNEL_DEVICE("pio")},
    {"exit.pio-kernel-read", "a port read from KVM's own PIC", .handler = "kvm_fast_pio",
     TO_KERNEL_DEVICE("pio")},
    {"exit.mmio-kernel", "a load from KVM's own I/O APIC",
     .handler = "kvm_mmu_page_fault, x86_emulate_instruction", TO_KERNEL_DEVICE("mmio")},
    {"exit.msr", "a read of an MSR that KVM keeps (TSC_ADJUST)", .handler = "kvm_emulate_rdmsr",
     PRIVILEGED(1), .in_default_set = true},
    {"exit.msr-write", "a write of an MSR that KVM keeps (TSC_ADJUST)",
     .handler = "kvm_emulate_wrmsr", PRIVILEGED(1), .needs = {&need_tsc_adjust}},
    {"exit.msr-monitor", "a read of an MSR that the monitor keeps", .handler = "kvm_emulate_rdmsr",
     TO_MONITOR("msr"), .needs = {&need_msr_filter}, .arch_features = X86_FEATURE_MONITOR_MSR},
    {"exit.msr-gs-base", "a write of KERNEL_GS_BASE, usually passed through",
     .handler = "kvm_emulate_wrmsr", PASSED_THROUGH_OR(1)},
    {"exit.msr-tsx-ctrl", "a write of TSX_CTRL", .handler = "kvm_emulate_wrmsr", PRIVILEGED(1),
     .needs = {&need_tsx_ctrl}},
    {"exit.msr-ibrs", "setting and clearing IBRS, usually passed through",
     .handler = "kvm_emulate_wrmsr", PASSED_THROUGH_OR(2), .needs = {&need_ibrs}},
    {"exit.msr-ibpb", "a branch prediction barrier, usually passed through",
     .handler = "kvm_emulate_wrmsr", PASSED_THROUGH_OR(1), .needs = {&need_ibpb}},
    {"exit.cr0", "clearing and setting CR0.WP", .handler = "kvm_set_cr0", PASSED_THROUGH_OR(2)},
    {"exit.cr4", "clearing and setting CR4.PGE", .handler = "kvm_set_cr4", PASSED_THROUGH_OR(2)},
    {"exit.cr8-read", "a read of the task priority through CR8", .handler = "kvm_get_cr8",
     PASSED_THROUGH_OR(1)},
    {"exit.cr8-write", "a write of the task priority through CR8", .handler = "kvm_set_cr8",
     PASSED_THROUGH_OR(1)},
    {"exit.debug-register", "a write of DR7", .handler = "kvm_set_dr", PASSED_THROUGH_OR(1)},
    {"exit.wbinvd", "WBINVD, which KVM ignores without non-coherent DMA",
     .handler = "kvm_emulate_wbinvd", PRIVILEGED(1), .only_when_named = true},
    {"exit.invd", "INVD, which KVM ignores", .handler = "kvm_emulate_invd", PRIVILEGED(1),
     .only_when_named = true},
    {"hlt.user", "HLT with no irqchip, answered by the monitor", .path = PATH_MONITOR,
     .handler = "kvm_emulate_halt", ONE_INSTRUCTION(), .needs = {&need_halt_exits},
     .in_default_set = true, .irqchip = IRQCHIP_NONE,
     .evidence = {REACHES_MONITOR("hlt"), HALTS_EXIT()}},
    {0},
};
