/* Starts the payload in its mode, and gives one in user mode a way into the kernel. */
#include "guest/runtime.h"

#define MIN_STACK_BYTES 0x3000
_Static_assert(sizeof(struct cpu) + MIN_STACK_BYTES <= ABI_USER_STACK_TOP, "the stacks do not fit");

static void run_payload(struct cpu *cpu)
{
    ((cpu_function *)boot->payload)(cpu);
    guest_assert(!"a payload never returns", 0);
}

void guest_start(struct cpu *cpu)
{
    call_monitor(cpu, CALL_READY);
    interrupts_enable();
    if (cpu->abi.user_mode) {
        cpu->in_user_mode = true;
        arch_enter_user(cpu, run_payload);
    }
    run_payload(cpu);
    __builtin_unreachable();
}

void privileged(struct cpu *cpu, cpu_function *function)
{
    if (!cpu->in_user_mode) {
        function(cpu);
        return;
    }
    cpu->in_user_mode = false;
    arch_call_kernel(cpu, function);
    cpu->in_user_mode = true;
}
