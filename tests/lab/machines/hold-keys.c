/*
 * Keeps the svm lab's kernel from patching its own hot code. Linux flips static keys when the first
 * VM, vCPU, perf event or user of a tracepoint comes and the last one goes, and it patches through
 * a temporary INT3. If another CPU runs that code meanwhile, QEMU can keep a translation with the
 * INT3 in it, and the kernel oopses. So one object of each kind lives as long as the lab. No vCPU
 * ever runs, and no event counts.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int must(long result, const char *what)
{
    if (result < 0)
        err(1, "%s", what);
    return (int)result;
}

static void hold_event(unsigned type, unsigned long long config)
{
    struct perf_event_attr event = {
        .type = type, .size = sizeof(event), .config = config, .disabled = 1};

    must(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0), "perf_event_open");
}

static void hold_tracepoints(const char *pattern)
{
    glob_t found;

    if (glob(pattern, GLOB_BRACE, NULL, &found))
        errx(1, "nothing matches %s", pattern);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char id[32] = "";
        int file = must(open(found.gl_pathv[i], O_RDONLY), found.gl_pathv[i]);

        must(read(file, id, sizeof(id) - 1), found.gl_pathv[i]);
        close(file);
        hold_event(PERF_TYPE_TRACEPOINT, strtoull(id, NULL, 10));
    }
    globfree(&found);
}

/* It prints a line once everything is held. */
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
    hold_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    hold_tracepoints("/sys/kernel/tracing/events/{kvm/*,sched/sched_{switch,wak*}}/id");

    puts("held");
    fclose(stdout);
    return pause();
}
