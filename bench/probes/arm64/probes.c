/* The probes that only arm64 has: its exits, WFE, LPIs and the shootdown that needs no IPI. */
#include <unistd.h>

#include "arch/arm64/host/arm64.h"
#include "bench/measure/aliases.h"
#include "bench/probes/arch.h"
#include "bench/probes/rows.h"

#define ITS_TABLE_BYTES (512 * KIB)
#define MAX_PAGES 4096
/* A stale event, a host interrupt or the host's event stream each end a WFE early. */
#define MAX_WAITS 16
/* Linux aims the stream at 10 events a millisecond, and rounds its period to a power of two. */
#define EVENTS_PER_MS 16

static const struct parameter ahead = {
    "ahead", "how far ahead the deadline is", PARAMETER_TIME, "100us", 0, NS_PER_S};
static const struct parameter pages = {
    "pages", "pages to flush, with one TLBI each", PARAMETER_COUNT, "1", 1, MAX_PAGES};

const struct alias *const arch_aliases = arm64_aliases;

void arch_configure_full_flush(struct job *job)
{
    (void)job;
}

bool arch_full_flush_exits(const struct job *job)
{
    (void)job;
    return false;
}

int arch_check_pv_lock(const struct job *job, enum abi_wait wait, struct error *error)
{
    (void)job;
    (void)wait;
    return error_unsupported(error, "KVM has no kick or yield hypercall on arm64");
}

int arch_configure_multicast(struct job *job, enum abi_method method, struct error *error)
{
    (void)job;
    return method == METHOD_HYPERCALL
               ? error_unsupported(error, "KVM has no send-IPI hypercall on arm64")
               : 0;
}

static int reserve_tables(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = ITS_TABLE_BYTES;
    return 0;
}

/* The ITS lasts as long as the VM, with or without its descriptor. */
static int create_its(struct run *run, struct error *error)
{
    const struct vm *vm = run->vm;
    const uint64_t base = ABI_MMIO_ITS;
    struct kvm_create_device its = {KVM_DEV_TYPE_ARM_VGIC_ITS};
    struct kvm_device_attr address = {0, KVM_DEV_ARM_VGIC_GRP_ADDR, KVM_VGIC_ITS_ADDR_TYPE,
                                      (uintptr_t)&base};

    if (vm->arch->machine.gic != GIC_V3)
        return error_unsupported(error, "needs a GICv3, since a GICv2 has no LPIs");
    TRY(kvm_ioctl(vm->kvm, vm->fd, KVM_CREATE_DEVICE, &its, error));

    int status = kvm_ioctl(vm->kvm, (int)its.fd, KVM_SET_DEVICE_ATTR, &address, error);
    close((int)its.fd);
    return status;
}

static int configure_broadcast(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = 2 * job_value(job, &pages) * ABI_PAGE_BYTES;
    /* A sample has one halt and one wake-up, however many flushes it would hold. */
    if (job_halts_with_exits(job))
        job->repeat = 1;
    return 0;
}

static bool targets_run(const struct job *job)
{
    return !job_halts_with_exits(job);
}

#define X86_ONLY(name, what, counterpart) ONLY_ON("x86", name, what, "arm64 is " counterpart)

const struct probe arch_probes[] = {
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
         CLAIMS({"exits", 0, 1 - NEARLY, CLAIM_WARNS, "this host traps the GIC's CPU interface",
                 .unprovable = eoi_exits_hidden})},
    {"hlt.wfe", "from another vCPU's store to the end of a WFE that waits for it",
     .path = PATH_SHARED_MEMORY, .series = {"one_way"},
     .parameters = {&parameter_target, &parameter_idle}, .kind = OPERATION_AT_TARGET,
     .two_clocks = 1U << 0, .user_roles = SENDERS | TARGETS,
     .evidence =
         CLAIMS({"guest.halts", NEARLY, MAX_WAITS, CLAIM_WARNS,
                 "WFE did not wait for the store, so this is the latency of a spin loop",
                 .max_per_idle_ms = EVENTS_PER_MS},
                {"kvm.wfe_exit_stat", 0, 1 - NEARLY, CLAIM_WARNS,
                 "WFE was trapped, as it is on a shared host CPU, so the figure includes KVM's "
                 "yield"})},
    {"ipi.timer-lateness", "how late a running vCPU's timer interrupt is", .path = PATH_TIMER,
     .series = {"lateness"}, .parameters = {&parameter_senders, &ahead},
     .needs = {&arch_need_timer},
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), EXACTLY("guest.halts", 0, "the vCPU was not running"),
                        EXACTLY("guest.clock_reversals", 0, "some timers fired early"))},
    {"ipi.lpi", "an LPI for another vCPU by the ITS's INT command, until it acknowledges",
     .path = PATH_MAY_HALT | PATH_LPI, ROUND_TRIP_SERIES,
     .parameters = {&parameter_target, &parameter_state, &parameter_idle},
     .configure = reserve_tables, .prepare = create_its,
     .evidence = CLAIMS(INTERRUPTS_ARRIVE(), HALTS(),
                        COUNTED_BY_KVM("mmio_exit_kernel", "KVM did not emulate the ITS"))},
    /* guest/mapping.h explains the proof. */
    {"tlb.broadcast", "flushing pages on other vCPUs by broadcast TLBI, until it completes",
     .path = PATH_FLUSH | PATH_MAY_HALT,
     .parameters = {&parameter_targets, &parameter_state, &parameter_idle, &pages,
                    &parameter_flush},
     .in_default_set = true, .kind = OPERATION_REPEATABLE, .user_roles = SENDERS | TARGETS,
     .configure = configure_broadcast,
     .evidence = CLAIMS(FLUSHES,
                        EXACTLY("guest.interrupts", 0, "the targets were interrupted",
                                WITH(targets_run, "state=running")),
                        HALTS(.per_target = true))},

    /* x86's best-known probes are skipped here, with a pointer to their counterparts. */
    X86_ONLY("exit.cpuid", "CPUID", "exit.sysreg"),
    X86_ONLY("exit.pio", "a port write", "exit.mmio"),
    X86_ONLY("exit.msr", "a read of an MSR", "exit.sysreg"),
    X86_ONLY("exit.fastpath", "an exit on KVM's fast path", "exit.hypercall"),
    X86_ONLY("hlt.user", "a halt answered by the monitor", "hlt.timer: WFI never leaves KVM"),
    X86_ONLY("ipi.nmi", "an NMI for another vCPU", "ipi.running"),
    {0},
};
