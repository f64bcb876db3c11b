#include "bench/report/results.h"

#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/report/readable.h"
#include "bench/report/table.h"
#include "bench/report/terminal.h"
#include "bench/report/timeline.h"

void print_host(struct printer *out, const json_t *host)
{
    const char *lines[1 + HOST_MAX_BANNERS];
    size_t count = 1 + host_banners(host, lines + 1);
    struct phrase title = host_title(host);

    lines[0] = title.text;
    for (size_t i = out->syntax == SYNTAX_HTML; i < count; i++) {
        if (out->syntax == SYNTAX_HTML) {
            emit(out, "<p class='banner'>%s</p>\n", lines[i]);
        } else if (out->syntax == SYNTAX_MARKDOWN) {
            emit(out, i ? "> %s\n\n" : "Host: %s\n\n", lines[i]);
        } else if (out->syntax == SYNTAX_MAIL) {
            emit_paragraph(out, "", lines[i]);
        } else {
            emit_styled(out, i ? "warned" : "soft", lines[i]);
            emit(out, "\n");
        }
    }
}

static void print_pair(struct printer *out, const json_t *config)
{
    if (!json_at(config, "host_relation"))
        return;
    emit(out, "    vCPU %.0f to %.0f (%s) on ", figure_at(config, "sender"),
         figure_at(config, "target"), json_text_at(config, "guest_relation"));
    if (json_is_number(json_at(config, "sender_cpu")))
        emit(out, "host CPU %.0f to %.0f", figure_at(config, "sender_cpu"),
             figure_at(config, "target_cpu"));
    else
        emit(out, "any host CPU");
    emit(out, " (%s%s%s)\n", json_text_at(config, "host_relation"),
         json_at(config, "host_shares") ? ", share " : "", json_text_at(config, "host_shares"));
}

static void print_metrics(struct printer *out, const json_t *metrics)
{
    const char *halted =
        json_at(metrics, "target_cpu_ns_per_op") ? "target_cpu_ns_per_op" : "sender_cpu_ns_per_op";

    if (json_at(metrics, "poll_ns_per_op"))
        emit(out,
             "    each: %.2f polled, %.2f slept; halted side's host CPU %.0f ns, polling %.0f ns\n",
             figure_at(metrics, "polled_per_op"), figure_at(metrics, "slept_per_op"),
             figure_at(metrics, halted), figure_at(metrics, "poll_ns_per_op"));
    if (json_at(metrics, "overlap"))
        emit(out, "    all VMs: %.0f operations a second, fairness %.3f, overlap %.0f%%\n",
             json_number_at(metrics, "ops_per_second"), json_number_at(metrics, "fairness"),
             100 * json_number_at(metrics, "overlap"));
    if (json_at(metrics, "refill_ns_per_load"))
        emit(out, "    refill %.1f ns a load; %.0f%% backed by huge host pages\n",
             figure_at(metrics, "refill_ns_per_load"),
             100 * figure_at(metrics, "huge_page_fraction"));
}

/* The proof is ok whether or not the hardware removed an exit, so the path says which it was. */
static void print_path(struct printer *out, const json_t *result)
{
    const char *path = json_text_at(result, "path");
    bool notable = json_number_at(result, "guest/interrupts") > 0 ||
                   !strncmp(path, "virtualised", strlen("virtualised"));

    if (*path && (notable || out->style.verbose))
        emit(out, "    path: %s\n", path);
}

static void print_workload(struct printer *out, const json_t *result)
{
    const json_t *metrics = json_at(result, "metrics");

    if (!json_at(metrics, "ipis_per_op"))
        return;
    emit(out, "    each: %s IPIs, %s context switches",
         phrase_hundredths(figure_at(metrics, "ipis_per_op")).text,
         phrase_hundredths(figure_at(metrics, "switches_per_op")).text);
    if (json_is_number(json_at(metrics, "halt_exits_per_op")))
        emit(out, ", %.2f halt exits", figure_at(metrics, "halt_exits_per_op"));
    if (json_is_number(json_at(metrics, "same_cpu_share")))
        emit(out, "; %.0f%% on one CPU", 100 * figure_at(metrics, "same_cpu_share"));
    if (text_is(result, "config/on", "host"))
        emit(out, "; on the host");
    else if (*json_text_at(result, "config/guest_kernel"))
        emit(out, "; Linux %s in the guest", json_text_at(result, "config/guest_kernel"));
    emit(out, "\n");
}

