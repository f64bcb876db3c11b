#include "vmm/diagnose.h"

#include <inttypes.h>
#include <string.h>

#include "vmm/arch.h"
#include "vmm/debug.h"
#include "vmm/memory.h"
#include "vmm/text.h"

#define ASSERTION_TEXT_BYTES 200

void diagnose_whereabouts(const struct vcpu *vcpu, char *text, size_t size)
{
    struct error ignored;
    uint64_t pc;
    bool halted;

    if (arch_vcpu_whereabouts(vcpu, &pc, &halted, &ignored) < 0) {
        text_append(text, size, "vCPU %u's registers cannot be read", vcpu->index);
        return;
    }
    text_append(text, size, "vCPU %u is %s ", vcpu->index, halted ? "halted at" : "at");
    image_describe(&vcpu->vm->image, pc, text, size);
}

static void describe_exit(const struct kvm_run *run, struct error *error)
{
    switch (run->exit_reason) {
    case KVM_EXIT_SHUTDOWN:
    case KVM_EXIT_SYSTEM_EVENT:
        error_failed(error, EIO,
                     "the guest shut down (a request to power off, or a triple fault, after which "
                     "AMD's KVM resets the registers)");
        break;
    case KVM_EXIT_FAIL_ENTRY:
        error_failed(error, EIO, "the processor refused to enter the guest (reason 0x%llx)",
                     run->fail_entry.hardware_entry_failure_reason);
        break;
    case KVM_EXIT_INTERNAL_ERROR:
        error_failed(error, EIO, "KVM gave up with internal error %u%s", run->internal.suberror,
                     run->internal.suberror == KVM_INTERNAL_ERROR_EMULATION
                         ? ": it cannot emulate this instruction"
                         : "");
        break;
    case KVM_EXIT_MMIO:
        error_failed(error, EFAULT, "the guest %s 0x%llx, where there is no memory or device",
                     run->mmio.is_write ? "wrote to" : "read from", run->mmio.phys_addr);
        break;
    case KVM_EXIT_IO:
        error_failed(error, EFAULT, "the guest used port 0x%x in a way that no device answers",
                     run->io.port);
        break;
    default:
        error_failed(error, EIO, "KVM_RUN returned with the unexpected reason %u",
                     run->exit_reason);
    }
}

/* Adds the code at the PC to a fault that has its registers, and ends the message with both. */
static void dump(const struct vcpu *vcpu, struct guest_fault *fault, struct error *error)
{
    const struct registers *registers = &fault->registers;
    const unsigned char *code = memory_at(vcpu->vm, registers->pc, sizeof(fault->code));
    char *text = error->message;
    size_t size = sizeof(error->message), before = strlen(text);

    text_append(text, size, "; code");
    for (; code && fault->code_bytes < sizeof(fault->code); fault->code_bytes++)
        text_append(text, size, " %02x", fault->code[fault->code_bytes] = *code++);
    text_append(text, size, ";");
    for (size_t i = 0; i < registers->count; i++)
        text_append(text, size, " %s=%" PRIx64, registers->list[i].name, registers->list[i].value);
    fault->dump_length = strlen(text) - before;
}

void diagnose_stall(const struct vcpu *vcpu, struct error *error)
{
    struct guest_fault fault = {0};
    struct error ignored;

    if (!vcpu->shared || arch_read_registers(vcpu, &fault.registers, &ignored) < 0)
        return;
    dump(vcpu, &fault, error);
    vcpu->vm->fault = fault;
}

static void record_fault(struct vcpu *vcpu, struct guest_fault *fault)
{
    dump(vcpu, fault, &vcpu->error);
    pthread_mutex_lock(&vcpu->vm->lock);
    if (!vcpu->vm->faulted) {
        vcpu->vm->faulted = vcpu;
        vcpu->vm->fault = *fault;
    }
    pthread_mutex_unlock(&vcpu->vm->lock);
}

void diagnose_exit(struct vcpu *vcpu, int result)
{
    const struct kvm_run *run = vcpu->run;
    struct guest_fault fault = {.stored_to_nothing = result >= 0 &&
                                                     run->exit_reason == KVM_EXIT_MMIO &&
                                                     run->mmio.is_write};
    struct error *error = &vcpu->error, ignored;

    if (result < 0)
        error_errno(error, "KVM_RUN failed%s",
                    errno == EAGAIN ? " to start a thread (check ulimit -u and pids.max)" : "");
    else
        describe_exit(run, error);
    text_append(error->message, sizeof(error->message), "; ");
    diagnose_whereabouts(vcpu, error->message, sizeof(error->message));
    if (arch_read_registers(vcpu, &fault.registers, &ignored) == 0)
        record_fault(vcpu, &fault);
}

static void describe_assertion(struct vcpu *vcpu, const struct abi_failure *failure)
{
    char text[ASSERTION_TEXT_BYTES] = "";

    for (size_t i = 0; i + 1 < sizeof(text); i++) {
        const char *next = memory_at(vcpu->vm, failure->text + i, 1);

        if (!next || !*next)
            break;
        text[i] = *next;
        if (text[i] < ' ' || text[i] > '~')
            text[i] = '?';
    }
    error_failed(&vcpu->error, EIO, "an assertion failed on vCPU %u: %s (it saw 0x%" PRIx64 ")",
                 vcpu->index, text, failure->value);
}

static void describe_fault(struct vcpu *vcpu, const struct abi_failure *failure)
{
    char *text = vcpu->error.message;
    size_t size = sizeof(vcpu->error.message);
    struct guest_fault fault = {0};

    error_failed(&vcpu->error, EIO, "vCPU %u took ", vcpu->index);
    arch_describe_fault(failure, text, size);
    text_append(text, size, " at ");
    image_describe(&vcpu->vm->image, failure->pc, text, size);
    arch_saved_registers(failure, &fault.registers);
    record_fault(vcpu, &fault);
}

void diagnose_call(struct vcpu *vcpu)
{
    const struct abi_failure failure = vcpu->shared->failure;
    uint64_t call = vcpu->shared->call;

    if (call == CALL_ASSERTION)
        describe_assertion(vcpu, &failure);
    else if (call == CALL_FAULT)
        describe_fault(vcpu, &failure);
    else
        error_failed(&vcpu->error, EPROTO, "vCPU %u made the unknown call %" PRIu64, vcpu->index,
                     call);
}
