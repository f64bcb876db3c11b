/* The public interface, on real KVM. */
#include "tests/support/library.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "vmm/clock.h"

static const char *text_in(struct exitlab *lab, size_t result, const char *path)
{
    const char *text;

    assert_done(exitlab_text(lab, result, path, &text));
    return text;
}

TEST(library_run_gives_the_same_figures_by_every_reader)
{
    needs_counter("exits");

    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);
    const char *json, *text;
    double ns;

    assert_done(exitlab_select(lab, "control.empty"));
    assert_done(exitlab_set(lab, "smp", "sockets=2,cores=1"));
    assert_done(exitlab_set(lab, "runs", "2"));
    assert_done(exitlab_set(lab, "samples", "30"));
    assert_done(exitlab_run(lab));
    assert_int_equal(exitlab_results(lab), 2);
    assert_string_equal(text_in(lab, 1, "probe"), "control.empty");
    assert_int_equal(number_in(lab, 0, "samples"), 60);
    assert_int_equal(number_in(lab, 0, "config/sockets"), 2);
    assert_true(number_in(lab, 0, "counters/exits") >= 0 && number_in(lab, 0, "runs/1") > 0);

    assert_done(exitlab_percentile(lab, 0, 90, &ns));
    assert_between(ns / number_in(lab, 0, "p90"), 0.9999, 1.0001);
    assert_done(exitlab_json(lab, &json));
    json_t *document = json_loads(json, 0, NULL);
    assert_string_equal(text_at(document, "format"), RESULT_FORMAT);
    assert_between(ns / number_at(document, "results/0/p90"), 0.9999, 1.0001);
    json_decref(document);

    assert_refused(exitlab_percentile(lab, 2, 50, &ns), ENOENT, "no result 2");
    assert_refused(exitlab_percentile(lab, 0, NAN, &ns), EINVAL, "between 0 and 100");
    assert_refused(exitlab_percentile(lab, 0, 50, NULL), EINVAL, "NULL");
    assert_refused(exitlab_number(lab, 0, "runs/2", &ns), ENOENT, "no number");
    assert_refused(exitlab_number(lab, 0, "runs/first", &ns), ENOENT, "no number");
    assert_refused(exitlab_number(lab, 0, "probe", &ns), ENOENT, "no number");
    assert_refused(exitlab_text(lab, 0, "p50", &text), ENOENT, "no text");
    exitlab_close(lab);
}

TEST(library_reads_nothing_past_the_size_of_older_options)
{
    struct exitlab_options older = {.size = offsetof(struct exitlab_options, device),
                                    .device = "/nonexistent"};
    struct exitlab *lab;

    test_host();
    assert_done(exitlab_open(&lab, &older));
    exitlab_close(lab);
}

TEST(library_gives_no_figure_without_proof)
{
    struct exitlab *lab = open_on("tlb.page", NO_OPTIONS);
    double ns = -1;

    assert_done(exitlab_select(lab, "ipi.running"));
    assert_done(exitlab_set(lab, "smp", "1"));
    assert_done(exitlab_select(lab, "hlt.timer"));
    assert_done(exitlab_set(lab, "idle", "1s"));
    assert_done(exitlab_set(lab, "timeout", "50ms"));
    assert_done(exitlab_sample(lab, 5));
    assert_refused(exitlab_percentile(lab, 1, 50, &ns), EOPNOTSUPP, "at least 2 vCPUs");
    assert_refused(exitlab_number(lab, 1, "p50", &ns), EOPNOTSUPP, "ipi.running skipped");
    assert_refused(exitlab_percentile(lab, 2, 50, &ns), ETIMEDOUT, "hlt.timer failed");
    assert_string_equal(text_in(lab, 2, "status"), "failed");

    /* An emulator may flush on its own, so either outcome is right; but the two must agree. */
    assert_done(exitlab_reset(lab));
    assert_done(exitlab_select(lab, "tlb.page"));
    assert_done(exitlab_set(lab, "flush", "off"));
    assert_done(exitlab_sample(lab, 20));
    if (getenv("EXITLAB_LAB") && !strcmp(text_in(lab, 0, "status"), "ok")) {
        assert_done(exitlab_percentile(lab, 0, 50, &ns));
    } else {
        assert_refused(exitlab_percentile(lab, 0, 50, &ns), EPROTO, "stale translation");
        assert_true(ns == -1);
    }
    exitlab_close(lab);
}

