/* exitlab watch: why is this VM using the host's CPU? */
#include "bench/watch/watch.h"

#include <poll.h>
#include <string.h>

#include "bench/cli/measuring.h"
#include "bench/cli/settings.h"
#include "bench/document/allocate.h"
#include "bench/document/load.h"
#include "bench/result/write.h"
#include "bench/util/parse.h"
#include "vmm/clock.h"

#define DEFAULT_TIME "5"
#define SHORTEST_NS (100 * NS_PER_MS)
#define LONGEST_NS (86400 * NS_PER_S)
#define SCAN_NS (500 * NS_PER_MS) /* the most that is lost when the process ends */

static const struct option_spec watch_options[] = {
    {"time", "SECONDS", "how long to watch", .fallback = DEFAULT_TIME},
    {"prices", "FILE",
     "an 'exitlab run --breakdown' of this host, to estimate the hardware's part"},
    {"format", "FORMAT", "table (default), json, csv, markdown, mail, ministat or prometheus"},
    {"output", "FILE", "write there when complete; the extension can choose the format", 'o'},
    {"verbose", NULL, "show every kind of exit", 'v'},
    {0},
};

/* The way out of the guest and back in, which lies outside the tracepoints: the least in the file.
 */
static double transition_in(const json_t *prices)
{
    double least = NAN;

    each_item(json_at(prices, "results"), r, result) {
        double out = NAN, back = NAN;

        each_item(text_is(result, "proof", "ok") ? json_at(result, "breakdown/parts") : NULL, i,
                  part) {
            out = text_is(part, "name", "leave_guest") ? figure_at(part, "ns") : out;
            back = text_is(part, "name", "reenter_guest") ? figure_at(part, "ns") : back;
        }
        if (out > 0 && back > 0)
            least = fmin(least, out + back);
    }
    return least;
}

static int read_prices(struct invocation *call, double *transition_ns, struct error *error)
{
    static const char *const facts[] = {"cpu", "backend"};
    const char *path = option_value(call, "prices", NULL);
    json_t *prices;

    *transition_ns = NAN;
    if (!path)
        return 0;
    TRY(load_results(path, NULL, &prices, error));
    keep(call, prices);

    const json_t *host = keep(call, host_describe(&call->host));

    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!text_is(json_at(prices, "host"), facts[i], json_text_at(host, facts[i])))
            return error_input(
                error,
                "--prices: '%s' is from another CPU or KVM back end; make one here with "
                "'exitlab run exit.hypercall --breakdown -o FILE.json'",
                path);
    *transition_ns = transition_in(prices);
    if (isnan(*transition_ns))
        return error_input(
            error,
            "--prices: '%s' has no exit split at the kernel's tracepoints; make one as root "
            "with 'exitlab run exit.hypercall --breakdown -o FILE.json'",
            path);
    return 0;
}

static void rest(const struct host *host, uint64_t ns)
{
    ppoll(&(struct pollfd){host->cancel_fd, POLLIN, 0}, 1, &(struct timespec){0, (long)ns}, NULL);
}

/* Returns false if the VM ended first. */
static bool observe(struct watch *watch, const struct host *host, uint64_t time_ns)
{
    uint64_t began_ns = monotonic_ns(), slice_due_ns = 0;
    bool alive = process_scan(watch);

    while (alive && watch->interval < WATCH_INTERVALS && !host_cancelled(host)) {
        uint64_t interval_end_ns = began_ns + time_ns * (watch->interval + 1) / WATCH_INTERVALS;
        uint64_t scan_due_ns = min_u64(watch->scanned_ns + SCAN_NS, interval_end_ns);

        for (uint64_t now; (now = monotonic_ns()) < scan_due_ns && !host_cancelled(host);) {
            if (now < slice_due_ns) {
                rest(host, min_u64(slice_due_ns, scan_due_ns) - now);
            } else {
                uint64_t rest_ns = slices_take(watch, scan_due_ns - now);

                slice_due_ns = monotonic_ns() + rest_ns;
            }
        }
        alive = process_scan(watch);
        watch->interval += scan_due_ns == interval_end_ns;
    }
    for (size_t i = 0; i < watch->vcpu_count; i++)
        slices_forget(watch, &watch->vcpus[i]);
    return alive;
}

static int report(struct invocation *call, struct watch *watch, uint64_t time_ns,
                  double transition_ns, struct error *error)
{
    slices_open(watch);

    bool alive = observe(watch, &call->host, time_ns);

    if (watch->intervals[0].ns == 0)
        return error_failed(error, ESRCH,
                            "the VM of process %d ended at once; watch one that keeps running",
                            watch->pid);
    TRY(plan_document(&call->plan, call->line, &call->document, error));

    json_t *summary = watch_summary(watch, &call->host, transition_ns);

    if (!alive)
        json_push(json_at(summary, "limits"),
                  json_string("The VM ended meanwhile; the figures are of the time before."));
    watch_advise(summary);
    json_put(call->document, "watch", summary);
    return deliver_results(call, error);
}

static int run(struct invocation *call, struct error *error)
{
    struct watch *watch = call->memory = allocate(1, sizeof(*watch));
    uint64_t pid = 0, time_ns;
    double transition_ns;

    if (call->word_count > 1)
        return error_input(error, "watch takes one PID; run it once for each");
    if (call->word_count)
        TRY(parse_quantity("PID", call->words[0], QUANTITY_COUNT, 1, INT32_MAX, &pid, error));
    TRY(parse_quantity("--time", option_value(call, "time", DEFAULT_TIME), QUANTITY_SECONDS,
                       SHORTEST_NS, LONGEST_NS, &time_ns, error));
    TRY(check_output(call, error));
    TRY(open_host(call, (struct host_options){0}, error));
    TRY(read_prices(call, &transition_ns, error));

    int status = process_open(watch, (pid_t)pid, error);

    if (status == 0)
        status = report(call, watch, time_ns, transition_ns, error);
    close_if_open(watch->folder);
    json_decref(watch->counted);
    for (size_t i = 0; i < watch->kind_count; i++)
        histogram_free(&watch->kinds[i].latency);
    return status;
}

const struct command watch_command = {
    .name = "watch",
    .operands = "[PID]",
    .purpose = FOR_YOUR_WORKLOAD,
    .summary = "tell where a running VM's host CPU goes, under any monitor",
    .details =
        "It changes nothing. With no PID it takes the only VM. Root sees the most. Examples:\n"
        "  exitlab watch\n"
        "  exitlab watch 4242 --time 30 -o watch.json\n",
    .options = {watch_options},
    .run = run,
};
