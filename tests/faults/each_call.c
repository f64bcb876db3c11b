/*
 * Fails each call in turn. Every time there must be a clear error or a right result, no hang, and
 * no descriptor, thread or vCPU mapping left. The sanitised build also finds leaked memory.
 */
#include <unistd.h>

#include "tests/faults/inject.h"
#include "tests/support/folder.h"
#include "tests/support/measure.h"

#define HANG_SECONDS 60
#define SETTLING_STEPS 500

static bool has_vcpu_mapping(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    bool found = false;
    char line[512];

    require(maps, "cannot read the mappings");
    while (fgets(line, sizeof(line), maps))
        found |= strstr(line, "kvm-vcpu") != NULL;
    fclose(maps);
    return found;
}

/* A joined thread stays in /proc for a moment. */
static int settled_threads(int expected)
{
    for (int step = 0; step < SETTLING_STEPS && count_entries("/proc/self/task") > expected; step++)
        usleep(10000);
    return count_entries("/proc/self/task");
}

/* Returns whether the probe was measured; if not, *error says why. */
static bool measure_from_scratch(const char *probe, const struct settings *settings,
                                 struct error *error)
{
    struct host host;
    struct plan plan = {&host, timeline_attach};

    if (host_open(&host, &(struct host_options){0}, error) < 0)
        return false;

    bool measured =
        plan_add_one(&plan, &(struct choice){catalogue_find(probe)}, settings, error) == 0 &&
        plan_run(&plan, error) == 0;
    if (measured && plan.measurements[0]->status != RESULT_OK) {
        *error = plan.measurements[0]->reason;
        measured = false;
    }
    if (measured)
        assert_int_equal(plan.measurements[0]->statistics->series[0].count,
                         settings->samples * settings->runs);
    plan_free(&plan);
    host_close(&host);
    return measured;
}

static void fail_each_call(const char *probe, const char *assignments)
{
    struct settings settings = test_settings(assignments);
    long errors = 0, call = 1;

    measure_ok(probe, assignments);

    int descriptors = count_entries("/proc/self/fd");
    int threads = count_entries("/proc/self/task");
    for (;; call++) {
        struct error error = {0};

        alarm(HANG_SECONDS);
        inject_at(call);
        bool measured = measure_from_scratch(probe, &settings, &error);
        const char *failed = inject_end();
        alarm(0);

        if (!failed) {
            require(measured, "with no fault: %s", error.message);
            break;
        }
        errors += !measured;
        require(measured || (error.code < 0 && strlen(error.message) > strlen("failed")),
                "call %ld (%s) left no message", call, failed);
        require(count_entries("/proc/self/fd") == descriptors, "call %ld (%s) leaks a descriptor",
                call, failed);
        require(settled_threads(threads) <= threads, "call %ld (%s) leaks a thread", call, failed);
        require(!has_vcpu_mapping(), "call %ld (%s) leaks a mapping", call, failed);
    }
    print_message("%s: %ld calls failed in turn, %ld of them ended the run\n", probe, call - 1,
                  errors);
    assert_true(errors > call / 2);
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
    for (long call = 1;; call++) {
        json_t *document = NULL;

        inject_at(call);
        int status = plan_document(&plan, NULL, &document, &error);
        const char *failed = inject_end();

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