struct seen {
    uint64_t untimed, timed_mmio, last_returned_ns;
    bool disorder;
    pid_t thread;
};

static void count_exit(void *context, const struct exitlab_exit *record)
{
    struct seen *seen = context;

    seen->untimed += !record->timed;
    seen->timed_mmio += record->timed && !strcmp(record->type, "mmio");
    seen->disorder |= record->entered_ns < seen->last_returned_ns ||
                      record->returned_ns < record->entered_ns || gettid() != seen->thread;
    seen->last_returned_ns = record->returned_ns;
}

TEST(library_hands_over_every_exit_in_order_on_the_callers_thread)
{
    struct seen seen = {.thread = gettid()};
    struct exitlab *lab =
        open_on("exit.mmio", (struct exitlab_options){.context = &seen, .on_exit = count_exit});

    for (int clock = CLOCK_GUEST; clock <= CLOCK_MONITOR; clock++) {
        assert_done(exitlab_set(lab, "clock", clock_names[clock]));
        for (int call = 0; call < 2; call++) {
            seen.timed_mmio = seen.untimed = 0;
            assert_done(exitlab_sample(lab, call ? 1100 : 10)); /* more than a log holds */
            assert_int_equal(seen.timed_mmio, number_in(lab, 0, "operations"));
            assert_int_equal(seen.untimed > 0, call == 0); /* the VM boots only once */
        }
    }
    seen.timed_mmio = 0;
    assert_done(exitlab_set(lab, "runs", "2"));
    assert_done(exitlab_set(lab, "samples", "10"));
    assert_done(exitlab_run(lab));
    assert_int_equal(seen.timed_mmio, number_in(lab, 0, "operations"));
    assert_false(seen.disorder);
    exitlab_close(lab);
}

TEST(library_raw_samples_are_those_that_the_figures_come_from)
{
    struct exitlab *lab =
        open_on("exit.mmio", (struct exitlab_options){.flags = EXITLAB_KEEP_SAMPLES});
    const double *ns;
    size_t count;

    assert_done(exitlab_set(lab, "runs", "2"));
    assert_done(exitlab_set(lab, "samples", "25"));
    for (int call = 0; call < 3; call++) {
        double sum = 0;

        assert_done(call ? exitlab_sample(lab, 50) : exitlab_run(lab));
        assert_done(exitlab_raw(lab, 0, &ns, &count));
        assert_int_equal(count, 50);
        for (size_t i = 0; i < count; i++)
            sum += ns[i];
        assert_between(sum / 50 / number_in(lab, 0, "mean"), 0.9999, 1.0001);
    }
    assert_done(exitlab_set(lab, "clock", "kernel"));
    assert_refused(exitlab_run(lab), EINVAL, "open without");
    exitlab_close(lab);

    lab = open_on("exit.mmio", NO_OPTIONS);
    assert_done(exitlab_sample(lab, 1));
    assert_refused(exitlab_raw(lab, 0, &ns, &count), EINVAL, "EXITLAB_KEEP_SAMPLES");
    exitlab_close(lab);
}

/* No sample can be longer than the call, unless it began before the rest. */
TEST(library_warm_samples_leave_out_the_time_between_calls)
{
    const char *const probes[] = {"exit.mmio", "hlt.wake", "ipi.halted", "io.roundtrip"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        struct exitlab *lab = open_on(probes[i], NO_OPTIONS);

        for (int call = 0; call < 3; call++) {
            usleep(30000);

            uint64_t start = monotonic_ns();
            assert_done(exitlab_sample(lab, 4));
            double spent = (double)(monotonic_ns() - start);

            if (strcmp(text_in(lab, 0, "status"), "skipped") == 0 && i > 0)
                break;
            assert_between(number_in(lab, 0, "max"), 0, 1.1 * spent);
            assert_int_equal(number_in(lab, 0, "samples"), 4);
        }
        exitlab_close(lab);
    }
}

