/* A vCPU's life: start, report, run the payload, and hand samples and failures to the monitor. */
#include "guest/runtime.h"

#define MIN_STACK_BYTES 0x3000
_Static_assert(sizeof(struct cpu) + MIN_STACK_BYTES <= ABI_USER_STACK_TOP, "no room for stacks");

static void call_monitor(struct cpu *cpu, enum abi_call call)
{
    cpu->abi.call = call;
    cpu->abi.called_at = counter_read();
    ring_doorbell();
    cpu->abi.resumed_at = counter_read();
}

static void run_payload(struct cpu *cpu)
{
    ((cpu_function *)boot->payload)(cpu);
    guest_assert(!"a payload never returns", 0);
}

void guest_start(struct cpu *cpu)
{
    arch_start(cpu);
    call_monitor(cpu, CALL_READY);
    interrupts_enable();
    if (cpu->abi.user_mode) {
        cpu->in_user_mode = true;
        arch_enter_user(cpu, run_payload);
    }
    run_payload(cpu);
    __builtin_unreachable();
}

/* Takes the page faults of the sample buffer now, so that no timed batch counts them. */
static void touch_samples(struct cpu *cpu)
{
    for (size_t i = 0; i < ABI_BATCH_SAMPLES; i += ABI_PAGE_BYTES / sizeof(struct abi_sample))
        cpu->abi.samples[i].start = 0;
}

bool sampling(struct cpu *cpu)
{
    bool first = !cpu->batch_end;

    if (first)
        touch_samples(cpu);
    if (first || cpu->abi.count >= cpu->abi.batch_samples || counter_read() >= cpu->batch_end) {
        call_monitor(cpu, CALL_BATCH_DONE);
        cpu->batch_end = cpu->abi.resumed_at + cpu->abi.batch_ticks;
    }
    return true;
}

void guest_interrupt(uint32_t token)
{
    uint64_t now = timed_end();
    struct cpu *cpu = this_cpu();

    if (cpu->on_interrupt)
        cpu->on_interrupt(cpu, token);
    else
        end_of_interrupt(token);
    count_event(cpu, COUNTER_INTERRUPTS, 1);
    cpu->interrupt_at = now;
    store_release(cpu->interrupts, cpu->interrupts + 1);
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
