#include "guest/linux/workload.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HELPER_STACK_BYTES 0x40000

struct linux_setup setup;
uint64_t counters[GUEST_COUNTERS];
pid_t partner_process;

struct helper {
    uint32_t cpu;
    uint64_t number;
    void (*step)(uint64_t number);
};

static sem_t helper_started;

void run_on(uint32_t first, uint32_t count)
{
    cpu_set_t set[(UINT16_MAX + 1) / CPU_SETSIZE] = {0};

    for (uint32_t i = first; i < first + count; i++)
        CPU_SET_S(setup.cpus[i], sizeof(set), set);
    if (sched_setaffinity(0, sizeof(set), set))
        fail("cannot move to CPU %u: %m", setup.cpus[first]);
}

static void *run_helper(void *argument)
{
    const struct helper helper = *(const struct helper *)argument;

    run_on(helper.cpu, 1);
    sem_post(&helper_started);
    for (;;)
        helper.step(helper.number);
    return NULL;
}

void start_helper(uint32_t cpu, void (*step)(uint64_t number))
{
    static struct helper latest;
    pthread_attr_t attributes;
    pthread_t thread;

    if (!latest.number)
        sem_init(&helper_started, 0, 0);
    latest = (struct helper){cpu, latest.number + 1, step};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, HELPER_STACK_BYTES);
    errno = pthread_create(&thread, &attributes, run_helper, &latest);
    check(!errno, "start a thread");
    while (sem_wait(&helper_started))
        continue;
}

long futex(uint32_t *word, int operation, uint32_t value, uint32_t *other, uint32_t other_value)
{
    return syscall(SYS_futex, word, operation, value, NULL, other, other_value);
}

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t ns_to_ticks(uint64_t ns)
{
    return (uint64_t)((__uint128_t)ns * setup.counter_hz / NS_PER_S);
}

void *map_memory(uint64_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    check(memory != MAP_FAILED, "map memory");
    return memory;
}
