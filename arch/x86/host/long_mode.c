/*
 * Starts vCPUs directly in 64-bit mode. The monitor builds the descriptor tables, which spares
 * the guest real mode and keeps its start-up short where kernel-mode code is interpreted.
 */
#include "arch/x86/host/long_mode.h"

#include "arch/x86/host/linux_state.h"
#include "vmm/memory.h"

#define PTE_PRESENT (1ULL << 0)
#define PTE_WRITABLE (1ULL << 1)
#define PTE_USER (1ULL << 2)
#define PTE_WRITE_THROUGH (1ULL << 3)
#define PTE_CACHE_DISABLE (1ULL << 4)
#define PTE_ACCESSED (1ULL << 5)
#define PTE_DIRTY (1ULL << 6)
#define PTE_LARGE (1ULL << 7)
#define PTE_GLOBAL (1ULL << 8)

#define TYPE_DATA 0x3     /* read/write, accessed */
#define TYPE_CODE 0xb     /* execute/read, accessed */
#define TYPE_TSS_BUSY 0xb /* VMX refuses to enter with any other in TR */
#define TYPE_INTERRUPT_GATE 0xe
#define USER_RING 3
#define USER_PORTS 0x800
#define SELECTOR_TSS 0x28
#define SELECTOR_INDEX(selector) ((selector) >> 3)
#define GDT_BYTES ((SELECTOR_INDEX(SELECTOR_TSS) + 2) * sizeof(struct segment_descriptor))

struct segment_descriptor {
    uint64_t limit_low : 16, base_low : 24, type : 4, s : 1, dpl : 2, p : 1;
    uint64_t limit_high : 4, avl : 1, l : 1, db : 1, g : 1, base_high : 8;
};

struct gate_descriptor {
    uint64_t offset_low : 16, selector : 16, ist : 8, type : 5, dpl : 2, p : 1, offset_middle : 16;
    uint64_t offset_high;
};

struct task_segment {
    uint32_t reserved;
    uint64_t rsp0;
    uint8_t unused[90];
    uint16_t io_map_base;
    uint8_t io_map[USER_PORTS / 8 + 1];  /* all clear, so user mode may use these ports */
} __attribute__((packed, aligned(512))); /* so that none crosses a page */

/* Accessed and dirty are set beforehand, so that no timed access has to set them. */
uint64_t arch_page_entry(uint64_t address, unsigned level, enum mapping mapping)
{
    static const uint64_t bits[] = {
        [MAP_TABLE] = PTE_WRITABLE,
        [MAP_CODE] = PTE_GLOBAL,
        [MAP_DATA] = PTE_WRITABLE | PTE_DIRTY | PTE_GLOBAL,
        [MAP_ARENA] = PTE_WRITABLE | PTE_DIRTY,
        [MAP_DEVICE] =
            PTE_WRITABLE | PTE_DIRTY | PTE_GLOBAL | PTE_WRITE_THROUGH | PTE_CACHE_DISABLE,
    };

    return address | PTE_PRESENT | PTE_USER | PTE_ACCESSED | bits[mapping] |
           (mapping != MAP_TABLE && level > 0 ? PTE_LARGE : 0);
}

static struct kvm_segment flat_segment(uint16_t selector, uint8_t type)
{
    return (struct kvm_segment){
        .limit = UINT32_MAX,
        .selector = selector,
        .type = type,
        .present = 1,
        .dpl = selector & USER_RING,
        .db = type == TYPE_DATA,
        .s = 1,
        .l = type == TYPE_CODE,
        .g = 1,
    };
}

static void describe_segment(struct segment_descriptor *gdt, uint16_t selector, uint8_t type)
{
    gdt[SELECTOR_INDEX(selector)] = (struct segment_descriptor){
        .limit_low = 0xffff,
        .limit_high = 0xf,
        .type = type & 0xfU,
        .s = 1,
        .p = 1,
        .g = 1,
        .dpl = selector & USER_RING ? USER_RING : 0,
        .l = type == TYPE_CODE,
        .db = type == TYPE_DATA,
    };
}

