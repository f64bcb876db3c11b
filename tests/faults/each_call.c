/* Fails each call of a measurement in turn. */
#include "tests/faults/attempts.h"
#include "tests/faults/inject.h"
#include "tests/support/measure.h"

struct request {
    const char *probe;
    struct settings settings;
};

static bool measure_from_scratch(const void *context, const char **failed, struct error *error)
{
    const struct request *request = context;
    const struct choice choice = {catalogue_find(request->probe)};
    struct host host;
    struct plan plan = {&host, timeline_attach};
    bool opened = host_open(&host, &(struct host_options){0}, error) == 0;
    bool measured = opened && plan_add_one(&plan, &choice, &request->settings, error) == 0 &&
                    plan_run(&plan, error) == 0;

    if (measured && plan.measurements[0]->status != RESULT_OK) {
        *error = plan.measurements[0]->reason;
        measured = false;
    }
    if (measured)
        assert_int_equal(plan.measurements[0]->statistics->series[0].count,
                         request->settings.samples * request->settings.runs);
    plan_free(&plan);
    if (opened)
        host_close(&host);
    *failed = inject_end();
    return measured;
}

/* It is skipped where the probe is. */
static void fail_each_call(const char *probe, const char *assignments)
{
    const struct request request = {probe, test_settings(assignments)};

    measure_ok(probe, assignments);
    assert_true(fail_in_turn(probe, measure_from_scratch, &request, 1) > 0.5);
}

TEST(faults_in_a_pair_of_vcpus)
{
    fail_each_call("hlt.wake", "samples=2");
}

TEST(faults_with_an_arena)
{
    fail_each_call("tlb.shootdown", "samples=2 state=halted");
}

TEST(faults_with_the_monitors_clock)
{
    fail_each_call("exit.mmio", "samples=2 clock=monitor");
}

TEST(faults_with_a_worker)
{
    fail_each_call("io.roundtrip", "samples=2");
}

TEST(faults_with_a_range_of_idle_times)
{
    fail_each_call("hlt.timer", "samples=2 idle=10us-20us");
}

TEST(faults_with_a_workload_on_the_host)
{
    fail_each_call("linux.pipe", "samples=2 on=host");
}

TEST(faults_with_an_eventfd)
{
    fail_each_call("exit.eventfd", "samples=2");
}

TEST(faults_while_a_vm_is_created_as_the_sample)
{
    fail_each_call("vm.create", "samples=1 warm-up=1ns");
}

TEST(faults_with_a_dirty_log)
{
    fail_each_call("exit.dirty", "samples=2");
}

TEST(faults_with_a_flush_by_the_host)
{
    fail_each_call("tlb.host-flush", "samples=2");
}

/* Running out of memory may cost the whole result, but never a part of it silently. */
TEST(faults_while_a_result_is_built)
{
    struct settings settings = test_settings("samples=3 pin=none");
    struct plan plan = {test_host(), timeline_attach};
    struct error error;
    json_t *whole;

    assert_ok(plan_add_one(&plan, &(struct choice){catalogue_find("hlt.wake")}, &settings, &error));
    assert_ok(plan_run(&plan, &error));
    assert_ok(plan_document(&plan, NULL, &whole, &error));
    json_object_del(json_at(whole, "taken"), "time");
    for (long call = 1;; call++) {
        json_t *document = NULL;

        inject_at(call);
        int status = plan_document(&plan, NULL, &document, &error);
        const char *failed = inject_end();

        json_object_del(json_at(document, "taken"), "time");
        require(status < 0 ? failed && strstr(error.message, "memory")
                           : json_equal(document, whole),
                "call %ld changed the result: %s", call, json_dumps(document, 0));
        json_decref(document);
        if (!failed)
            break;
    }
    json_decref(whole);
    plan_free(&plan);
}
