#include "bench/teach/ioctls.h"

#include <inttypes.h>
#include <string.h>

#include "bench/teach/arch.h"
#include "bench/teach/prose.h"
#include "vmm/text.h"

#define REASON_MARGIN "        # "

static _Thread_local bool muted;

static const char *capability_name(uint64_t number)
{
#define ENTRY(name) {name, #name},
    static const struct {
        uint64_t number;
        const char *name;
    } names[] = {
#include "capabilities.def"
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].number == number)
            return names[i].name;
    return "a capability newer than this build's headers";
}

static void decode_capability(const void *argument, char *text, size_t size)
{
    text_append(text, size, "%s", capability_name((uintptr_t)argument));
}

static void decode_enabling(const void *argument, char *text, size_t size)
{
    const struct kvm_enable_cap *request = argument;

    text_append(text, size, "%s %llu", capability_name(request->cap), request->args[0]);
}

static void decode_id(const void *argument, char *text, size_t size)
{
    text_append(text, size, "id=%" PRIuPTR, (uintptr_t)argument);
}

static void decode_slot(const void *argument, char *text, size_t size)
{
    const struct kvm_userspace_memory_region *slot = argument;

    text_append(text, size, "slot=%u guest=0x%llx size=%lluK host=0x%llx", slot->slot,
                slot->guest_phys_addr, slot->memory_size / KIB, slot->userspace_addr);
}

static void decode_state(const void *argument, char *text, size_t size)
{
    uint32_t state = ((const struct kvm_mp_state *)argument)->mp_state;

    text_append(text, size, "%s", state == KVM_MP_STATE_RUNNABLE ? "runnable" : "not runnable");
}

static void decode_attribute(const void *argument, char *text, size_t size)
{
    const struct kvm_device_attr *attribute = argument;

    text_append(text, size, "group=%u attr=%llu", attribute->group, attribute->attr);
}

static void decode_debugging(const void *argument, char *text, size_t size)
{
    uint32_t control = ((const struct kvm_guest_debug *)argument)->control;

    text_append(text, size, "control=0x%x%s", control,
                control & KVM_GUESTDBG_SINGLESTEP ? " (single-step)" : "");
}

static void decode_irqfd(const void *argument, char *text, size_t size)
{
    const struct kvm_irqfd *request = argument;

    text_append(text, size, "fd=%u gsi=%u flags=0x%x", request->fd, request->gsi, request->flags);
}

static void decode_ioeventfd(const void *argument, char *text, size_t size)
{
    const struct kvm_ioeventfd *request = argument;

    text_append(text, size, "fd=%d address=0x%llx flags=0x%x", request->fd, request->addr,
                request->flags);
}

static void decode_routes(const void *argument, char *text, size_t size)
{
    text_append(text, size, "routes=%u", ((const struct kvm_irq_routing *)argument)->nr);
}

static const struct ioctl_note shared_notes[] = {
    {KVM_GET_API_VERSION, "Is this KVM at all? The answer has been 12 since the interface froze."},
    {KVM_CHECK_EXTENSION,
     "Features are asked for one by one, never guessed from the kernel's version. 0 means no.",
     decode_capability},
    {KVM_GET_VCPU_MMAP_SIZE,
     "How much to map of each vCPU's descriptor: struct kvm_run, where KVM describes an exit."},
    {KVM_CREATE_VM,
     "An empty machine, with no memory and no processor. The result is its descriptor."},
    {KVM_SET_USER_MEMORY_REGION,
     "Guest memory is ordinary memory of this process. KVM maps each page when the guest first "
     "touches it.",
     decode_slot},
    {KVM_ENABLE_CAP, "Changes how KVM treats this VM.", decode_enabling},
    {KVM_CREATE_VCPU,
     "A processor. The result is its descriptor; a thread of ours will call KVM_RUN on it.",
     decode_id},
    {KVM_SET_MP_STATE, "Lets this vCPU start at once, without waiting for another to start it.",
     decode_state},
    {KVM_GET_MP_STATE, "Whether the vCPU is halted.", decode_state},
    {KVM_GET_STATS_FD,
     "A descriptor for KVM's own counters: the evidence for the path that was taken."},
    {KVM_GET_DEVICE_ATTR,
     "Reads a property that has no ioctl of its own: on x86 the counter's offset from the host's, "
     "on arm64 a register of the GIC.",
     decode_attribute},
    {KVM_SET_GUEST_DEBUG, "Makes KVM_RUN return after each instruction.", decode_debugging},
    {KVM_SET_GSI_ROUTING, "Says which interrupt, on which vCPU, a line number stands for.",
     decode_routes},
    {KVM_IRQFD, "Ties an eventfd to an interrupt, or unties it: a write raises it with no ioctl.",
     decode_irqfd},
    {KVM_IOEVENTFD,
     "Ties a guest address to an eventfd, or unties it: a store there signals it, and KVM_RUN does "
     "not return.",
     decode_ioeventfd},
    {0},
};