TEST(library_timeout_counts_from_each_call)
{
    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);

    assert_done(exitlab_set(lab, "timeout", "1.5"));
    assert_true(samples_exactly(lab, 5));
    usleep(1600000);
    assert_true(samples_exactly(lab, 5));
    exitlab_close(lab);
}

struct watcher {
    struct exitlab *lab;
    uint64_t calls, cancel_at;
    struct exitlab_progress last;
};

static void watch(void *context, const struct exitlab_progress *progress)
{
    struct watcher *watcher = context;

    watcher->last = *progress;
    if (++watcher->calls == watcher->cancel_at)
        exitlab_cancel(watcher->lab);
}

TEST(library_reports_progress_and_keeps_finished_runs_when_cancelled)
{
    struct watcher watcher = {.cancel_at = 3};
    struct exitlab *lab = watcher.lab = open_on(
        "exit.mmio", (struct exitlab_options){
                         .flags = EXITLAB_KEEP_SAMPLES, .context = &watcher, .on_progress = watch});
    const double *ns;
    size_t count;

    assert_done(exitlab_set(lab, "runs", "3"));
    assert_done(exitlab_set(lab, "samples", "5"));
    assert_refused(exitlab_run(lab), ECANCELED, "interrupted");
    assert_true(watcher.last.done == 2 && watcher.last.total == 3 && !watcher.last.probe);
    assert_done(exitlab_raw(lab, 0, &ns, &count));
    assert_int_equal(count, 10);
    assert_done(exitlab_run(lab));
    assert_true(watcher.calls == 8 && watcher.last.done == 3);
    exitlab_close(lab);
}

static void *cancel_soon(void *lab)
{
    usleep(50000);
    exitlab_cancel(lab);
    return NULL;
}

TEST(library_goes_on_after_a_cancel_from_another_thread)
{
    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);
    pthread_t thread;
    double ns;

    assert_true(samples_exactly(lab, 5));
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, lab), 0);
    assert_refused(exitlab_sample(lab, MAX_SAMPLES), ECANCELED, "interrupted");
    pthread_join(thread, NULL);
    assert_refused(exitlab_percentile(lab, 0, 50, &ns), ECANCELED, "interrupted");
    assert_true(samples_exactly(lab, 6));

    exitlab_cancel(lab); /* one that comes early is not lost */
    assert_int_equal(exitlab_sample(lab, 5), -ECANCELED);
    assert_true(samples_exactly(lab, 7));
    exitlab_close(lab);
}

TEST(library_every_warm_sample_has_its_breakdown)
{
    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);
    double samples;

    assert_done(exitlab_set(lab, "breakdown", "on"));
    for (uint64_t wanted = 5; wanted < 8; wanted++) {
        assert_done(exitlab_sample(lab, wanted));
        assert_done(exitlab_number(lab, 0, "breakdown/samples", &samples));
        assert_int_equal(samples, wanted);
    }
    exitlab_close(lab);
}

TEST(library_gives_the_proof_and_the_hosts_facts)
{
    struct exitlab *lab = open_on("exit.mmio", NO_OPTIONS);
    struct utsname host;
    const char *text;
    double hz;

    assert_int_equal(uname(&host), 0);
    assert_done(exitlab_sample(lab, 5));
    assert_done(exitlab_text(lab, 0, "proof", &text));
    assert_string_equal(text, "ok");
    assert_done(exitlab_text(lab, 0, "host/kernel", &text));
    assert_string_equal(text, host.release);
    assert_done(exitlab_number(lab, 0, "host/counter_hz", &hz));
    assert_true(hz > 0);
    assert_refused(exitlab_text(lab, 0, "host/nothing", &text), ENOENT, "no text");
    exitlab_close(lab);
}
