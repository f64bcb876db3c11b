#include "bench/cli/selftest.h"

#include <string.h>

#include "bench/document/fields.h"
#include "bench/measure/path.h"
#include "bench/probes/catalogue.h"
#include "bench/probes/rows.h"
#include "bench/result/write.h"

#define MAX_SETTINGS 4

/* A check holds if its probe is measured, or else if it fails in the way that it was made to. */
struct check {
    const char *name;
    const char *probe; /* or a payload with no row */
    const char *settings[MAX_SETTINGS];
    const char *failure; /* part of the reason that must be given */
    const char *source;  /* as in struct evidence... */
    double min, max;     /* ...and its bounds for one operation */
    double at_least_ns;  /* the least that a sample may be */
    const char *warning; /* the code of one that must not be given */
    bool needs_nested_paging;
};

static const struct check checks[] = {
    {"topology", "ipi.broadcast", {"smp=2x3x1", "state=halted", "samples=5"}},
    {"threads", "tlb.shootdown", {"smp=1x2x2", "state=halted", "samples=5"}},
    {"user-mode", "exit.mmio", {"mode=user"}},
    {"guest-clock", "exit.mmio", {"delay=1ms"}, .at_least_ns = 1e6},
    {"monitor-clock", "exit.mmio", {"delay=1ms", "clock=monitor"}, .at_least_ns = 1e6},
    {"real-halts",
     "hlt.wake",
     {"idle=5ms"},
     .source = "kvm." ARCH_HALT_EXITS,
     .min = ARCH_HALTS_ALWAYS_EXIT ? 0.5 : 0,
     .max = 2},
    {"no-polling", "hlt.wake", {"halt-poll=0"}, .source = "kvm.halt_attempted_poll"},
    {"stale-page", "tlb.page", {"flush=off", "samples=1000"}, .failure = "stale translation"},
    {"device-path", "io.roundtrip", {"worker=read"}},
    {"assertion", "misbehave.assert", .failure = "an assertion failed"},
    {"watchdog", "misbehave.halt", {"timeout=1"}, .failure = "halt_until_interrupt"},

    /* Only real hardware can settle these. */
    {"one-page-flush",
     "tlb.page",
     {"samples=1000"},
     .warning = "guest.neighbours_kept",
     .needs_nested_paging = true},
    {"exitless-flush", "tlb.asid", .warning = "sync_exits", .needs_nested_paging = true},
    {"ipi-path", "ipi.running", .warning = WARNING_UNEXPECTED_PATH},
    {"skew-outward",
     "ipi.running",
     {"smp=2x1x1", "pin=mirror", "sender=0", "target=1"},
     .warning = "counters-disagree"},
    {"skew-back",
     "ipi.running",
     {"smp=2x1x1", "pin=mirror", "sender=1", "target=0"},
     .warning = "counters-disagree"},
};

static struct phrase judge(const struct check *check, const struct measurement *measurement,
                           const json_t *result, enum severity *level)
{
    const char *reason = json_text_at(result, "reason");

    *level = measurement->status == RESULT_SKIPPED ? SEVERITY_NOTE : SEVERITY_FAILURE;
    if (measurement->status == RESULT_SKIPPED)
        return phrase_of("skipped: %s", reason);
    if (check->needs_nested_paging && !measurement->job.acceleration.nested_paging) {
        *level = SEVERITY_NOTE;
        return phrase_of("skipped: needs EPT or NPT");
    }
    if (check->failure && strstr(reason, check->failure))
        *level = SEVERITY_OK;
    if (check->failure)
        return phrase_of(*reason ? "made to fail: %s" : "a deliberate fault went unnoticed%s",
                         reason);
    if (!result_ok(result))
        return phrase_of("%s", reason);

    each_item(check->warning ? json_at(result, "warning_codes") : NULL, i, code)
        if (!strcmp(json_string_value(code), check->warning))
            return phrase_of("%s",
                             json_string_value(json_array_get(json_at(result, "warnings"), i)));

    double rate = check->source ? statistics_rate(measurement->statistics, check->source) : 0;
    if (rate < check->min || rate > check->max)
        return phrase_of("%s is %.2f an operation, not %g to %g", check->source, rate, check->min,
                         check->max);
    if (figure_at(result, "min") < check->at_least_ns)
        return phrase_of("a delay of %.0f ns measured as %.0f ns", check->at_least_ns,
                         figure_at(result, "min"));

    const char *proof = isnan(rate) ? "unproven" : result_proof(result);
    *level = strcmp(proof, "ok") != 0 ? SEVERITY_NOTE : SEVERITY_OK;
    if (isnan(statistics_rate(measurement->statistics, "exits")))
        return phrase_of("p50 %.0f ns, proof %s", figure_at(result, "p50"), proof);
    return phrase_of("p50 %.0f ns, %.2f exits an operation (%s), proof %s",
                     figure_at(result, "p50"), statistics_rate(measurement->statistics, "exits"),
                     json_text_at(result, "path"), proof);
}

static int run_check(struct plan *plan, const struct check *check, struct checkup *checkup,
                     struct error *error)
{
    const struct probe bare = {.name = check->probe};
    const struct probe *row = catalogue_find(check->probe);
    struct settings settings = settings_default();
    enum severity level;

    plan_free(plan); /* of the check before */
    settings.runs = 1;
    for (size_t i = 0; i < MAX_SETTINGS && check->settings[i]; i++)
        TRY(settings_assign(&settings, check->settings[i], error));
    TRY(plan_add_one(plan, &(struct choice){row ? row : &bare}, &settings, error));
    TRY(plan_run(plan, error));

    json_t *result = measurement_json(plan->measurements[0]);
    if (!result)
        return error_no_memory(error);

    struct phrase detail = judge(check, plan->measurements[0], result, &level);
    json_decref(result);
    checkup_add(checkup, check->name, level == SEVERITY_OK, level,
                level == SEVERITY_FAILURE ? "please report this, with the whole block" : NULL, "%s",
                detail.text);
    return level == SEVERITY_FAILURE;
}

int selftest(struct plan *plan, struct checkup *checkup, struct error *error)
{
    struct selection usual = {0};
    int failures = 0;

    TRY(catalogue_select(&usual, NULL, error));
    for (size_t i = 0; i < usual.count + COUNT_OF(checks); i++) {
        const char *name = i < usual.count ? usual.choices[i].probe->name : NULL;
        int failed = run_check(plan, name ? &(struct check){name, name} : &checks[i - usual.count],
                               checkup, error);

        TRY(failed);
        failures += failed;
    }
    return failures;
}
