/* Calls to the monitor, and the failures that end in one. */
#include "guest/runtime.h"

void call_monitor(struct cpu *cpu, enum abi_call call)
{
    cpu->abi.call = call;
    cpu->abi.called_at = counter_read();
    ring_doorbell();
    cpu->abi.resumed_at = counter_read();
}

void guest_fault(struct cpu *cpu)
{
    for (;;)
        call_monitor(cpu, CALL_FAULT);
}

void assertion_failed(const char *text, uint64_t value)
{
    struct cpu *cpu = this_cpu();

    cpu->abi.failure.text = (uint64_t)text;
    cpu->abi.failure.value = value;
    for (;;)
        call_monitor(cpu, CALL_ASSERTION);
}