int arch_payload_load(struct vm *vm, struct error *error)
{
    struct arch_vm *arch = vm->arch;
    size_t idt_bytes = ABI_X86_VECTORS * sizeof(struct gate_descriptor);

    TRY(memory_allocate(vm, idt_bytes + GDT_BYTES, &arch->idt, error));
    TRY(memory_allocate(vm, vm->boot->vcpus * sizeof(struct task_segment), &arch->task_segments,
                        error));
    arch->gdt = arch->idt + idt_bytes;

    struct segment_descriptor *gdt = memory_at(vm, arch->gdt, GDT_BYTES);
    describe_segment(gdt, ABI_X86_USER_CODE, TYPE_CODE);
    describe_segment(gdt, ABI_X86_USER_DATA, TYPE_DATA);

    struct gate_descriptor *idt = memory_at(vm, arch->idt, idt_bytes);
    uint64_t stub = image_symbol(&vm->image, "", "trap_stubs", "");
    for (unsigned vector = 0; vector < ABI_X86_VECTORS; vector++, stub += ABI_X86_STUB_BYTES)
        idt[vector] = (struct gate_descriptor){
            .offset_low = (uint16_t)stub,
            .offset_middle = (uint16_t)(stub >> 16),
            .selector = ABI_X86_KERNEL_CODE,
            .type = TYPE_INTERRUPT_GATE,
            .p = 1,
            .dpl = vector == ABI_X86_VECTOR_GATE ? USER_RING : 0,
        };
    return 0;
}

void x86_set_long_mode(const struct vm *vm, const struct long_mode *mode, struct kvm_sregs *sregs)
{
    struct segment_descriptor *gdt = memory_at(vm, mode->gdt, GDT_BYTES);

    describe_segment(gdt, mode->code_selector, TYPE_CODE);
    describe_segment(gdt, mode->data_selector, TYPE_DATA);
    sregs->gdt = (struct kvm_dtable){.base = mode->gdt, .limit = GDT_BYTES - 1};
    sregs->cs = flat_segment(mode->code_selector, TYPE_CODE);
    sregs->ss = flat_segment(mode->data_selector, TYPE_DATA);
    sregs->ds = sregs->es = sregs->fs = sregs->gs = sregs->ss;
    sregs->ldt = (struct kvm_segment){.unusable = 1};
    sregs->cr0 = CR0_PE | CR0_MP | CR0_ET | CR0_NE | CR0_WP | CR0_PG;
    sregs->cr3 = mode->page_table;
    sregs->cr4 = CR4_PAE | CR4_PGE;
    sregs->efer = EFER_LME | EFER_LMA;
}

int arch_payload_set_entry(struct vcpu *vcpu, struct error *error)
{
    const struct vm *vm = vcpu->vm;
    uint64_t area = ABI_CPUS_BASE + vcpu->index * ABI_CPU_BYTES;
    uint64_t tss_address = vm->arch->task_segments + vcpu->index * sizeof(struct task_segment);
    struct task_segment *tss = memory_at(vm, tss_address, sizeof(*tss));
    struct kvm_regs regs = {
        .rip = vm->image.header->e_entry,
        .rsp = area + ABI_KERNEL_STACK_TOP,
        .rdi = area,
        .rflags = RFLAGS_FIXED,
    };
    const struct long_mode mode = {vm->arch->gdt, vm->page_table, ABI_X86_KERNEL_CODE,
                                   ABI_X86_KERNEL_DATA};
    struct kvm_mp_state runnable = {KVM_MP_STATE_RUNNABLE};
    struct kvm_sregs sregs;

    tss->rsp0 = regs.rsp;
    tss->io_map_base = offsetof(struct task_segment, io_map);

    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_GET_SREGS, &sregs, error));
    x86_set_long_mode(vm, &mode, &sregs);
    sregs.ds = sregs.es = sregs.fs = sregs.gs = flat_segment(ABI_X86_USER_DATA, TYPE_DATA);
    sregs.tr = (struct kvm_segment){.base = tss_address,
                                    .limit = offsetof(struct task_segment, io_map) +
                                             sizeof(tss->io_map) - 1,
                                    .selector = SELECTOR_TSS,
                                    .type = TYPE_TSS_BUSY,
                                    .present = 1};
    sregs.idt = (struct kvm_dtable){.base = vm->arch->idt,
                                    .limit = ABI_X86_VECTORS * sizeof(struct gate_descriptor) - 1};
    if (vm->config.arch_features & X86_FEATURE_LINUX_STATE)
        TRY(x86_set_linux_state(vcpu, &sregs, error));
    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_SREGS, &sregs, error));
    TRY(kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_REGS, &regs, error));
    if (vcpu->index == 0 || vm->config.irqchip == IRQCHIP_NONE)
        return 0;
    /* The others would wait for INIT and SIPI, which would put them back in real mode. */
    return kvm_ioctl(vm->kvm, vcpu->fd, KVM_SET_MP_STATE, &runnable, error);
}
