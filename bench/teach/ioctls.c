#include "bench/teach/ioctls.h"

#include <inttypes.h>
#include <string.h>

#include "bench/teach/arch.h"
#include "bench/util/text.h"

#define REASON_MARGIN "        # "

static const struct named reasons[] = {
    {KVM_GET_API_VERSION, "Is this KVM at all? The answer has been 12 since the interface froze."},
    {KVM_CHECK_EXTENSION,
     "Features are asked for one by one, never guessed from the kernel's version. 0 means no."},
    {KVM_GET_VCPU_MMAP_SIZE,
     "How much to map of each vCPU's descriptor: struct kvm_run, where KVM describes an exit."},
    {KVM_CREATE_VM,
     "An empty machine, with no memory and no processor. The result is its descriptor."},
    {KVM_SET_USER_MEMORY_REGION,
     "Guest memory is ordinary memory of this process. KVM maps each page when the guest first "
     "touches it."},
    {KVM_ENABLE_CAP, "Changes how KVM treats this VM."},
    {KVM_CREATE_VCPU,
     "A processor. The result is its descriptor; a thread of ours will call KVM_RUN on it."},
    {KVM_SET_MP_STATE, "Lets this vCPU start at once, without waiting for another to start it."},
    {KVM_GET_MP_STATE, "Whether the vCPU is halted."},
    {KVM_GET_STATS_FD,
     "A descriptor for KVM's own counters: the evidence for the path that was taken."},
    {KVM_GET_DEVICE_ATTR,
     "Reads a property that has no ioctl of its own: on x86 the counter's offset from the host's, "
     "on arm64 a register of the GIC."},
    {KVM_SET_GUEST_DEBUG, "Makes KVM_RUN return after each instruction."},
    {KVM_GET_DIRTY_LOG, "Copies out a bit for each page that the guest has written."},
    {KVM_CLEAR_DIRTY_LOG, "Clears those bits, and has KVM notice the next write to their pages."},
    {KVM_SET_GSI_ROUTING, "Says which interrupt, on which vCPU, a line number stands for."},
    {KVM_IRQFD, "Ties an eventfd to an interrupt, or unties it: a write raises it with no ioctl."},
    {KVM_IOEVENTFD,
     "Ties a guest address to an eventfd, or unties it: a store there signals it, and KVM_RUN does "
     "not return."},
    {0},
};

static const struct named reasons_to_enable[] = {
    {KVM_CAP_SPLIT_IRQCHIP, "Puts each vCPU's local APIC in the kernel, so that HLT, timers and "
                            "IPIs never reach the monitor."},
    {KVM_CAP_HALT_POLL, "How many nanoseconds KVM may poll before a halted vCPU's thread sleeps."},
    {KVM_CAP_X86_DISABLE_EXITS, "Lets the guest run these instructions without an exit."},
    {KVM_CAP_X86_USER_SPACE_MSR,
     "Makes an access to a filtered MSR return from KVM_RUN, instead of faulting."},
    {KVM_CAP_X2APIC_API, "Allows APIC IDs above 254."},
    {0},
};

static const char *capability_name(uint64_t number)
{
    /* Pointers to the names would be relocated at the start of every command. */
    static const struct {
        uint32_t number;
        char name[60];
    } capabilities[] = {
#define ENTRY(name) {name, #name},
#include "capabilities.def"
    };

    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        if (capabilities[i].number == number)
            return capabilities[i].name;
    return "a capability newer than this build's headers";
}

static struct phrase argument_of(const struct kvm_call *call)
{
    const void *argument = (const void *)call->argument;
    const struct kvm_enable_cap *enable = argument;
    const struct kvm_userspace_memory_region *slot = argument;
    const struct kvm_device_attr *attribute = argument;
    const struct kvm_irqfd *irqfd = argument;
    const struct kvm_ioeventfd *ioeventfd = argument;
    const uint32_t *first_field = argument;

