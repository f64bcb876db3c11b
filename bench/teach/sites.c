#include "bench/teach/sites.h"

#include "bench/teach/ioctls.h"
#include "vmm/arch.h"
#include "vmm/memory.h"
#include "vmm/text.h"

void code_follow(struct code *code, const struct vm *vm)
{
    code->bytes = vm ? memory_at(vm, code->base, code->size)
                     : code->image.file + code->image.segments[0].p_offset;
}

struct site site_of_return(const struct vcpu *vcpu, const struct code *code)
{
    enum exit_type type = vcpu->last_exit.type;
    struct site site = {0, CAUSE_ELSEWHERE};
    struct error ignored;
    bool halted;

    ioctl_list_mute(true);
    int status = arch_vcpu_whereabouts(vcpu, &site.pc, &halted, &ignored);
    ioctl_list_mute(false);
    if (status == 0 && type != EXIT_SIGNAL)
        site.cause = arch_cause_of_return(vcpu, code, site.pc);
    return site;
}

void site_describe(struct site site, const struct code *code, char *text, size_t size)
{
    struct instruction instruction =
        site.cause == CAUSE_BEFORE_PC ? code_before(code, site.pc) : code_at(code, site.pc);

    if (!site.pc)
        return;
    text_append(text, size, "%s", site.cause == CAUSE_ELSEWHERE ? "while at " : "");
    image_describe(&code->image, instruction.address, text, size);
    if (site.cause == CAUSE_ELSEWHERE || !instruction.size)
        return;
    text_append(text, size, ": ");
    code_describe(code, &instruction, text, size);
    if (site.cause == CAUSE_BEFORE_PC)
        text_append(text, size, " (the saved PC is past it)");
}

const char *return_name(enum exit_type type)
{
    return type == EXIT_CALL ? "doorbell" : exit_type_name(type);
}
