#include "arch/x86/host/msr.h"

/* KVM answers with the number of MSRs that it accepted, so a refusal is zero and no errno. */
static int access_msr(const struct kvm *kvm, int fd, bool write, uint32_t index, uint64_t *value,
                      struct error *error)
{
    union {
        struct kvm_msrs list; /* it ends in a flexible array */
        char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
    } buffer = {.room = {0}};

    buffer.list.nmsrs = 1;
    buffer.list.entries[0] = (struct kvm_msr_entry){.index = index, .data = write ? *value : 0};

    int accepted = write ? kvm_ioctl(kvm, fd, KVM_SET_MSRS, &buffer, error)
                         : kvm_ioctl(kvm, fd, KVM_GET_MSRS, &buffer, error);
    TRY(accepted);
    if (!accepted)
        return error_unsupported(error, "needs MSR %#x, which this KVM refuses", index);
    *value = buffer.list.entries[0].data;
    return 0;
}

int x86_get_msr(const struct kvm *kvm, int fd, uint32_t index, uint64_t *value, struct error *error)
{
    return access_msr(kvm, fd, false, index, value, error);
}

int x86_set_msr(const struct vcpu *vcpu, uint32_t index, uint64_t value, struct error *error)
{
    return access_msr(vcpu->vm->kvm, vcpu->fd, true, index, &value, error);
}