void print_program_output(struct printer *out, const json_t *result)
{
    const char *text = json_string_value(json_at(result, "output"));

    if (!text)
        return;
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<pre>");
    emit(out, "    exit status %s; output:\n",
         phrase_whole(figure_at(result, "metrics/exit_status")).text);
    while (*text) {
        size_t length = strcspn(text, "\n");

        emit(out, on_terminal(out) ? QUOTED "%s\n" : "      %s\n",
             json_string_value(scratch_keep(&out->scratch, json_stringn_nocheck(text, length)))
                 ?: "");
        text += length + (text[length] == '\n');
    }
    if (out->syntax == SYNTAX_HTML)
        emit(out, "</pre>\n");
}

/* Exits during set-up, and the monitor's own calls and signals, are shown only on request. */
static void print_monitor_exits(struct printer *out, const json_t *vcpu)
{
    each_item(json_at(vcpu, "exits"), i, row) {
        const char *type = json_text_at(row, "type");
        bool timed = text_is(row, "phase", "timed");
        double count = json_number_at(row, "count");

        if (out->style.verbose ||
            (timed && strcmp(type, "call") != 0 && strcmp(type, "signal") != 0))
            emit(out,
                 "    vCPU %.0f%s: %.0f %s exits, mean %.0f ns in KVM_RUN + %.0f ns in the "
                 "monitor\n",
                 json_number_at(vcpu, "index"), timed ? "" : " untimed", count, type,
                 json_number_at(row, "kvm_run_ns") / count,
                 json_number_at(row, "monitor_ns") / count);
    }
}

/* The lines under a measured result's row. A terminal needs -v for most of them. */
static void print_result_notes(struct printer *out, const json_t *result)
{
    bool brief = is_brief(out);

    print_pair(out, brief ? NULL : json_at(result, "config"));
    print_path(out, result);
    print_metrics(out, json_at(result, "metrics"));
    print_workload(out, result);
    print_program_output(out, result);
    each_item(brief ? NULL : json_at(result, "vcpus"), i, vcpu)
        print_monitor_exits(out, vcpu);
    print_timeline(out, result);
    each_item(out->style.verbose ? json_at(result, "evidence") : NULL, i, claim)
        emit(out, "    %s: %.3f an operation, %s\n", json_text_at(claim, "source"),
             figure_at(claim, "per_op"), json_text_at(claim, "verdict"));
    each_item(brief ? NULL : json_at(result, "warnings"), i, warning) {
        emit(out, "    ! ");
        emit_styled(out, "warned", json_string_value(warning));
        emit(out, "\n");
    }
}

static void add_figures(struct table *table, const json_t *series)
{
    const json_t *source = table->out->style.ticks ? json_at(series, "ticks") : series;

    table_cell(table, phrase_value(json_at(series, "samples")).text);
    table_fields(table, source);
    if (on_terminal(table->out)) {
        table_styled(table, "note", sparkline(series).text);
        table_fields(table, source);
    }
}

static void add_text_rows(struct table *table, const json_t *result, bool with_series)
{
    const char *status = json_text_at(result, "status"), *proof = result_proof(result);
    double exits = figure_at(result, "metrics/exits_per_op");

    table_cell(table, result_title(result).text);
    if (!result_ok(result)) {
        table_cell(table, "");
        emit_styled(table->out, strcmp(status, "failed") ? "warned" : "failed", status);
        emit(table->out, ": %s", json_text_at(result, "reason"));
        table_end_row(table);
        return;
    }
    table_fields(table, result);
    add_figures(table, result);
    table_cell(table, isnan(exits) ? "?" : phrase_hundredths(exits).text);
    table_styled(table, strcmp(proof, "ok") ? "warned" : "good", proof);
    if (on_terminal(table->out) && json_at(result, "warnings/0"))
        emit_styled(table->out, "warned", " !");
    table_end_row(table);
    each_member(with_series ? json_at(result, "series") : NULL, name, series) {
        table_double_cell(table, phrase_of("  %s", name).text);
        add_figures(table, series);
        table_end_row(table);
    }
    print_result_notes(table->out, result);
}

