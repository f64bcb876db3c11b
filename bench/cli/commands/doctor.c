/* exitlab doctor: is this host fit to measure on, and what would make it so? */
#include <stdlib.h>

#include "bench/cli/selftest.h"
#include "bench/cli/settings.h"
#include "bench/report/table.h"

static const struct {
    const char *name;
    const char *look;
} levels[] = {
    [SEVERITY_OK] = {"ok", "good"},
    [SEVERITY_NOTE] = {"note", "note"},
    [SEVERITY_WARNING] = {"warning", "warned"},
    [SEVERITY_FAILURE] = {"failure", "failed"},
};

/* With the self-test, it is a fenced block that survives being pasted into a bug report. */
static void print_table(struct printer *out, const json_t *host, const struct checkup *checkup,
                        bool fenced)
{
    struct column columns[] = {{.width = 8}, {.width = 14}, {.width = 0}};
    struct table table = {out, columns, COUNT_OF(columns)};

    if (fenced)
        emit(out, "```\nexitlab %s on %s, ", EXITLAB_VERSION, json_text_at(host, "arch"));
    emit(out, "%s, Linux %s\n\n", json_text_at(host, "cpu"), json_text_at(host, "kernel"));
    while (table_pass(&table)) {
        for (const struct check_outcome *outcome = checkup->list;
             outcome < checkup->list + checkup->count; outcome++) {
            table_styled(&table, levels[outcome->level].look, levels[outcome->level].name);
            table_cell(&table, outcome->check);
            table_cell(&table, outcome->detail);
            table_end_row(&table);
            if (outcome->remedy)
                table_note(&table, 2, phrase_of("-> %s", outcome->remedy).text);
        }
    }
    if (fenced) {
        emit(out, "\nhost ");
        json_dumpf(host, out->stream, JSON_COMPACT);
        emit(out, "\n```\n");
    }
}

static void print_json(struct printer *out, json_t *host, const struct checkup *checkup,
                       bool usable)
{
    json_t *report =
        temporary(json_pack("{sb s[] sO}", "usable", usable, "findings", "host", host));

    for (const struct check_outcome *outcome = checkup->list;
         outcome < checkup->list + checkup->count; outcome++)
        json_push(json_at(report, "findings"),
                  json_pack("{ss ss so ss?}", "check", outcome->check, "level",
                            levels[outcome->level].name, "detail", json_text(outcome->detail),
                            "remedy", outcome->remedy));
    /* A failed write shows on the stream, and output_close() reports it. */

    json_dumpf(report, out->stream, JSON_INDENT(2));
    emit(out, "\n");
}

static int doctor(struct invocation *call, struct error *error)
{
    static const char *const formats[] = {"table", "json", NULL};
    int json = option_choice(call, "format", formats, error), failures = 0;
    bool testing = option_given(call, "selftest");
    struct error refusal;

    TRY(json);
    TRY(output_check(call->path, error));

    json_t *host = keep(call, host_inspect());
    struct checkup *checkup = call->memory = calloc(1, sizeof(*checkup));
    if (!host || !checkup)
        return error_no_memory(error);

    bool usable =
        check_kvm(checkup, option_value(call, "device", host_default_device()), &refusal) == 0;
    check_settings(checkup, host);
    check_resources(checkup);
    if (testing && usable) {
        TRY(open_host(call, (struct host_options){0}, error));
        TRY(failures = selftest(&call->plan, checkup, error));
        /* Only a VM tells the counter's rate and step. */
        if (json_object_update(host, keep(call, host_describe(&call->host))))
            return error_no_memory(error);
    }
    TRY(output_open(&call->output, call->path, error));

    FILE *stream = call->output.stream;
    struct printer out = {
        stream,
        SYNTAX_TEXT,
        {output_wants_colour(stream), .terminal = !json && !testing && isatty(fileno(stream))}};
    if (json)
        print_json(&out, host, checkup, usable);
    else
        print_table(&out, host, checkup, testing);
    /* The report is kept, although what it tells may end the command with an error. */
    printer_close(&out);
    TRY(output_close(&call->output, 0, error));
    if (failures)
        return error_failed(error, EPROTO, "%d of the self-test's checks failed", failures);
    if (usable)
        return STATUS_DONE;
    *error = refusal;
    return error_negative(refusal.code);
}

static const struct option_spec options[] = {
    {"selftest", NULL, "also run guests that check exitlab's behaviour here, for a bug report"},
    {"format", "NAME", "table (default) or json"},
    {"output", "FILE", "write there instead of to standard output", 'o'},
    {NULL},
};

const struct command doctor_command = {
    .name = "doctor",
    .purpose = FOR_MEASURING,
    .summary = "check whether this host is fit to measure on, and suggest remedies",
    .details =
        "It changes nothing, and runs no guest without --selftest. The exit status is 3 if KVM is\n"
        "unusable and 1 if the self-test fails; warnings and notes leave it at 0.\n",
    .options = {device_options, options},
    .run = doctor,
};
