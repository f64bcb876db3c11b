#include "bench/cli/measuring.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/document/notes.h"
#include "bench/result/write.h"
#include "bench/studies/common/document.h"
#include "bench/teach/notes.h"
#include "vmm/clock.h"

#define ERASE_LINE "\r\033[K"
#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

struct progress_line {
    uint64_t started_ns, shown_ns;
};

static void show_progress(void *context, const struct progress *progress)
{
    struct progress_line *line = context;
    uint64_t now = monotonic_ns(), done = progress->done;

    if (progress->next && now - line->shown_ns < PROGRESS_INTERVAL_NS)
        return;
    line->shown_ns = now;
    fputs(ERASE_LINE, stderr);
    if (progress->next)
        fprintf(stderr, "run %zu of %zu: %s", (size_t)done + 1, (size_t)progress->total,
                progress->next->probe->name);
    if (progress->next && done)
        fprintf(stderr, ", %.0f s left",
                ceil((double)(now - line->started_ns) / NS_PER_S *
                     (double)(progress->total - done) / (double)done));
}

int run_plan(struct plan *plan, struct error *error)
{
    const char *terminal = getenv("TERM");
    struct progress_line line = {monotonic_ns()};

    if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")))
        plan->report = show_progress;
    plan->context = &line;
    host_begin_fingerprint(plan->host);

    int status = plan_run(plan, error);
    plan->report = NULL;
    plan->context = NULL;
    return status < 0 && error->kind == ERROR_CANCELLED ? 0 : status;
}

int measure_plan(struct invocation *call, struct error *error)
{
    json_decref(call->document);
    call->document = NULL;
    release_temporaries();
    TRY(run_plan(&call->plan, error));
    return plan_document(&call->plan, call->line, &call->document, error);
}

bool writes_table_to_stdout(const struct invocation *call)
{
    return !call->path && !strcmp(option_value(call, "format", "table"), "table");
}

/* Failures are left out, as they get a fuller report. */
static void log_notes(const json_t *document, bool with_host)
{
    const json_t *all = document_notes(document);
    json_t *notes = temporary(json_array());

    each_item(all, i, note)
        if (!text_is(note, "kind", "failed") && (with_host || !text_is(note, "kind", "host")))
            json_array_append(notes, note);

    struct printer out = {stderr, SYNTAX_TEXT, {.terminal = isatty(STDERR_FILENO)}};
    const json_t *lines = notes_as_lines(notes, out.style.terminal);

    each_item(lines, i, line)
        emit(&out, "exitlab: warning: %s\n", text_in(lines, i));
    printer_close(&out);
}

int write_document(const struct invocation *call, const json_t *document, struct error *error)
{
    struct style style = {.ticks = option_given(call, "ticks"),
                          .verbose = option_given(call, "verbose")};

    TRY(format_write(call->format->write, call->path, document, style, error));
    if (!call->format->has_notes)
        log_notes(document, true);
    return 0;
}

/* Whoever has just measured sees the warnings, also if the results go to a file or a pipe. */
int deliver_results(const struct invocation *call, struct error *error)
{
    const json_t *results = json_at(call->document, "results");
    bool table = writes_table_to_stdout(call), measured = json_at(call->document, "watch");
    int status = STATUS_DONE;

    each_item(results, i, result)
        measured |= result_ok(result);
    if (!measured && host_cancelled(&call->host) && call->path && access(call->path, F_OK) == 0)
        return error_set(error, ERROR_CANCELLED, ECANCELED,
                         "interrupted before any run finished; nothing was written");
    TRY(write_document(call, call->document, error));
    if (call->format->has_notes && (!table || !isatty(STDOUT_FILENO)))
        log_notes(call->document, false);
    each_item(results, i, result) {
        print_insn_note(result, table ? stdout : stderr);
        if (!text_is(result, "status", "failed"))
            continue;
        fflush(stdout);
        print_failure(result_title(result).text, json_text_at(result, "reason"),
                      &call->plan.measurements[i]->fault, stderr);
        status = STATUS_FAILED;
    }
    if (host_cancelled(&call->host))
        return error_set(error, ERROR_CANCELLED, ECANCELED,
                         "interrupted; the finished runs were written");
    return status;
}

int run_study(struct invocation *call, const struct study_spec *spec, struct selection *selection,
              struct error *error)
{
    struct study *study = call->memory = allocate(1, sizeof(*study));

    study->spec = spec;
    study->quick = option_given(call, "quick");
    study->selection = selection;
    study->plan = &call->plan;
    TRY(study_defaults(spec, study->quick, &study->settings, error));
    TRY(read_settings(call, &study->settings, error));
    TRY(read_compare_options(call, &study->judging, error));
    study->judging.ticks = false;
    TRY(study_check(study, error));
    TRY(check_output(call, error));
    TRY(open_host(call, (struct host_options){0}, error));
    TRY(spec->plan(study, error));
    TRY(measure_plan(call, error));
    study_report(study, call->document);
    return deliver_results(call, error);
}