    switch (call->request) {
    case KVM_CHECK_EXTENSION:
        return phrase_of("%s", capability_name(call->argument));
    case KVM_ENABLE_CAP:
        return phrase_of("%s %llu", capability_name(enable->cap), enable->args[0]);
    case KVM_CREATE_VCPU:
        return phrase_of("id=%" PRIuPTR, call->argument);
    case KVM_SET_USER_MEMORY_REGION:
        return phrase_of("slot=%u guest=0x%llx size=%lluK host=0x%llx", slot->slot,
                         slot->guest_phys_addr, slot->memory_size / KIB, slot->userspace_addr);
    case KVM_GET_MP_STATE:
    case KVM_SET_MP_STATE:
        return phrase_of("%srunnable", *first_field == KVM_MP_STATE_RUNNABLE ? "" : "not ");
    case KVM_GET_DEVICE_ATTR:
        return phrase_of("group=%u attr=%llu", attribute->group, attribute->attr);
    case KVM_SET_GUEST_DEBUG:
        return phrase_of("control=0x%x%s", *first_field,
                         *first_field & KVM_GUESTDBG_SINGLESTEP ? " (single-step)" : "");
    case KVM_SET_GSI_ROUTING:
        return phrase_of("routes=%u", *first_field);
    case KVM_IRQFD:
        return phrase_of("fd=%u gsi=%u flags=0x%x", irqfd->fd, irqfd->gsi, irqfd->flags);
    case KVM_IOEVENTFD:
        return phrase_of("fd=%d address=0x%llx flags=0x%x", ioeventfd->fd, ioeventfd->addr,
                         ioeventfd->flags);
    default:
        return arch_ioctl_argument(call);
    }
}

static void give_reason_once(struct ioctl_list *list, const struct kvm_call *call)
{
    const struct kvm_enable_cap *enable = (const void *)call->argument;
    const char *reason = call->request == KVM_ENABLE_CAP
                             ? text_for(reasons_to_enable, enable->cap)
                             : text_for(arch_ioctl_reasons, call->request);
    size_t i = 0;

    if (!reason)
        reason = text_for(reasons, call->request);
    while (i < COUNT_OF(list->given) && list->given[i] && list->given[i] != reason)
        i++;
    if (reason && i < COUNT_OF(list->given) && !list->given[i])
        text_wrap(list->out, SYNTAX_TEXT, REASON_MARGIN, REASON_MARGIN, list->given[i] = reason);
}

static void print_call(struct ioctl_list *list, const struct kvm_call *call)
{
    if (!list->listed++)
        fputs("Set-up: each ioctl with its time, and the reason for it when it first comes\n",
              list->out);
    fprintf(list->out, "  ioctl(%d, %s, ", call->fd, call->name);
    if (call->result < 0)
        fprintf(list->out, "%#" PRIxPTR ") = -1 (%s)", call->argument, strerror(-call->result));
    else
        fprintf(list->out, "%s) = %d", argument_of(call).text, call->result);
    fprintf(list->out, " <%.1f us>\n", (double)(call->ended_ns - call->began_ns) / NS_PER_US);
    give_reason_once(list, call);
}

void ioctl_list_add(void *context, const struct kvm_call *call)
{
    struct ioctl_list *list = context;

    flockfile(list->out);
    if (list->looking)
        list->unlisted++;
    else
        print_call(list, call);
    funlockfile(list->out);
}

void ioctl_list_begin_look(struct ioctl_list *list)
{
    flockfile(list->out);
    list->looking = true;
}

void ioctl_list_end_look(struct ioctl_list *list)
{
    list->looking = false;
    funlockfile(list->out);
}

const char *return_name(enum exit_type type)
{
    static const char *const names[EXIT_TYPES] = {
        [EXIT_PIO] = "pio (KVM_EXIT_IO)",
        [EXIT_MMIO] = "mmio (KVM_EXIT_MMIO)",
        [EXIT_HLT] = "hlt (KVM_EXIT_HLT)",
        [EXIT_MSR] = "msr (KVM_EXIT_X86_RDMSR or KVM_EXIT_X86_WRMSR)",
        [EXIT_DEBUG] = "debug (KVM_EXIT_DEBUG)",
        [EXIT_CALL] = arch_doorbell_name,
        [EXIT_SIGNAL] = "signal (KVM_EXIT_INTR)",
    };

    return names[type] ?: exit_type_name(type);
}
