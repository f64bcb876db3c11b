/* The three clocks on real KVM. What needs the kernel's is skipped where there is none. */
#include "bench/trace/timeline.h"

#include <stdlib.h>
#include <unistd.h>

#include "bench/measure/sampling.h"
#include "bench/probes/rows.h"
#include "bench/trace/ring.h"
#include "tests/support/measure.h"

/* A quarter of this is still far more than an emulator needs for a traced exit. */
#define DELAY_NS 60e6

/* A lab has every clock, so a missing one fails the test there. */
static bool has_clock(const json_t *result, const char *name)
{
    const json_t *clock = json_object_get(member_at(result, "timeline/clocks"), name);
    bool available = json_is_true(json_object_get(clock, "available"));

    require(available || !getenv("EXITLAB_LAB"), "%s: %s", name, text_at(clock, "reason"));
    return available;
}

static double part_figure(const json_t *result, const char *name, const char *figure)
{
    const json_t *parts = member_at(result, "breakdown/parts");

    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!strcmp(text_at(json_array_get(parts, i), "name"), name))
            return number_at(json_array_get(parts, i), figure);
    return 0;
}

/* The whole is the result's own mean, which the timeline had no hand in. */
static void assert_parts_make_the_whole(const json_t *result)
{
    const json_t *parts = member_at(result, "breakdown/parts");
    double sum = 0;

    for (size_t i = 0; i < json_array_size(parts); i++)
        sum += number_at(json_array_get(parts, i), "mean_ns");
    assert_between(sum - number_at(result, "mean"), -0.1, 0.1);
}

static void plan_one(struct plan *plan, const char *probe, const char *assignments)
{
    struct settings settings = test_settings(assignments);
    struct error error;

    *plan = (struct plan){test_host(), timeline_attach};
    assert_ok(plan_add_one(plan, &(struct choice){catalogue_find(probe)}, &settings, &error));
}

TEST(timeline_is_absent_unless_asked_for)
{
    struct plan plan;

    plan_one(&plan, "exit.mmio", "breakdown=off");
    assert_null(plan.measurements[0]->observers);
    plan_free(&plan);
    assert_true(isnan(timeline_exit_count(measure_ok("exit.mmio", ""), "*")));
}

TEST(timeline_finds_a_delay_in_the_monitor_and_nowhere_else)
{
    const json_t *result = measure_ok("exit.mmio", "breakdown=on delay=60ms samples=12");
    double elsewhere = number_at(result, "breakdown/ns") - part_figure(result, "monitor", "ns");

    assert_parts_make_the_whole(result);
    assert_between(elsewhere, 1, DELAY_NS / 4);
    /* The monitor's clock, the guest's, and the kernel's. */
    assert_between(part_figure(result, "monitor", "ns"), DELAY_NS * 0.99, INFINITY);
    assert_between(number_at(result, "min"), DELAY_NS * 0.99, INFINITY);
    assert_between(number_at(result, "timeline/overhead/untraced_p50"), DELAY_NS * 0.99, INFINITY);
    assert_int_equal(number_at(result, "timeline/overhead/untraced_samples"), 12);
    assert_string_equal(text_at(result, "tails/slowest/5/longest_part"), "monitor");
    for (size_t i = 0; i < json_array_size(member_at(result, "exit_reasons")); i++) {
        const json_t *row = json_array_get(member_at(result, "exit_reasons"), i);

        if (number_at(row, "count") == 12 && member_at(row, "latency"))
            elsewhere = fmax(elsewhere, number_at(row, "latency/p50"));
    }
    if (has_clock(result, "kernel"))
        assert_between(elsewhere, DELAY_NS * 0.99, INFINITY);

    result = measure_ok("exit.mmio", "breakdown=on samples=40");
    assert_between(part_figure(result, "monitor", "ns"), 0, DELAY_NS / 4);
}

TEST(timeline_names_what_it_cannot_see)
{
    const json_t *result = measure_ok("exit.mmio", "breakdown=on samples=200");

    assert_parts_make_the_whole(result);
    assert_int_equal(number_at(result, "breakdown/samples"), 200);
    if (has_clock(result, "kernel")) {
        assert_int_equal(json_array_size(member_at(result, "breakdown/unseen")), 0);
        assert_between(part_figure(result, "kernel", "samples"), 190, 200);
        assert_between(part_figure(result, "leave_guest", "samples"), 100, 200);
        assert_between(part_figure(result, "reenter_guest", "samples"), 100, 200);
        return;
    }
    assert_true(has_warning(result, text_at(result, "timeline/clocks/kernel/reason")));
    assert_null(member_at(result, "exit_reasons"));
    assert_string_equal(text_at(result, "breakdown/unseen/1"), "kernel");
    assert_int_equal(part_figure(result, "kernel", "samples"), 0);
    assert_between(part_figure(result, "to_monitor", "samples"), 190, 200);
}