static const struct ioctl_note *find_note(unsigned long request)
{
    const struct ioctl_note *const lists[] = {arch_ioctl_notes, shared_notes};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct ioctl_note *note = lists[i]; note->why; note++)
            if (note->request == request)
                return note;
    return NULL;
}

static const char *reason_for(const struct kvm_call *call, const struct ioctl_note *note)
{
    if (call->request != KVM_ENABLE_CAP)
        return note ? note->why : NULL;
    switch (((const struct kvm_enable_cap *)call->argument)->cap) {
    case KVM_CAP_SPLIT_IRQCHIP:
        return "Puts each vCPU's local APIC in the kernel, so that HLT, timers and IPIs never "
               "reach the monitor.";
    case KVM_CAP_HALT_POLL:
        return "How many nanoseconds KVM may poll before a halted vCPU's thread sleeps.";
    case KVM_CAP_X86_DISABLE_EXITS:
        return "Lets the guest run these instructions without an exit.";
    case KVM_CAP_X86_USER_SPACE_MSR:
        return "Makes an access to a filtered MSR return from KVM_RUN, instead of faulting.";
    case KVM_CAP_X2APIC_API:
        return "Allows APIC IDs above 254.";
    default:
        return note->why;
    }
}

static void give_reason_once(struct ioctl_list *list, const char *reason)
{
    for (size_t i = 0; reason && i < MAX_REASONS && list->given[i] != reason; i++) {
        if (list->given[i])
            continue;
        list->given[i] = reason;
        prose_print(list->out, REASON_MARGIN, REASON_MARGIN, reason);
        return;
    }
}

static void print_call(struct ioctl_list *list, const struct kvm_call *call)
{
    const struct ioctl_note *note = find_note(call->request);
    char argument[256] = "";

    if (!list->listed++)
        fputs("Set-up: each ioctl, with the reason for it when it first comes\n", list->out);
    if (note && note->decode && call->result >= 0)
        note->decode((const void *)call->argument, argument, sizeof(argument));
    else
        text_append(argument, sizeof(argument), "%#" PRIxPTR, call->argument);
    fprintf(list->out, "  ioctl(%d, %s, %s) = ", call->fd, call->name, argument);
    if (call->result < 0)
        fprintf(list->out, "-1 (%s)\n", strerror(-call->result));
    else
        fprintf(list->out, "%d\n", call->result);
    give_reason_once(list, reason_for(call, note));
}

static void on_call(void *context, const struct kvm_call *call)
{
    struct ioctl_list *list = context;

    flockfile(list->out);
    if (muted)
        list->unlisted++;
    else
        print_call(list, call);
    funlockfile(list->out);
}

struct kvm_observer ioctl_list_observer(struct ioctl_list *list)
{
    return (struct kvm_observer){on_call, list};
}

void ioctl_list_mute(bool on)
{
    muted = on;
}
