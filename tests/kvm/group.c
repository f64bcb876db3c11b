#include "bench/measure/crowd.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/measure/session.h"
#include "tests/support/folder.h"
#include "tests/support/measure.h"
#include "vmm/clock.h"
#include "vmm/text.h"

#define NO_VM UINT32_MAX
#define SLOW_US 200000
#define LONG_WINDOW "vms=3 samples=1e9"

static void open_job(struct job *job, const struct probe *probe, const char *assignments)
{
    struct settings settings = test_settings(assignments);
    struct error error;

    assert_ok(job_init(job, test_host(), &(struct choice){probe}, &settings, &error));
    require(job->status == JOB_OK, "%s", job->reason.message);
}

TEST(crowd_counts_and_evidence_are_those_of_all_its_vms)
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

TEST(crowd_fairness_is_jains_index)
{
    json_t *cases = json_pack("[[iii] [iiii] [ii]]", 5, 5, 5, 8, 0, 0, 0, 1, 3);

    assert_true(fairness_of(json_array_get(cases, 0)) == 1);
    assert_true(fairness_of(json_array_get(cases, 1)) == 0.25);
    assert_true(fairness_of(json_array_get(cases, 2)) == 0.8);
    json_decref(cases);
}

TEST(crowd_overcommit_decides_the_vms_or_the_host_cpus)
{
    const struct cpu_list *allowed = &test_host()->allowed;
    char assignments[64] = "";
    struct job job;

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
    open_job(&job, catalogue_find("hlt.wake"), "vms=2 overcommit=2");
    assert_int_equal(job.shared_cpus, 2);
    assert_int_not_equal(job.host_cpus[0], job.host_cpus[1]);
    assert_memory_equal(job.host_cpus, job.host_cpus + 2, 2 * sizeof(int));
    job_free(&job);
}

static uint64_t slow_vm_ready_ns, early_batches;

static int make_one_vm_slow(struct session *session, struct error *error)
{
    (void)error;
    if (session->job->vm_index == 1) {
        usleep(SLOW_US);
        __atomic_store_n(&slow_vm_ready_ns, monotonic_ns(), __ATOMIC_SEQ_CST);
    }
    return 0;
}

static int note_early_batch(struct session *session, struct vcpu *vcpu, struct error *error)
{
    (void)vcpu, (void)error;
    if (session->stretch.samples && !__atomic_load_n(&slow_vm_ready_ns, __ATOMIC_SEQ_CST))
        __atomic_add_fetch(&early_batches, 1, __ATOMIC_SEQ_CST);
    return 0;
}

TEST(crowd_no_vm_samples_before_the_slowest_has_booted)
{
    struct probe probe = *catalogue_find("control.empty");
    struct error error;
    struct job job;

    slow_vm_ready_ns = early_batches = 0;
    probe.repeatable = false;
    probe.prepare = make_one_vm_slow;
    probe.after_batch = note_early_batch;
    open_job(&job, &probe, "vms=3");
    job.settings.samples = 0;
    job.settings.time_ns = 30 * NS_PER_MS;
    assert_ok(crowd_run(&job, &error));
    assert_int_equal(early_batches, 0);
    assert_true(number_at(job.findings.crowd, "0/window_ns") >= 30 * NS_PER_MS);
    job_free(&job);
}

static int make_one_warm_up_slow(struct session *session, struct vcpu *vcpu, struct error *error)
{
    if (session->stretch.timed)
        return note_early_batch(session, vcpu, error);
    return session->stretch.samples ? make_one_vm_slow(session, error) : 0;
}

TEST(crowd_no_vm_is_timed_before_the_slowest_is_warm)
{
    struct probe probe = *catalogue_find("control.empty");
    struct error error;
    struct job job;

    slow_vm_ready_ns = early_batches = 0;
    probe.repeatable = false;
    probe.after_batch = make_one_warm_up_slow;
    open_job(&job, &probe, "vms=3 samples=4");
    assert_ok(crowd_run(&job, &error));
    assert_int_not_equal(slow_vm_ready_ns, 0);
    assert_int_equal(early_batches, 0);
    job_free(&job);
}

static int fail_one_vm(struct session *session, struct vcpu *vcpu, struct error *error)
{
    (void)vcpu;
    return session->stretch.timed && session->job->vm_index == 2
               ? error_failed(error, EIO, "on purpose")
               : 0;
}

TEST(crowd_one_failed_vm_ends_the_others_and_leaves_nothing)
{
    struct probe probe = *catalogue_find("exit.mmio");
    struct error error;
    struct job job;

    probe.after_batch = fail_one_vm;
    open_job(&job, &probe, LONG_WINDOW);

    int descriptors = count_entries("/proc/self/fd");
    assert_true(crowd_run(&job, &error) < 0);
    assert_contains(error.message, "VM 2: on purpose");
    assert_int_equal(job.findings.operations, 0);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_false(host_cancelled(test_host()));
    job_free(&job);
}

/* The VM whose index is the context dies before it starts. */
static void launch_processes(void *context, struct crowd *crowd)
{
    struct error error = {ERROR_FAILED, -ECHILD, "a process died"};
    int status;

    for (uint32_t i = 0; i < crowd->job->vms; i++) {
        pid_t child = fork();

        if (child < 0)
            crowd_fail(crowd, &error);
        if (child)
            continue;
        if (i == *(uint32_t *)context)
            raise(SIGKILL);
        crowd_run_vm(crowd, i);
        _exit(0);
    }
    while (wait(&status) > 0)
        if (status)
            crowd_fail(crowd, &error);
}

TEST(crowd_its_vms_can_be_processes)
{
    uint32_t dying = NO_VM;
    struct error error;
    struct job job;

    open_job(&job, catalogue_find("exit.mmio"), "vms=3 samples=20");
    job.launcher = &(struct launcher){&dying, launch_processes};
    assert_ok(crowd_run(&job, &error));
    assert_int_equal(job.findings.series[0].count, 3 * 20);
    assert_true(job_has_figures(&job));

    dying = 1;
    assert_true(crowd_run(&job, &error) < 0);
    assert_contains(error.message, "a process died");
    assert_int_equal(job.findings.series[0].count, 3 * 20);
    job_free(&job);
}
