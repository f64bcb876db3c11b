/* Workloads in which a task sleeps or yields, and another is scheduled. */
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "guest/linux/workload.h"

struct token {
    uint32_t passes;
    int cpu; /* where the partner held it */
};

static int to_partner[2], from_partner[2];
static struct token token;

static void echo_tokens(void)
{
    if (setup.placement == TASKS_APART)
        run_on(1, 1);
    close(to_partner[1]);
    while (read(to_partner[0], &token, sizeof(token)) == sizeof(token)) {
        token = (struct token){token.passes + 1, sched_getcpu()};
        if (write(from_partner[1], &token, sizeof(token)) != sizeof(token))
            break;
    }
    _exit(EXIT_SUCCESS);
}

/* Two processes and two pipes, as in UnixBench's test of context switching. */
static void prepare_pipe(void)
{
    if (setup.placement == TASKS_FREE)
        run_on(0, setup.cpu_count);
    check(pipe(to_partner) == 0 && pipe(from_partner) == 0, "make a pipe");
    partner_process = fork();
    check(partner_process >= 0, "fork");
    if (!partner_process)
        echo_tokens();
    close(from_partner[1]);
}

static void pass_token(void)
{
    token.passes++;
    if (write(to_partner[1], &token, sizeof(token)) != sizeof(token) ||
        read(from_partner[0], &token, sizeof(token)) != sizeof(token))
        fail("the other end of the pipe has gone");
}

static void sample_pipe(struct abi_sample *sample, uint64_t repeat)
{
    uint32_t passes = token.passes;
    int cpu = sched_getcpu();

    TIME(sample, repeat, pass_token());
    counters[COUNTER_HANDOVERS] += token.passes - passes;
    counters[COUNTER_SAME_CPU] += token.cpu == cpu && sched_getcpu() == cpu;
}

const struct workload pipe_workload = {"linux.pipe", prepare_pipe, sample_pipe};

static _Alignas(ABI_CACHE_LINE) uint32_t sleepers_word;
static _Alignas(ABI_CACHE_LINE) uint64_t woken_at;

static void sleep_on_futex(uint64_t number)
{
    (void)number;
    if (futex(&sleepers_word, FUTEX_WAIT_PRIVATE, 0, NULL, 0) == 0)
        __atomic_store_n(&woken_at, counter_read(), __ATOMIC_RELEASE);
}

static void prepare_futex(void)
{
    start_helper(1, sleep_on_futex);
}

/* The kernel says how many it woke, so a call that found nobody asleep is not a sample. */
static void sample_futex(struct abi_sample *sample, uint64_t repeat)
{
    uint64_t start, end;

    (void)repeat;
    __atomic_store_n(&woken_at, 0, __ATOMIC_RELAXED);
    for (;;) {
        for (end = counter_read() + ns_to_ticks(setup.idle_ns); counter_read() < end;)
            continue;
        start = timed_begin();
        if (futex(&sleepers_word, FUTEX_WAKE_PRIVATE, 1, NULL, 0) == 1)
            break;
        counters[COUNTER_RETRIES]++;
    }
    while (!(end = __atomic_load_n(&woken_at, __ATOMIC_ACQUIRE)))
        continue;
    counters[COUNTER_HANDOVERS]++;
    counters[COUNTER_CLOCK_REVERSALS] += end < start;
    *sample = (struct abi_sample){start, {end < start ? 0 : end - start}};
}

const struct workload futex_workload = {"linux.futex", prepare_futex, sample_futex};

static void prepare_sleep(void)
{
    check(prctl(PR_SET_TIMERSLACK, 1) == 0, "give up the timer's slack");
}

/* The deadline is on the kernel's clock, so the lateness is measured there. */
static void sample_sleep(struct abi_sample *sample, uint64_t repeat)
{
    uint64_t due = clock_ns(CLOCK_MONOTONIC) + setup.idle_ns;
    const struct timespec deadline = {(time_t)(due / NS_PER_S), (long)(due % NS_PER_S)};

    (void)repeat;
    errno = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);

    uint64_t late = ns_to_ticks(clock_ns(CLOCK_MONOTONIC) - due);
    check(!errno, "sleep");
    *sample = (struct abi_sample){counter_read() - late, {late}};
}

const struct workload sleep_workload = {"linux.sleep", prepare_sleep, sample_sleep};

static uint64_t turn;

/* A yield need not switch, so each thread yields until it is its turn. */
static void await_turn(uint64_t number)
{
    while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != number)
        sched_yield();
}

static void end_turn(uint64_t number)
{
    __atomic_store_n(&turn, (number + 1) % setup.threads, __ATOMIC_RELEASE);
}

static void take_turn(uint64_t number)
{
    await_turn(number);
    end_turn(number);
}

static void prepare_yield(void)
{
    for (uint64_t i = 1; i < setup.threads; i++)
        start_helper(0, take_turn);
}

static void yield_round(void)
{
    end_turn(0);
    await_turn(0);
}

static void sample_yield(struct abi_sample *sample, uint64_t repeat)
{
    TIME(sample, repeat, yield_round());
}

const struct workload yield_workload = {"linux.yield", prepare_yield, sample_yield};
