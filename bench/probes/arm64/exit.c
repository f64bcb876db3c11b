/* Exits as arm64 has them. */
#include "bench/probes/arm64/rows.h"

const struct probe arm64_exit_probes[] = {
    {"exit.hypercall", "a hypercall that KVM has nothing to do for", .path = PATH_KERNEL,
     .handler = "handle_hvc, kvm_smccc_call_handler", ONE_INSTRUCTION(), .in_default_set = true,
     .evidence = CLAIMS(TAKES_EXITS(1),
                        COUNTED_BY_KVM("hvc_exit_stat", "KVM did not see them as hypercalls"))},
    {"exit.sysreg", "a read of a system register that KVM keeps (ID_AA64PFR0_EL1)",
     .path = PATH_KERNEL, .handler = "kvm_handle_sys_reg", ONE_INSTRUCTION(),
     .in_default_set = true, .evidence = CLAIMS(TAKES_EXITS(1))},
    {"exit.mmio-read", "a load from a device in the monitor", .path = PATH_MONITOR,
     .handler = "kvm_handle_guest_abort, io_mem_abort", ONE_INSTRUCTION(&parameter_delay),
     .user_roles = SENDERS, .evidence = CLAIMS(REACHES_MONITOR("mmio"))},
    {"exit.mmio-kernel", "a load from KVM's own GIC distributor", .path = PATH_KERNEL,
     .handler = "kvm_handle_guest_abort, io_mem_abort", ONE_INSTRUCTION(), .in_default_set = true,
     .user_roles = SENDERS,
     .evidence = CLAIMS(COUNTED_BY_KVM("mmio_exit_kernel", "KVM did not emulate the loads"),
                        STAYS_IN_KERNEL("mmio"))},
    {"exit.eoi-spurious", "an end-of-interrupt write with no interrupt to end", .path = PATH_GUEST,
     ONE_INSTRUCTION(),
     .evidence =
         CLAIMS({"exits", 0, 1 - NEARLY, EXPECTED, "this host traps the GIC's CPU interface",
                 .unprovable = eoi_exits_hidden})},
    {0},
};
