/* What arm64 adds to every probe: the GIC's version and way with SGIs, and the reach of a TLBI. */
#include <string.h>
#include <unistd.h>

#include "arch/arm64/host/arm64.h"
#include "bench/measure/arch.h"
#include "bench/measure/run.h"

#define APPLE_CPU "implementer 0x61"

enum gic_choice {
    CHOICE_AUTO,
    CHOICE_V2,
    CHOICE_V3
};

static const struct parameter gic = {"gic", "the interrupt controller; auto is the host's own",
                                     CHOICES("auto", "v2", "v3"), .fallback = "auto"};
static const struct parameter sgi = {"sgi", "who delivers an SGI: KVM, or directly a GICv4.1",
                                     CHOICES("injected", "direct"), .fallback = "injected"};

const struct parameter *const arch_common_parameters[] = {&gic, &sgi, NULL};

const struct parameter arch_tlb_parameter = {"scope",
                                             "broadcast is the inner-shareable form of the TLBI",
                                             CHOICES("local", "broadcast"), .fallback = "local"};

static bool has_virtual_timer(const struct job *job)
{
    return kvm_capability(&job->host->kvm, KVM_CAP_IRQCHIP);
}

const struct need arch_need_timer = {"a GIC to deliver the virtual timer's interrupt",
                                     has_virtual_timer};

/* Only a VM's own GICD_TYPER2 tells, so this makes one. */
static bool has_direct_sgis(const struct job *job)
{
    const struct vm_config config = {.topology = topology_flat(1),
                                     .halt_poll_ns = -1,
                                     .arch_features = ARM64_FEATURE_DIRECT_SGI};
    struct error absent;
    struct vm *vm = NULL;
    bool has = vm_create(&job->host->kvm, &config, &(struct vm_hooks){0}, &vm, &absent) == 0;

    vm_destroy(has ? vm : NULL);
    return has;
}

int arch_configure_job(struct job *job, struct error *error)
{
    uint64_t wanted = job_value(job, &gic);

    if (wanted == CHOICE_V2)
        job->vm.arch_features |= ARM64_FEATURE_GICV2;
    if (job->probe->guest && job->guest->has_vm && wanted != CHOICE_V2 && has_direct_sgis(job))
        job_override(job, &sgi, SGI_DIRECT,
                     "Linux turns direct SGIs on wherever it is offered them");
    if (job_value(job, &sgi) == SGI_DIRECT)
        job->vm.arch_features |= ARM64_FEATURE_DIRECT_SGI;

    bool v3 = vgic_version(&job->host->kvm, &job->vm) == GIC_V3;
    if (wanted == CHOICE_V3 && !v3)
        return error_unsupported(error, "this host has only a GICv2; try gic=auto");
    job_settle(job, &gic, v3 ? CHOICE_V3 : CHOICE_V2);
    return vgic_check(&job->host->kvm, &job->vm, error);
}

/*
 * KVM traps the CPU interface of Apple's GIC, and that of a GICv2 whose 8 KiB of registers are not
 * whole host pages.
 */
struct acceleration arch_acceleration(const struct job *job)
{
    bool gicv2 = job_value(job, &gic) == CHOICE_V2;
    char cpu[128];

    arch_cpu_name(cpu, sizeof(cpu));
    return (struct acceleration){
        .posts_interrupts = job_value(job, &sgi) == SGI_DIRECT,
        .broadcasts_flushes = true, /* HCR_EL2.FB */
        .hides_eoi_exits = strstr(cpu, APPLE_CPU) || (gicv2 && getpagesize() > (int)ABI_PAGE_BYTES),
    };
}
