#include "vmm/run.h"

#include <sys/ioctl.h>

#include "vmm/arch.h"
#include "vmm/devices.h"
#include "vmm/diagnose.h"

const char *exit_type_name(enum exit_type type)
{
    static const char *const names[EXIT_TYPES] = {
        [EXIT_PIO] = "pio",       [EXIT_MMIO] = "mmio",   [EXIT_HLT] = "hlt",
        [EXIT_MSR] = "msr",       [EXIT_DEBUG] = "debug", [EXIT_CALL] = "call",
        [EXIT_SIGNAL] = "signal", [EXIT_FAULT] = "fault",
    };

    return names[type];
}

static enum exit_type answer_exit(struct vcpu *vcpu, const struct platform *platform, int result)
{
    if (result < 0)
        return errno == EINTR ? EXIT_SIGNAL : EXIT_FAULT;
    if (vcpu->run->exit_reason == KVM_EXIT_DEBUG)
        return EXIT_DEBUG;
    if (platform->answer_exit)
        return platform->answer_exit(vcpu);
    return vcpu->run->exit_reason == KVM_EXIT_MMIO ? device_mmio(vcpu) : arch_handle_exit(vcpu);
}

static enum action decide(struct vcpu *vcpu, enum exit_type type, int result)
{
    switch (type) {
    case EXIT_CALL:
        __atomic_fetch_add(&vcpu->progress, 1, __ATOMIC_RELAXED);
        return vcpu->vm->config.platform->answer_call(vcpu);
    case EXIT_SIGNAL:
        return __atomic_load_n(&vcpu->run->immediate_exit, __ATOMIC_SEQ_CST) ? ACTION_PARK
                                                                             : ACTION_CONTINUE;
    case EXIT_FAULT:
        diagnose_exit(vcpu, result);
        return ACTION_FAULT;
    default:
        return ACTION_CONTINUE;
    }
}

static enum action log_exit(struct vcpu *vcpu, struct exit_record record)
{
    struct exit_log *log = &vcpu->log;

    if (log->count >= log->limit)
        return ACTION_CONTINUE;
    log->records[log->count++] = record;
    if (log->count < log->limit)
        return ACTION_CONTINUE;
    __atomic_fetch_add(&vcpu->progress, 1, __ATOMIC_RELAXED);
    return vcpu->vm->hooks.log_full(vcpu->vm->hooks.context, vcpu);
}

/* The measured path: no allocation, no lock, and no system call but KVM_RUN. */
HOT enum action vcpu_run(struct vcpu *vcpu)
{
    const struct vm_hooks hooks = vcpu->vm->hooks;
    const struct platform platform = *vcpu->vm->config.platform;
    uint64_t entered = host_counter();
    enum action action;

    do {
        int result = hooks.run ? hooks.run(hooks.context, vcpu) : ioctl(vcpu->fd, KVM_RUN, 0);
        uint64_t returned = host_counter();
        enum exit_type type = answer_exit(vcpu, &platform, result);
        const struct exit_record record = {entered, returned, type};

        vcpu->last_exit = record;
        action = type <= EXIT_DEBUG ? ACTION_CONTINUE : decide(vcpu, type, result);

        enum action logged = log_exit(vcpu, record);
        if (logged > action)
            action = logged;

        struct exit_totals *totals = &vcpu->totals[type];
        totals->count++;
        totals->in_kvm += returned - entered;
        entered = host_counter();
        totals->in_monitor += entered - returned;
    } while (action == ACTION_CONTINUE);
    return action;
}
