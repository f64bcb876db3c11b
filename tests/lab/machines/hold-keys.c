/*
 * Keeps the svm lab's kernel from patching its own hot code. Linux flips static keys when the first
 * VM, vCPU or perf event of a kind comes and the last one goes, and it patches through a temporary
 * INT3. If another CPU runs that code meanwhile, QEMU can keep a translation with the INT3 in it,
 * and the kernel oopses. So one object of each kind lives as long as the lab. No vCPU ever runs.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return (int)result;
}

int main(void)
{
    int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");

    /* preempt_notifier_key and kvm_has_noapic_vcpu */
    int vm = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
    must(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");

    /* apic_sw_disabled and apic_hw_disabled */
    struct kvm_sregs sregs;
    vm = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
    must(ioctl(vm, KVM_CREATE_IRQCHIP, 0), "KVM_CREATE_IRQCHIP");
    int vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
    must(ioctl(vcpu, KVM_GET_SREGS, &sregs), "KVM_GET_SREGS");
    sregs.apic_base = 0;
    must(ioctl(vcpu, KVM_SET_SREGS, &sregs), "KVM_SET_SREGS");

    /* perf_sched_events */
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_DUMMY};
    must(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0), "perf_event_open");

    return pause();
}
