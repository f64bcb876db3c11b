/* CPUID exits to the hypervisor when the host is a VM, so each leaf is read only if needed. */
#include "bench/host/identify.h"

#include <cpuid.h>
#include <linux/kvm.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/x86/topology/leaves.h"

#define BRAND_LEAVES 3
#define REQUEST_GUEST_XSTATE 0x1025 /* ARCH_REQ_XCOMP_GUEST_PERM, since Linux 5.17 */
#define XSTATE_TILE_DATA 18

struct leaf {
    uint32_t eax, ebx, ecx, edx;
};

static struct leaf read_leaf(uint32_t number)
{
    struct leaf leaf;
    __cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static bool is_qemu_tcg(void)
{
    struct leaf leaf = read_leaf(LEAF_HYPERVISOR);
    uint32_t signature[] = {leaf.ebx, leaf.ecx, leaf.edx};
    return memcmp(signature, "TCGTCGTCGTCG", sizeof(signature)) == 0;
}

struct host_kind arch_identify(void)
{
    uint32_t features = read_leaf(LEAF_FEATURES).ecx;
    struct host_kind kind = {.arch = "x86_64", .backend = "unknown"};
    kind.nested = features & FEATURES_ECX_HYPERVISOR;
    kind.emulated = kind.nested && is_qemu_tcg();

    /* A built-in module is listed even if it could not start, so the processor must agree. */
    if ((features & FEATURES_ECX_VMX) && access("/sys/module/kvm_intel", F_OK) == 0) {
        kind.backend = "vmx";
        kind.module = "kvm_intel";
    } else if (access("/sys/module/kvm_amd", F_OK) == 0 &&
               (read_leaf(LEAF_EXTENDED_FEATURES).ecx & EXTENDED_ECX_SVM)) {
        kind.backend = "svm";
        kind.module = "kvm_amd";
        kind.intercepts_cr4 = true;
    } else if (access("/sys/module/kvm_pvm", F_OK) == 0) {
        /* PVM uses no hardware virtualisation: ring 3 runs natively, and ring 0 is interpreted. */
        kind.backend = "pvm";
        kind.module = "kvm_pvm";
        kind.interprets_kernel_mode = true;
    }
    return kind;
}

void arch_cpu_name(char *name, size_t size)
{
    struct leaf brand[BRAND_LEAVES + 1] = {0}; /* the last ends the string */
    for (uint32_t i = 0; i < BRAND_LEAVES; i++)
        brand[i] = read_leaf(LEAF_BRAND + i);
    const char *text = (const char *)brand;
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;

    /* Clouds hide the model from the brand string; the signature still tells it. */
    uint32_t signature = read_leaf(LEAF_FEATURES).eax;
    uint32_t stepping = signature & 0xf;
    uint32_t model = (signature >> 4 & 0xf) | (signature >> 16 & 0xf) << 4;
    uint32_t family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    snprintf(name, size, "%.*s (family %u, model %u, stepping %u)", (int)length, text, family,
             model, stepping);
}

bool arch_counter_is_invariant(void)
{
    struct leaf leaf;
    return __get_cpuid(LEAF_POWER, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx) &&
           (leaf.edx & POWER_EDX_INVARIANT_TSC);
}

const struct optional_capability arch_capabilities[] = {
    OPTIONAL_CAPABILITY(KVM_CAP_SPLIT_IRQCHIP, "interrupts"),
    OPTIONAL_CAPABILITY(KVM_CAP_TSC_DEADLINE_TIMER, "timers"),
    OPTIONAL_CAPABILITY(KVM_CAP_X2APIC_API, "APIC IDs above 254"),
    OPTIONAL_CAPABILITY(KVM_CAP_X86_USER_SPACE_MSR, "MSR exits to the monitor"),
    OPTIONAL_CAPABILITY(KVM_CAP_X86_MSR_FILTER, "MSR exits to the monitor"),
    OPTIONAL_CAPABILITY(KVM_CAP_X86_DISABLE_EXITS, "--disable-exits"),
    {0},
};

/* It fails on a host without AMX, where there is nothing to ask for. */
void arch_request_guest_state(void)
{
    syscall(SYS_arch_prctl, REQUEST_GUEST_XSTATE, XSTATE_TILE_DATA);
}
