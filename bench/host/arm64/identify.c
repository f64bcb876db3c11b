/* arm64 hides its virtualisation features from user space, so these are read off side effects. */
#include "bench/host/identify.h"

#include <linux/kvm.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arm64/host/arm64.h"
#include "bench/host/arm64/cores.h"
#include "bench/host/cpus.h"
#include "vmm/text.h"

#define CPU_ROOT "/sys/devices/system/cpu"
#define NAMED_CPUS 64 /* hosts that mix cores are smaller, and each CPU costs a read of sysfs */

#define MIDR_IMPLEMENTER(midr) ((midr) >> 24 & 0xff)
#define MIDR_VARIANT(midr) ((midr) >> 20 & 0xf)
#define MIDR_PART(midr) ((midr) >> 4 & 0xfff)
#define MIDR_REVISION(midr) ((midr)&0xf)
#define IMPLEMENTER_SOFTWARE 0x00
#define IMPLEMENTER_ARM 0x41
#define IMPLEMENTER_APPLE 0x61
#define PART_QEMU 'Q'

/* The timers' interrupt IDs, as the Base System Architecture assigns them. */
#define INTID_EL2_PHYSICAL_TIMER 26
#define INTID_EL2_VIRTUAL_TIMER 28
#define INTID_EL1_PHYSICAL_TIMER 30
#define EARLY_IRQS 32 /* Linux numbers its timer right after the IPIs */

/* 0 if sysfs does not say, as for a CPU that is offline. */
static uint32_t read_midr(const char *root, unsigned cpu)
{
    char text[32];
    if (!text_read_file(text, sizeof(text), "%s/cpu%u/regs/identification/midr_el1", root, cpu))
        return 0;
    return (uint32_t)strtoul(text, NULL, 16);
}

/* With VHE the kernel runs at EL2 and ticks by an EL2 timer; without, by EL1's physical timer. */
static const char *find_backend(void)
{
    char text[32];
    for (int irq = 1; irq <= EARLY_IRQS; irq++) {
        if (!text_read_file(text, sizeof(text), "/sys/kernel/irq/%d/actions", irq) ||
            strcmp(text, "arch_timer") != 0 ||
            !text_read_file(text, sizeof(text), "/sys/kernel/irq/%d/hwirq", irq))
            continue;
        long intid = strtol(text, NULL, 10);
        if (intid == INTID_EL2_PHYSICAL_TIMER || intid == INTID_EL2_VIRTUAL_TIMER)
            return "vhe";
        return intid == INTID_EL1_PHYSICAL_TIMER ? "nvhe" : "unknown";
    }
    return "unknown";
}

/* No register says so; the firmware's name for the machine is the best evidence. */
static bool is_virtual_machine(void)
{
    char text[128];
    if (text_read_file(text, sizeof(text), "/sys/firmware/devicetree/base/compatible"))
        return strstr(text, "dummy-virt") || strstr(text, "xenvm");
    return text_read_file(text, sizeof(text), "/sys/class/dmi/id/product_name") &&
           strcasestr(text, "virtual");
}

struct host_kind arch_identify(void)
{
    uint32_t midr = read_midr(CPU_ROOT, (unsigned)sched_getcpu());
    bool nested = is_virtual_machine();

    return (struct host_kind){
        .arch = "arm64",
        /* Apple's cores have only VHE, and an interrupt controller with other numbers. */
        .backend = MIDR_IMPLEMENTER(midr) == IMPLEMENTER_APPLE && !nested ? "vhe" : find_backend(),
        .nested = nested,
        .emulated = MIDR_IMPLEMENTER(midr) == IMPLEMENTER_SOFTWARE && MIDR_PART(midr) == PART_QEMU,
    };
}

static const char *core_name(uint32_t midr)
{
    static const struct {
        uint32_t part;
        const char *name;
    } cores[] = {
        {0xd03, "Cortex-A53"},  {0xd05, "Cortex-A55"},  {0xd07, "Cortex-A57"},
        {0xd08, "Cortex-A72"},  {0xd0b, "Cortex-A76"},  {0xd0c, "Neoverse N1"},
        {0xd40, "Neoverse V1"}, {0xd49, "Neoverse N2"}, {0xd4f, "Neoverse V2"},
        {0xd84, "Neoverse V3"}, {0xd8e, "Neoverse N3"},
    };
    for (size_t i = 0; i < COUNT_OF(cores); i++)
        if (MIDR_IMPLEMENTER(midr) == IMPLEMENTER_ARM && MIDR_PART(midr) == cores[i].part)
            return cores[i].name;
    return "arm64";
}

/* Appends the CPUs from `first` on that are of its kind, as ranges, and strikes them out. */
static void take_kind(uint32_t *midrs, unsigned first, char *name, size_t size)
{
    uint16_t cpus[NAMED_CPUS];
    struct cpu_list list = {0, cpus};
    uint32_t kind = midrs[first];

    for (unsigned cpu = first; cpu < NAMED_CPUS; cpu++) {
        if (midrs[cpu] == kind) {
            midrs[cpu] = 0;
            cpus[list.count++] = (uint16_t)cpu;
        }
    }
    text_append(name, size, " on CPU ");
    cpu_list_append(name, size, &list);
}

void arm64_name_cpus(const char *root, char *name, size_t size)
{
    uint32_t midrs[NAMED_CPUS], any = 0;
    bool mixed = false;

    for (unsigned cpu = 0; cpu < NAMED_CPUS; cpu++) {
        if (!(midrs[cpu] = read_midr(root, cpu)))
            continue;
        mixed |= any && midrs[cpu] != any;
        any = midrs[cpu];
    }
    snprintf(name, size, "%s", any ? "" : "unknown");
    for (unsigned cpu = 0; cpu < NAMED_CPUS; cpu++) {
        uint32_t midr = midrs[cpu];

        if (!midr)
            continue;
        text_append(name, size, "%s%s (implementer 0x%02x, part 0x%03x, r%up%u)", *name ? "; " : "",
                    core_name(midr), MIDR_IMPLEMENTER(midr), MIDR_PART(midr), MIDR_VARIANT(midr),
                    MIDR_REVISION(midr));
        if (!mixed)
            return;
        take_kind(midrs, cpu, name, size);
    }
}

void arch_cpu_name(char *name, size_t size)
{
    arm64_name_cpus(CPU_ROOT, name, size);
}

bool arch_counter_is_invariant(void)
{
    return true; /* the architecture requires it */
}

const struct optional_capability arch_capabilities[] = {
    OPTIONAL_CAPABILITY(KVM_CAP_IRQCHIP, "interrupts"),
    {0},
};

void arch_request_guest_state(void)
{
}
