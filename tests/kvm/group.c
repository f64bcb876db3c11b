#include "bench/measure/group.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/measure/run.h"
#include "tests/support/folder.h"
#include "tests/support/measure.h"
#include "vmm/clock.h"
#include "vmm/text.h"

#define NO_VM UINT32_MAX
#define SLOW_US 200000
#define LONG_WINDOW "vms=3 samples=1e9"

TEST(group_counts_and_evidence_are_those_of_all_its_vms)
{
    needs_counter("exits");

    const json_t *result = measure_ok("exit.mmio", "vms=3 runs=2 samples=20");

    assert_int_equal(number_at(result, "config/vms"), 3);
    assert_int_equal(number_at(result, "samples"), 3 * 2 * 20);
    assert_int_equal(number_at(result, "vcpus/0/samples"), 3 * 2 * 20);
    assert_true(number_at(result, "evidence/0/count") >= 3 * 2 * 20);
    assert_true(number_at(result, "counters/exits") >= 3 * 2 * 20);
    assert_int_equal(json_array_size(member_at(result, "runs")), 2);
    assert_int_equal(json_array_size(member_at(result, "crowd/1/vm_ops_per_second")), 3);
    assert_int_equal(number_at(result, "crowd/1/vm_operations/2"),
                     20 * number_at(result, "repeat"));
    assert_between(number_at(result, "runs/0"), number_at(result, "min"), number_at(result, "max"));
    assert_between(number_at(result, "metrics/fairness"), 0.333, 1);
}

TEST(group_fairness_is_jains_index)
{
    assert_true(shares_fairness((struct shares){3, 5 + 5 + 5, 3 * 25}) == 1);
    assert_true(shares_fairness((struct shares){4, 8, 64}) == 0.25);

    struct shares uneven = {0};
    shares_add(&uneven, 1);
    shares_add(&uneven, 3);
    assert_true(shares_fairness(uneven) == 0.8);
}

TEST(group_overcommit_decides_the_vms_or_the_host_cpus)
{
    const struct cpu_list *allowed = &test_host()->allowed;
    char assignments[64] = "";

    text_append(assignments, sizeof(assignments), "overcommit=3 samples=4 pin=%u",
                allowed->cpus[allowed->count - 1]);

    const json_t *result = measure_ok("control.empty", assignments);
    assert_int_equal(number_at(result, "config/vms"), 3);
    assert_true(number_at(result, "config/overcommit") == 3);
    assert_int_equal(number_at(result, "config/shared_cpus/0"), allowed->cpus[allowed->count - 1]);
    assert_contains(text_at(measure("hlt.wake", "vms=1024 overcommit=1"), "reason"),
                    "needs 2048 host CPUs");
    if (allowed->count < 2)
        skip();
    struct measurement *measurement =
        test_measurement(catalogue_find("hlt.wake"), "vms=2 overcommit=2");
    assert_int_equal(measurement->job.shared_cpus, 2);
    assert_int_not_equal(measurement->job.host_cpus[0], measurement->job.host_cpus[1]);
    assert_memory_equal(measurement->job.host_cpus, measurement->job.host_cpus + 2,
                        2 * sizeof(int));
    measurement_destroy(measurement);
}

static uint64_t slow_vm_ready_ns, early_batches;

static int make_one_vm_slow(struct run *run, struct error *error)
{
    (void)error;
    if (run->vm_index == 1) {
        usleep(SLOW_US);
        __atomic_store_n(&slow_vm_ready_ns, monotonic_ns(), __ATOMIC_SEQ_CST);
    }
    return 0;
}

static int note_early_batch(struct run *run, struct vcpu *vcpu, struct error *error)
{
    (void)vcpu, (void)error;
    if (run->phase.samples && !__atomic_load_n(&slow_vm_ready_ns, __ATOMIC_SEQ_CST))
        __atomic_add_fetch(&early_batches, 1, __ATOMIC_SEQ_CST);
    return 0;
}

TEST(group_no_vm_samples_before_the_slowest_has_booted)
{
    struct probe probe = *catalogue_find("control.empty");
    struct error error;

    slow_vm_ready_ns = early_batches = 0;
    probe.kind = OPERATION_SINGLE;
    probe.prepare = make_one_vm_slow;
    probe.after_batch = note_early_batch;
    struct measurement *measurement = test_measurement(&probe, "vms=3 time=30ms");
    measurement->samples = 0;
    assert_ok(group_run(measurement, &error));
    assert_int_equal(early_batches, 0);
    assert_true(measurement->runs[0].window_ns >= 30 * NS_PER_MS);
    measurement_destroy(measurement);
}

static int make_one_warm_up_slow(struct run *run, struct vcpu *vcpu, struct error *error)
{
    if (run->phase.timed)
        return note_early_batch(run, vcpu, error);
    return run->phase.samples ? make_one_vm_slow(run, error) : 0;
}

TEST(group_no_vm_is_timed_before_the_slowest_is_warm)
{
    struct probe probe = *catalogue_find("control.empty");
    struct error error;

    slow_vm_ready_ns = early_batches = 0;
    probe.kind = OPERATION_SINGLE;
    probe.after_batch = make_one_warm_up_slow;
    struct measurement *measurement = test_measurement(&probe, "vms=3 samples=4");
    assert_ok(group_run(measurement, &error));
    assert_int_not_equal(slow_vm_ready_ns, 0);
    assert_int_equal(early_batches, 0);
    measurement_destroy(measurement);
}

