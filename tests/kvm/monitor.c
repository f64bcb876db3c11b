/* The monitor: stopping, creation under signals, and the record of exits. */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "bench/measure/run.h"
#include "tests/support/measure.h"
#include "vmm/clock.h"
#include "vmm/memory.h"
#include "vmm/threads.h"

#define HANG_SECONDS 120

/* The target never exits by itself, so one lost kick is a hang, which the alarm turns into death.
 */
TEST(monitor_a_stop_just_before_kvm_run_always_stops)
{
    struct run *run = test_run("ipi.halted", "");
    struct vcpu *target = &run->vm->vcpus[1];
    int rounds = test_host()->kind.emulated ? 300 : 10000;
    uint64_t seed = 1;

    alarm(HANG_SECONDS);
    vm_stop(run->vm);
    target->totals[EXIT_SIGNAL].count = 0;
    for (int i = 0; i < rounds; i++) {
        uint64_t until = monotonic_ns() + test_random(&seed, 60 * NS_PER_US);

        vcpu_resume(target, false);
        while (monotonic_ns() < until)
            continue;
        vm_stop(run->vm);
    }
    alarm(0);
    assert_true(target->totals[EXIT_SIGNAL].count >= (uint64_t)rounds);
    test_run_close(run);
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int signal)
{
    (void)signal;
    signals_seen++;
}

TEST(monitor_signals_do_not_disturb_creation)
{
    long interval_us = test_host()->kind.emulated ? 10000 : 500;
    struct itimerval often = {{0, interval_us}, {0, interval_us}};
    struct sigaction action = {.sa_handler = count_signal}, old;

    sigaction(SIGALRM, &action, &old);
    setitimer(ITIMER_REAL, &often, NULL);
    const json_t *result = measure("exit.mmio", test_host()->kind.emulated ? "runs=5" : "runs=100");
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &old, NULL);

    assert_string_equal(text_at(result, "reason"), "");
    assert_true(signals_seen > 0);
}

TEST(monitor_guest_addresses_are_checked)
{
    struct run *run = test_run("tlb.page", "");
    const struct vm *vm = run->vm;
    uint64_t end = vm->ram.base + vm->ram.bytes;

    assert_non_null(memory_at(vm, end - 8, 8));
    assert_non_null(memory_at(vm, ABI_ARENA_BASE, vm->arena.bytes));
    assert_null(memory_at(vm, end - 8, 9));
    assert_null(memory_at(vm, vm->ram.base - 1, 1));
    assert_null(memory_at(vm, vm->ram.base + 1, UINT64_MAX));
    assert_null(memory_at(vm, ABI_ARENA_BASE + vm->arena.bytes, 1));
    assert_null(memory_at(vm, UINT64_MAX, 2));
    test_run_close(run);
}

static const json_t *timed_exits(const json_t *vcpu, const char *type)
{
    const json_t *rows = member_at(vcpu, "exits");

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!strcmp(text_at(json_array_get(rows, i), "phase"), "timed") &&
            !strcmp(text_at(json_array_get(rows, i), "type"), type))
            return json_array_get(rows, i);
    return NULL;
}

TEST(monitor_each_vcpu_has_its_own_record_of_exits)
{
    const json_t *result = measure_ok("exit.mmio", "senders=2 samples=41 runs=2");

    assert_int_equal(number_at(result, "samples"), 82);
    assert_int_equal(json_array_size(member_at(result, "runs")), 2);
    assert_int_equal(number_at(timed_exits(member_at(result, "vcpus/0"), "mmio"), "count"), 42);
    assert_int_equal(number_at(timed_exits(member_at(result, "vcpus/1"), "mmio"), "count"), 40);
    assert_true(number_at(timed_exits(member_at(result, "vcpus/1"), "call"), "kvm_run_ns") > 0);
}

/* The delay is busy time on the counter, so it is a floor on any host; the ceiling catches a wrong
 * unit. */
TEST(monitor_a_known_delay_shows_on_both_clocks)
{
    const char *const settings[] = {"delay=20ms samples=5 clock=guest",
                                    "delay=20ms samples=5 clock=monitor"};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        uint64_t start = monotonic_ns();
        const json_t *result = measure_ok("exit.mmio", settings[i]);
        const json_t *exits = timed_exits(member_at(result, "vcpus/0"), "mmio");

        assert_true(monotonic_ns() - start >= 5 * 20 * NS_PER_MS);
        assert_int_equal(number_at(result, "samples"), 5);
        assert_between(number_at(result, "min"), 20e6, 39e6);
        assert_true(number_at(exits, "monitor_ns") / number_at(exits, "count") >= 20e6);
    }
}

TEST(monitor_clock_takes_exactly_the_samples_asked_for)
{
    const json_t *result = measure_ok("exit.mmio", "clock=monitor samples=1030");

    assert_int_equal(number_at(result, "samples"), 1030);
    assert_contains(text_at(measure("ipi.self", "clock=monitor"), "reason"),
                    "one exit to the monitor");
}

/* The resolution is the least difference that `compare` will believe. */
TEST(monitor_a_counters_step_is_its_resolution)
{
    struct host host = {.kind = test_host()->kind, .counter_hz = 2445000000, .resolution = 24.5};
    json_t *facts = host_describe(&host);

    assert_true(number_at(facts, "counter_resolution_ns") == 10);
    json_decref(facts);
    host_forget_fingerprint(&host);
}
