/*
 * A MODEL of one rule of Linux's scheduler: a task that is woken goes to an idle CPU only if that
 * CPU shares the waker's last-level cache. Two tasks pass a token, and may use two vCPUs. The
 * placement is modelled; the halts, IPIs and timer writes that follow from it are real.
 */
#include "guest/runtime.h"

PARAMETER(placement);
PARAMETER(idle);
PARAMETER(nohz);
PARAMETER(work);

/* Seconds away on any counter: the cost of programming the tick is wanted, not the tick. */
#define NEXT_TICK (1ULL << 34)

enum task {
    TASK_NONE,
    TASK_PING,
    TASK_PONG
};

/* One for each vCPU. It never holds more than one task. */
struct run_queue {
    _Alignas(ABI_CACHE_LINE) uint64_t task;
    uint64_t token;       /* how many turns the tasks have had */
    uint64_t woken_at;    /* when a wake-up from the other vCPU began */
    uint64_t ipi_sent_at; /* when its IPI had been sent; stale until then */
};

static struct run_queue queues[ROLE_TARGET + 1];

static struct run_queue *queue_of(const struct cpu *cpu)
{
    return &queues[cpu->abi.role];
}

static struct cpu *select_cpu(struct cpu *waker, struct cpu *idle)
{
    if (param_placement != PLACE_BY_MODEL)
        return param_placement == PLACE_APART ? idle : waker;
    return idle->abi.position.last_level_cache == waker->abi.position.last_level_cache ? idle
                                                                                       : waker;
}

/* A polling vCPU sees its queue change. Interrupts stay off until the halt, so no reply is lost. */
static void wake_remotely(struct cpu *cpu, struct cpu *other, enum task task)
{
    struct run_queue *queue = queue_of(other);

    count_event(cpu, COUNTER_HANDOVERS, 1);
    if (param_idle == IDLE_HALT) {
        count_event(cpu, COUNTER_IPIS_SENT, 1);
        interrupts_disable();
        if (boot->sleep_ticks)
            wait_for_halt(other); /* an emulator may have held it up on its way there */
    }
    queue->woken_at = counter_read();
    store_release(queue->task, task);
    if (param_idle == IDLE_HALT) {
        ipi_send(other->abi.position.hw_id);
        store_release(queue->ipi_sent_at, counter_read());
    }
}

/* How much of [from, to] comes after `start`. */
static uint64_t part_after(uint64_t start, uint64_t from, uint64_t to)
{
    from = from > start ? from : start;
    return to > from ? to - from : 0;
}

/* Returns when the IPI stopped holding up the woken task: the rest of the wait is the halt's. */
static uint64_t charge_ipi(struct cpu *cpu, const struct run_queue *queue, uint64_t awake_at)
{
    uint64_t sent_at = load_acquire(queue->ipi_sent_at);

    if (sent_at < queue->woken_at || sent_at > awake_at)
        sent_at = awake_at;
    count_event(cpu, COUNTER_IPI_TICKS, part_after(0, queue->woken_at, sent_at));
    return sent_at;
}

/*
 * Waits for a task, and returns how long its wake-up took. The two vCPUs work at the same time, so
 * each tick of that wait is charged to one cause at most, and what ended before it to none.
 */
static uint64_t idle(struct cpu *cpu, const struct run_queue *queue)
{
    uint64_t stopping_at = 0, halts = 0;

    if (param_nohz) {
        stopping_at = counter_read();
        timer_cancel();
    }

    uint64_t idle_at = counter_read();
    if (param_idle == IDLE_HALT) {
        do {
            store_release(cpu->halting, cpu->interrupts + 1);
            halt();
            halts++;
        } while (!load_acquire(queue->task));
        interrupts_enable();
    } else {
        spin_until(load_acquire(queue->task));
    }

    uint64_t awake_at = counter_read(), running_at = awake_at, due_at = queue->woken_at;
    if (param_nohz) {
        timer_arm(awake_at + NEXT_TICK);
        running_at = counter_read();
    }
    if (halts) {
        due_at = charge_ipi(cpu, queue, awake_at);
        count_event(cpu, COUNTER_HALTS, halts);
        count_event(cpu, COUNTER_HALT_TICKS, part_after(due_at, idle_at, awake_at));
    }
    if (param_nohz) {
        count_event(cpu, COUNTER_TIMER_WRITES, 2);
        count_event(cpu, COUNTER_TIMER_TICKS,
                    part_after(due_at, stopping_at, idle_at) + running_at - awake_at);
    }
    return elapsed(cpu, queue->woken_at, running_at);
}

/* Ping times the round trips. It has the token meanwhile, so the monitor sees settled counts. */
static uint64_t next_round(struct cpu *cpu, uint64_t began_at, uint64_t wake_up)
{
    if (began_at)
        record(cpu, began_at, timed_end() - began_at)->ticks[1] = wake_up;
    sampling(cpu);
    return timed_begin();
}

static _Noreturn void schedule(struct cpu *cpu, struct cpu *other, uint64_t wake_up)
{
    struct run_queue *queue = queue_of(cpu);

    for (uint64_t round_began_at = 0;;) {
        bool is_ping = queue->task == TASK_PING;
        enum task peer = is_ping ? TASK_PONG : TASK_PING;

        queue->task = TASK_NONE;
        guest_assert(queue->token % 2 == !is_ping, queue->token);
        if (is_ping)
            round_began_at = next_round(cpu, round_began_at, wake_up);
        if (param_work)
            delay(param_work);

        struct cpu *chosen = select_cpu(cpu, other);
        queue_of(chosen)->token = queue->token + 1;
        if (chosen == cpu) {
            queue->task = peer;
        } else {
            wake_remotely(cpu, chosen, peer);
            wake_up = idle(cpu, queue);
        }
    }
}

PAYLOAD(sched_pingpong)
{
    if (cpu->abi.role == ROLE_SENDER) {
        spin_until(load_acquire(target(0)->progress));
        queue_of(cpu)->task = TASK_PING;
        schedule(cpu, target(0), 0);
    }
    if (param_idle == IDLE_HALT)
        interrupts_disable();
    store_release(cpu->progress, 1);
    schedule(cpu, sender(0), idle(cpu, queue_of(cpu)));
}