TEST(timeline_counts_the_exits_that_kvm_counts)
{
    needs_counter("exits");

    const json_t *result = measure_ok("exit.mmio", "clock=kernel samples=150 runs=2");

    assert_null(member_at(result, "breakdown"));
    if (!has_clock(result, "kernel"))
        skip();
    assert_int_equal(number_at(result, "timeline/lost_events"), 0);
    assert_int_equal(timeline_exit_count(result, "*") +
                         number_at(result, "timeline/doorbell_exits"),
                     number_at(result, "counters/exits"));
    assert_between(number_at(result, "exit_reasons/0/count"), 300, INFINITY);

    result = measure_ok("hlt.timer", "clock=kernel samples=10");
    assert_int_equal(timeline_exit_count(result, "hlt") + timeline_exit_count(result, "wfx"),
                     number_at(result, "counters/" ARCH_HALT_EXITS));
}

TEST(timeline_follows_a_wake_up_from_sender_to_handler)
{
    const json_t *result = measure_ok("hlt.wake", "breakdown=on halt-poll=0 samples=12");
    double undivided = part_figure(result, "delivery_and_wake", "samples");

    assert_parts_make_the_whole(result);
    assert_string_equal(text_at(result, "breakdown/kind"), "wake_up");
    if (!has_clock(result, "kernel"))
        skip();
    if (!getenv("EXITLAB_LAB") && part_figure(result, "sender_exit", "samples") < 6)
        skip(); /* with IPI virtualisation, sending takes no exit */
    assert_between(part_figure(result, "sender_exit", "samples"), 1, 12);
    assert_between(part_figure(result, "scheduler_wake", "samples") + undivided, 1, 12);
    assert_between(part_figure(result, "entry", "samples"), 1, 12);
    assert_between(part_figure(result, "handler", "samples"), 1, 12);
    assert_int_equal(json_array_size(member_at(result, "breakdown/unseen")) > 0, undivided > 0);
}

/* On one host CPU, the spinning sender must be preempted before the target can answer. */
TEST(timeline_tails_name_a_preemption)
{
    char assignments[64];
    unsigned cpu = test_host()->allowed.cpus[0];

    snprintf(assignments, sizeof(assignments), "clock=kernel samples=3 pin=%u,%u", cpu, cpu);

    const json_t *result = measure_ok("ipi.running", assignments);
    if (!has_clock(result, "scheduler"))
        skip();
    assert_between(number_at(result, "tails/slowest/0/preemptions"), 1, INFINITY);
    assert_between(number_at(result, "tails/slowest/0/preempted_ns"), 1, INFINITY);
    assert_int_equal(number_at(result, "tails/migrated_samples"), 0);
}

TEST(timeline_counts_what_a_full_ring_loses)
{
    static struct tracepoints tracepoints;
    uint64_t samples = (uint64_t)getpagesize() / 40; /* more than a page has room for records */
    struct ring ring = {0};
    struct error error;

    only_in_lab();

    struct run *run = test_run("exit.mmio", "");
    run->timed.samples = samples;
    assert_ok(tracepoints_load(&tracepoints, &error));
    assert_ok(
        ring_open(&ring, run->vm->vcpus[0].thread_id, tracepoints.ids, TRACEPOINTS, 1, &error));
    ring_switch(&ring, true);
    assert_ok(run_sample(run, &error));
    assert_false(ring_refresh(&ring));

    uint64_t lost = ring_finish(&ring);
    assert_between(ring.hits_read, 1, samples);
    assert_between(ring.hits_read + lost, 2 * samples, INFINITY);
    ring_close(&ring);
    test_run_close(run);
}

/* One sample holds more exits than the recorder keeps. */
TEST(timeline_reports_a_loss_and_splits_nothing_after_it)
{
    struct error error;
    struct plan plan;

    if (test_host()->kind.emulated)
        skip(); /* it would take seconds */
    plan_one(&plan, "exit.mmio", "breakdown=on samples=1");
    plan.measurements[0]->repeat = 3 * EXIT_LOG_RECORDS;
    assert_ok(plan_run(&plan, &error));

    json_t *result = measurement_json(plan.measurements[0]);
    assert_between(number_at(result, "timeline/lost_events"), EXIT_LOG_RECORDS, INFINITY);
    assert_true(has_warning(result, "events were lost"));
    assert_int_equal(number_at(result, "breakdown/samples"), 0);
    assert_true(isnan(timeline_exit_count(result, "*")));
    json_decref(result);
    plan_free(&plan);
}