/* `result` is NULL in the row of a further series, and `series` if nothing was measured. */
static void add_markdown_row(struct table *table, struct phrase title, const json_t *result,
                             const json_t *series)
{
    double exits = figure_at(result, "metrics/exits_per_op");

    table_cell(table, title.text);
    table_fields(table, result);
    add_figures(table, series);
    table_cell(table, isnan(exits) ? "" : phrase_hundredths(exits).text);
    table_cell(table, result_ok(result) ? result_proof(result) : json_text_at(result, "status"));
    table_end_row(table);
}

static void add_markdown_rows(struct table *table, const json_t *result)
{
    const json_t *measured = result_ok(result) ? result : NULL;
    struct phrase title = result_title(result);

    add_markdown_row(table, title, result, measured);
    each_member(json_at(measured, "series"), name, series)
        add_markdown_row(table, phrase_of("%s (%s)", title.text, name), NULL, series);
}

/* A Markdown table cannot hold notes, so reasons and warnings follow it as a list. */
static void print_markdown_notes(struct printer *out, const json_t *results)
{
    size_t notes = 0;

    each_item(results, r, result) {
        if (!result_ok(result))
            emit(out, notes++ ? "- %s: %s\n" : "\n- %s: %s\n", result_title(result).text,
                 json_text_at(result, "reason"));
        each_item(json_at(result, "warnings"), i, warning)
            emit(out, notes++ ? "- %s: %s\n" : "\n- %s: %s\n", result_title(result).text,
                 json_string_value(warning));
    }
}

void print_results(struct printer *out, const json_t *document)
{
    bool markdown = out->syntax == SYNTAX_MARKDOWN, ticks = out->style.ticks;
    spelling *spell = ticks ? phrase_figure : phrase_duration;
    bool brief = is_brief(out);
#define TITLE(name) (!ticks ? name " ns" : markdown ? name " ticks" : name " tk")
    struct column fixed[] = {
        {"probe", COLUMN_TEXT},
        {"mode", COLUMN_TEXT, 6, "config/mode"},
        {"samples", COLUMN_NUMBER, 8},
        {TITLE("min"), COLUMN_NUMBER, 8, "min", phrase_figure},
        {TITLE("p50"), COLUMN_NUMBER, 8, "p50", phrase_figure},
        {TITLE("p90"), COLUMN_NUMBER, 8, "p90", phrase_figure},
        {TITLE("p99"), COLUMN_NUMBER, 8, "p99", phrase_figure},
        {TITLE("max"), COLUMN_NUMBER, 8, "max", phrase_figure},
        {"p50 ticks", COLUMN_NUMBER, 9, "ticks/p50", phrase_figure, .hidden = ticks || markdown},
        {"exits/op", COLUMN_NUMBER, 8},
        {"proof", COLUMN_TEXT, .gap = "  "},
    };
    struct column for_reader[] = {
        {"", COLUMN_TEXT},
        {"mode", COLUMN_TEXT, .path = "config/mode"},
        {"samples", COLUMN_NUMBER, .hidden = brief, .optional = 2},
        {ticks ? "median ticks" : "median", COLUMN_NUMBER, .path = "p50", spell},
        {"min", COLUMN_NUMBER, .path = "min", spell, .optional = 1},
        {"distribution", COLUMN_TEXT, .gap = " ", .optional = 1},
        {"p99", COLUMN_NUMBER, .path = "p99", spell, .gap = " "},
        {"max", COLUMN_NUMBER, .path = "max", spell, .hidden = brief, .optional = 2},
        {"exits/op", COLUMN_NUMBER},
        {"proof", COLUMN_TEXT},
    };
    struct table table = on_terminal(out)
                             ? (struct table){out, for_reader, COUNT_OF(for_reader), .gap = "  "}
                             : (struct table){out, fixed, COUNT_OF(fixed)};
    const json_t *results = json_at(document, "results"), *groups = by_subject(out, results);

    table.indent = json_object_size(groups) > 1 ? "  " : "";
    if (!markdown)
        emit_gap(out);
    while (table_pass(&table)) {
        each_member(groups, subject, rows) {
            table_heading(&table, subject);
            each_item(rows, i, result) {
                if (markdown)
                    add_markdown_rows(&table, result);
                else
                    add_text_rows(&table, result, !brief || json_array_size(results) == 1);
            }
        }
    }
    if (markdown)
        print_markdown_notes(out, results);
}
