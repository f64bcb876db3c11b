/* exitlab doctor: is this host fit to measure on, and what would make it so? */
#include "bench/cli/measuring.h"
#include "bench/cli/selftest.h"
#include "bench/host/checks.h"
#include "bench/report/output.h"
#include "bench/util/json.h"
#include "bench/util/parse.h"
#include "vmm/kvm.h"

enum {
    FORMAT_TABLE,
    FORMAT_JSON
};
static const char *const formats[] = {"table", "json", NULL};

static const struct {
    const char *name;
    const char *colour;
} levels[] = {
    [FINDING_OK] = {"ok", GREEN},
    [FINDING_NOTE] = {"note", CYAN},
    [FINDING_WARNING] = {"warning", YELLOW},
    [FINDING_FAILURE] = {"failure", RED},
};

static void print_findings(FILE *out, const json_t *host, const struct checkup *findings)
{
    bool colour = output_wants_colour(out);
    fprintf(out, "%s, Linux %s\n\n", json_string_value(json_object_get(host, "cpu")),
            json_string_value(json_object_get(host, "kernel")));
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        fprintf(out, "%s%-8s%s %-14s %s\n", colour ? levels[finding->level].colour : "",
                levels[finding->level].name, colour ? PLAIN : "", finding->check, finding->detail);
        if (finding->remedy)
            fprintf(out, "%23s -> %s\n", "", finding->remedy);
    }
}

static int print_findings_json(FILE *out, json_t *host, const struct checkup *findings, bool usable,
                               struct error *error)
{
    json_t *list = json_array();
    bool failed = false;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];
        json_t *entry = json_pack("{ss ss so ss?}", "check", finding->check, "level",
                                  levels[finding->level].name, "detail", json_text(finding->detail),
                                  "remedy", finding->remedy);
        failed |= json_array_append_new(list, entry) < 0;
    }
    json_t *report = json_pack("{sb so sO}", "usable", usable, "findings", list, "host", host);
    /* A failed write shows on the stream, and output_close() reports it. */
    failed = failed || !report || (json_dumpf(report, out, JSON_INDENT(2)) < 0 && !ferror(out));
    fputc('\n', out);
    json_decref(report);
    return failed ? error_no_memory(error) : 0;
}

static int run_selftest(const struct arguments *arguments, struct checkup *findings,
                        struct error *error)
{
    struct host host;

    TRY(open_host(arguments, NULL, &host, error));

    int failures = selftest(&host, findings, error);
    close_host(&host);
    return failures;
}

/* Fenced, so that it survives being pasted into a bug report. */
static void print_block(FILE *out, const json_t *host, const struct checkup *findings)
{
    fprintf(out, "```\nexitlab %s on %s, ", EXITLAB_VERSION, json_text_at(host, "arch"));
    print_findings(out, host, findings);
    fputs("\nhost ", out);
    json_dumpf(host, out, JSON_COMPACT);
    fputs("\n```\n", out);
}

static int examine(const struct arguments *arguments, int format, json_t *host, struct error *error)
{
    struct checkup findings = {0};
    struct error refusal;
    bool usable =
        check_kvm(&findings, option_value(arguments, "device", KVM_DEFAULT_DEVICE), &refusal) == 0;
    check_settings(&findings, host);
    check_resources(&findings);

    bool testing = option_given(arguments, "selftest");
    int failures = testing && usable ? run_selftest(arguments, &findings, error) : 0;
    TRY(failures);

    struct output output;
    int status = 0;
    TRY(output_open(&output, option_value(arguments, "output", NULL), error));
    if (format == FORMAT_JSON)
        status = print_findings_json(output.stream, host, &findings, usable, error);
    else if (testing)
        print_block(output.stream, host, &findings);
    else
        print_findings(output.stream, host, &findings);
    TRY(output_close(&output, status, error));
    if (failures)
        return error_failed(error, EPROTO, "%d of the self-test's checks failed", failures);
    if (usable)
        return STATUS_DONE;
    *error = refusal;
    return error_negative(refusal.code);
}

static int doctor(const struct arguments *arguments, struct error *error)
{
    int format =
        parse_choice("--format", option_value(arguments, "format", "table"), formats, error);
    TRY(format);
    TRY(output_check(option_value(arguments, "output", NULL), error));

    struct host_kind kind = host_identify();
    json_t *host = host_fingerprint(&kind, 0); /* the counter's rate is known only from a vCPU */
    if (!host)
        return error_no_memory(error);
    int status = examine(arguments, format, host, error);
    json_decref(host);
    return status;
}

static const struct option_spec options[] = {
    {"device", "PATH", "the KVM device (default " KVM_DEFAULT_DEVICE ")"},
    {"selftest", NULL, "also run guests that check exitlab's behaviour here, for a bug report"},
    {"format", "NAME", "table (default) or json"},
    {"output", "FILE", "write there instead of to standard output", 'o'},
    {NULL},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "check whether this host is fit to measure on, and suggest remedies",
    .details =
        "It changes nothing, and runs no guest without --selftest. The exit status is 3 if KVM is\n"
        "unusable and 1 if the self-test fails; warnings and notes leave it at 0.\n",
    .options = {options},
    .run = doctor,
};
