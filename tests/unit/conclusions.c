/* What each study concludes from made-up results. No VM is started. */
#include <fnmatch.h>

#include "bench/document/allocate.h"
#include "bench/studies/common/document.h"
#include "bench/studies/overhead/overhead.h"
#include "tests/support/test.h"

extern const struct study_spec fleet_study, halt_poll_study, ple_study, pv_flush_study, tlbi_study,
    topology_study;

/* Takes the place of plan_add_one(), which needs KVM. */
int __wrap_plan_add_one(struct plan *plan, const struct choice *choice,
                        const struct settings *settings);
int __wrap_plan_add_one(struct plan *plan, const struct choice *choice,
                        const struct settings *settings)
{
    static int cpus[TOPOLOGY_MAX_VCPUS];
    struct measurement *blank = temporary_array(1, sizeof(*blank));

    blank->job = (struct job){.probe = choice->probe, .settings = *settings, .host_cpus = cpus};
    blank->status = RESULT_SKIPPED;
    plan->measurements[plan->count++] = blank;
    return 0;
}

/* One conclusion: the rows whose labels match `changed` take `factor` times as long. */
static const struct question {
    const struct study_spec *spec;
    bool on_linux;
    const char *changed;
    double factor;
    const char *counts; /* what those rows have to show that their mechanism engaged; or NULL */
    const char *effect, *no_effect, *untested; /* globs of a sentence */
    const char *counts_of_others;
} questions[] = {
    {&halt_poll_study, false, "halt-poll=[1-9]*", 0.5,
     "{\"counters\": {\"halt_successful_poll\": 900}}", "Set halt_poll_ns to*: faster*",
     "None of these ceilings helps.*same*", "No ceiling is recommended*not tested*"},
    {&pv_flush_study, false, "descheduled mail", 0.5, "{\"guest\": {\"flushes_deferred\": 9}}",
     "*Dadhania's protocol deferred*: faster*", "*Dadhania's protocol deferred*: same*",
     "*Dadhania's protocol*not tested*"},
    {&pv_flush_study, true, "2x pv-flush=on", 0.5,
     "{\"counters\": {\"preemption_reported\": 9, \"tlb_flush\": 9}}",
     "'2x pv-flush=on' against*: faster*", "'2x pv-flush=on' against*: same*",
     "'2x pv-flush=on' against*: not tested*", "{\"counters\": {\"tlb_flush\": 1}}"},
    {&ple_study, false, "2x ticket PV kick", 0.5, "{\"guest\": {\"pv_calls\": 9}}",
     "2x ticket, PV kick against spinning: faster*", "2x ticket, PV kick against spinning: same*",
     "2x ticket, PV kick against spinning: not tested*"},
    {&ple_study, true, "2x exits off", 2, "{\"counters\": {\"wfe_exit_stat\": 0}}",
     "'2x exits off' against*: slower*", "'2x exits off' against*: same*",
     "'2x exits off' against*: not tested*", "{\"counters\": {\"wfe_exit_stat\": 900}}"},
    {&fleet_study, false, "base paged out", 2, "{\"metrics\": {\"pages_evicted\": 9}}",
     "'base paged out' against 'base': slower*", "'base paged out' against 'base': same*",
     "'base paged out' against 'base': not tested*"},
    {&tlbi_study, false, "switch tracked", 2, NULL, "*against an untracked one: slower*",
     "*against an untracked one: same*", "*against an untracked one: not tested*"},
    {&tlbi_study, true, "shootdown x3", 2, NULL, "'shootdown x3' against*: slower*",
     "'shootdown x3' against*: same*", "'shootdown x3' against*: not tested*"},
    {&topology_study, false, "1x4x2", 3, NULL, "*Tasks on two vCPUs*: slower (time 3\u00d7*",
     "*Tasks on two vCPUs*: same*", "*Tasks on two vCPUs*: not tested*"},
    {&overhead_spec, true, "on=guest", 2, NULL, "linux.yield: the guest adds 1.00 \u00b5s*",
     "linux.yield, guest against host: same*", "linux.yield: not tested*"},
};

static json_t *made_up(double ns, const char *proof, const char *counts)
{
    json_t *result =
        json_pack("{ss ss ss sf sf sf si s[] s[]}", "probe", "a", "status", "ok", "proof", proof,
                  "p50", ns, "p99", ns, "mean", ns, "operations", 1000, "runs", "crowd");

    for (int run = 0; run < 15; run++) {
        json_push(json_at(result, "runs"), json_real(ns * (1 + run / 1e4)));
        json_push(json_at(result, "crowd"), json_pack("{sf}", "ops_per_second", 1e9 / ns + run));
    }
    json_put(result, "config",
             json_pack("{si si si si}", "halt_poll_ns", 1, "vms", 1, "senders", 1, "chain", 1));
    if (counts)
        json_object_update(result, temporary(json_loads(counts, 0, NULL)));
    return result;
}

static void assert_concludes(const struct question *question, double factor, const char *proof,
                             bool with_counts, const char *wanted)
{
    const struct study_spec *spec =
        question->on_linux ? question->spec->on_linux ?: question->spec : question->spec;
    struct study *study = temporary_array(1, sizeof(*study));
    struct host host = {.allowed = {.count = 8, .cpus = (uint16_t[8]){0}}, .cancel_fd = -1};
    struct plan plan = {&host, .measurements = temporary_array(MAX_STUDY_ROWS, sizeof(void *))};
    struct selection selection = {0};
    json_t *document = temporary(json_pack("{s[]}", "results"));
    struct error error;
    bool found = false;

    study->spec = spec;
    study->plan = &plan;
    study->judging = DEFAULT_COMPARE_OPTIONS;
    study->selection = spec == &overhead_spec ? &selection : NULL;
    assert_ok(catalogue_select(&selection, "linux.yield", &error));
    assert_ok(study_defaults(spec, false, &study->settings, &error));
    assert_ok(spec->plan(study, &error));
    for (const struct study_row *row = study->rows; row < study_end(study); row++) {
        bool changed = !fnmatch(question->changed, row->label.text, 0);
        const char *counts = changed ? question->counts : question->counts_of_others;

        if (row->measurement)
            json_push(json_at(document, "results"),
                      made_up(changed ? 1000 * factor : 1000, changed ? proof : "ok",
                              with_counts ? counts : NULL));
    }
    study_report(study, document);
    each_item(json_at(document, "study/conclusion"), i, sentence) {
        found |= !fnmatch(wanted, json_string_value(sentence), 0);
        require(!strstr(json_string_value(sentence), "nan"), "%s", json_string_value(sentence));
    }
    require(found, "no '%s' in %s", wanted, key_of(json_at(document, "study/conclusion")));
    release_temporaries();
}

#define each_question(question)                         \
    for (const struct question *(question) = questions; \
         (question) < questions + COUNT_OF(questions); (question)++)

TEST(conclusions_find_an_effect)
{
    each_question(question)
        assert_concludes(question, question->factor, "ok", true, question->effect);
}

TEST(conclusions_find_no_effect)
{
    each_question(question) assert_concludes(question, 1, "ok", true, question->no_effect);
}

TEST(conclusions_rest_on_no_failed_proof)
{
    each_question(question)
        assert_concludes(question, question->factor, "no", true, question->untested);
}

TEST(conclusions_rest_on_no_missing_figure)
{
    each_question(question) if (question->counts)
        assert_concludes(question, question->factor, "ok", false, question->untested);
}
