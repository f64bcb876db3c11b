#include <dirent.h>

#include "bench/measure/run.h"
#include "tests/support/measure.h"
#include "vmm/text.h"

static void assert_answers(const char *assignments, const char *worker, double monitor_exits)
{
    const json_t *result = measure_ok("io.roundtrip", assignments);

    assert_string_equal(text_at(result, "config/worker"), worker);
    assert_true(per_operation(result, "guest/interrupts") == 1);
    assert_string_equal(text_at(result, "evidence/1/source"), "monitor.mmio");
    assert_true(number_at(result, "evidence/1/per_op") == monitor_exits);
}

TEST(io_workers_answer_without_an_exit_to_the_monitor)
{
    assert_answers("worker=read smp=2x3x1 sender=4", "read", 0);
    assert_answers("", "io_uring", 0);
    assert_answers("worker=sqpoll samples=5", "sqpoll", 0);
}

TEST(io_the_synchronous_form_exits_once)
{
    assert_answers("worker=sync", "sync", 1);
    assert_answers("worker=sync state=running", "sync", 1);
}

TEST(io_the_monitors_clock_times_the_synchronous_form)
{
    assert_answers("worker=sync clock=monitor", "sync", 1);
    assert_answers("worker=sync clock=monitor state=running samples=3 warm-up=1ns", "sync", 1);
    assert_null(
        member_at(measure_ok("io.roundtrip", "worker=sync clock=monitor"), "series/doorbell"));
    assert_contains(text_at(measure("io.roundtrip", "clock=monitor"), "reason"), "worker=sync");
}

/* Counts the pollers among our threads, and those of them that may run on `cpu` alone. */
static void count_pollers(int cpu, int *all, int *bound)
{
    DIR *threads = opendir("/proc/self/task");
    char status[8 * KIB], wanted[64] = "";

    assert_non_null(threads);
    text_append(wanted, sizeof(wanted), "Cpus_allowed_list:\t%d\n", cpu);
    for (const struct dirent *entry; (entry = readdir(threads));) {
        if (text_read_file(status, sizeof(status), "/proc/self/task/%s/status", entry->d_name) &&
            strstr(status, "Name:\tiou-sqp")) {
            ++*all;
            *bound += strstr(status, wanted) != NULL;
        }
    }
    closedir(threads);
}

static void assert_poller_is_bound(const char *assignments)
{
    const json_t *result = measure_ok("io.roundtrip", assignments);
    int cpu = (int)number_at(result, "config/poller_cpu"), all = 0, bound = 0;
    struct error error;

    struct run *run = test_run("io.roundtrip", assignments);
    assert_true(cpu_list_has(&run->job->host->allowed, (uint32_t)cpu));
    assert_true(run->job->host->allowed.count == 1 || cpu != run->job->host_cpus[0]);
    assert_ok(run_sample(run, &error));
    count_pollers(cpu, &all, &bound);
    test_run_close(run);
    if (!all)
        skip(); /* in older kernels it is no thread of ours */
    assert_true(bound > 0);
}

TEST(io_the_kernels_poller_stays_on_a_cpu_that_we_may_use)
{
    assert_poller_is_bound("worker=sqpoll samples=2");
    assert_poller_is_bound("worker=sqpoll samples=2 pin=none");
}