static int fail_one_vm(struct run *run, struct vcpu *vcpu, struct error *error)
{
    (void)vcpu;
    return run->phase.timed && run->vm_index == 2 ? error_failed(error, EIO, "on purpose") : 0;
}

TEST(group_one_failed_vm_ends_the_others_and_leaves_nothing)
{
    struct probe probe = *catalogue_find("exit.mmio");
    struct error error;

    probe.after_batch = fail_one_vm;
    struct measurement *measurement = test_measurement(&probe, LONG_WINDOW);

    int descriptors = count_entries("/proc/self/fd");
    assert_true(group_run(measurement, &error) < 0);
    assert_contains(error.message, "VM 2: on purpose");
    assert_int_equal(measurement->statistics->operations, 0);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_false(host_cancelled(test_host()));
    measurement_destroy(measurement);
}

static uint32_t dying; /* the VM that dies before it starts */

static void launch_processes(struct group *group)
{
    struct error error = {ERROR_FAILED, -ECHILD, "a process died"};
    int status;

    for (uint32_t i = 0; i < group->measurement->job.vms; i++) {
        pid_t child = fork();

        if (child < 0)
            barrier_fail(&group->barrier, &error);
        if (child)
            continue;
        if (i == dying)
            raise(SIGKILL);
        group_drive_vm(group, i);
        _exit(0);
    }
    while (wait(&status) > 0)
        if (status)
            barrier_fail(&group->barrier, &error);
}

TEST(group_its_vms_can_be_processes)
{
    struct error error;

    struct measurement *measurement =
        test_measurement(catalogue_find("exit.mmio"), "vms=3 samples=20");
    measurement->start_vms = launch_processes;
    dying = NO_VM;
    assert_ok(group_run(measurement, &error));
    assert_int_equal(measurement->statistics->series[0].count, 3 * 20);
    assert_true(statistics_rate(measurement->statistics, "monitor.mmio") == 1);

    dying = 1;
    assert_true(group_run(measurement, &error) < 0);
    assert_contains(error.message, "a process died");
    assert_int_equal(measurement->statistics->series[0].count, 3 * 20);
    measurement_destroy(measurement);
}

static const struct metric least = {"least", "count", MERGE_MIN},
                           most = {"most", "count", MERGE_MAX}, sum = {"sum", "count", MERGE_SUM},
                           mean = {"mean", "count", MERGE_MEAN},
                           text = {"text", .type = METRIC_TEXT};

static int record_vm_index(struct run *run, struct error *error)
{
    const struct metric *const all[] = {&least, &most, &sum, &mean};

    (void)error;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        metrics_record(&run->statistics->metrics, all[i],
                       1 + run->vm_index + 10.0 * (double)run->number);
    metrics_record_text(&run->statistics->metrics, &text, run->vm_index ? "other" : "first");
    return 0;
}

/* Over three VMs and two runs the values are 1, 2, 3, 11, 12 and 13. */
TEST(group_each_metric_is_merged_as_its_row_says)
{
    struct probe probe = *catalogue_find("exit.mmio");
    struct error error;

    probe.after_run = record_vm_index;

    struct measurement *measurement = test_measurement(&probe, "vms=3 samples=2");
    assert_ok(group_run(measurement, &error));
    assert_ok(group_run(measurement, &error));

    json_t *result = measurement_json(measurement);
    assert_int_equal(number_at(result, "metrics/least"), 1);
    assert_int_equal(number_at(result, "metrics/most"), 13);
    assert_int_equal(number_at(result, "metrics/sum"), 42);
    assert_true(number_at(result, "metrics/mean") == 7);
    assert_string_equal(text_at(result, "metrics/text"), "first");
    assert_string_equal(text_at(result, "metric_units/sum"), "count");
    json_decref(result);
    measurement_destroy(measurement);
}

/* The second VM gives its huge pages up, so it has none whatever the first has. */
static int split_second_vm(struct run *run, struct error *error)
{
    const struct region *arena = &run->vm->arena;

    if (run->vm_index == 1) {
        madvise(arena->host, arena->bytes, MADV_NOHUGEPAGE);
        madvise(arena->host, arena->bytes, MADV_DONTNEED);
    }
    return catalogue_find("mem.chase")->prepare(run, error);
}

TEST(group_huge_page_fraction_is_that_of_the_worst_vm)
{
    const char *assignments = "vms=2 samples=2 chain=2M host-page=huge";
    struct probe probe = *catalogue_find("mem.chase");
    struct error error;

    probe.prepare = split_second_vm;

    struct measurement *measurement = test_measurement(&probe, assignments);
    assert_ok(group_run(measurement, &error));

    json_t *result = measurement_json(measurement);
    assert_true(number_at(result, "metrics/huge_page_fraction") == 0);
    assert_true(has_warning(result, "huge pages"));
    json_decref(result);
    measurement_destroy(measurement);
}

TEST(group_of_one_can_be_traced)
{
    const json_t *result = measure_ok("exit.mmio", "vms=1 breakdown=on");

    assert_int_equal(number_at(result, "breakdown/samples"), 20);
    assert_int_equal(number_at(result, "crowd/0/vm_operations/0"), number_at(result, "operations"));
}
