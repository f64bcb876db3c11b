#include <string.h>

#include "bench/document/notes.h"
#include "bench/host/fingerprint.h"
#include "bench/report/fold.h"
#include "bench/report/parts.h"
#include "bench/report/table.h"

#define MAX_OUTPUT_LINES 12 /* without -v */

void print_host(struct printer *out, const json_t *document)
{
    const json_t *host = json_at(document, "host");
    struct phrase title = used_kvm(document) ? host_title(host)
                                             : phrase_of("%s, Linux %s", json_text_at(host, "cpu"),
                                                         json_text_at(host, "kernel"));

    if (!host)
        return;
    emit_gap(out);
    if (!on_terminal(out))
        return emit_paragraph(out, "Host: ", title.text);
    emit_styled(out, "soft", title.text);
    emit(out, "\n");
}

void print_notes(struct printer *out, const json_t *notes)
{
    const json_t *lines = notes_as_lines(notes, is_brief(out));

    if (!json_array_size(lines))
        return;
    emit_gap(out);
    if (!on_terminal(out))
        return emit_list(out, NULL, "warnings", lines);
    each_item(lines, i, line) {
        emit_styled(out, "warned", "! ");
        emit(out, "%s\n", text_in(lines, i));
    }
}

static void print_pair(struct printer *out, const json_t *config)
{
    if (!json_at(config, "host_relation") || text_is(config, "on", "host"))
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
        emit(out, "    each: %s polled, %s slept; halted side's host CPU %s, polling %s\n",
             phrase_hundredths(figure_at(metrics, "polled_per_op")).text,
             phrase_hundredths(figure_at(metrics, "slept_per_op")).text,
             phrase_duration(figure_at(metrics, halted)).text,
             phrase_duration(figure_at(metrics, "poll_ns_per_op")).text);
    if (json_at(metrics, "overlap"))
        emit(out, "    all VMs: %.0f operations a second, fairness %.3f, overlap %.0f%%\n",
             figure_at(metrics, "ops_per_second"), figure_at(metrics, "fairness"),
             100 * figure_at(metrics, "overlap"));
    if (json_at(metrics, "refill_ns_per_load"))
        emit(out, "    refill %.1f ns a load; %.0f%% backed by huge host pages\n",
             figure_at(metrics, "refill_ns_per_load"),
             100 * figure_at(metrics, "huge_page_fraction"));
}

/* The proof is ok whether or not the hardware delivered an interrupt, so the path says which. */
static void print_path(struct printer *out, const json_t *result)
{
    const char *path = json_text_at(result, "path");

    if (*path && (figure_at(result, "guest/interrupts") > 0 || out->style.verbose))
        emit(out, "    path: %s\n", path);
    if (json_at(result, "node_memory"))
        emit(out, "    memory of guest %s\n", json_text_at(result, "node_memory"));
    if (json_at(result, "idle_times"))
        emit(out, "    idle times: %s read as %s, median %s\n",
             phrase_whole(figure_at(result, "idle_times/count")).text,
             json_text_at(result, "idle_times/unit"),
             phrase_duration(figure_at(result, "idle_times/median_ns")).text);
}

static void print_workload(struct printer *out, const json_t *result)
{
    const json_t *metrics = json_at(result, "metrics");

    if (!json_at(metrics, "ipis_per_op") || has_command(result))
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

static const char *last_lines(const char *text)
{
    const char *start = text + strlen(text);

    for (size_t ends = 0; start > text && (ends += start[-1] == '\n') <= MAX_OUTPUT_LINES;)
        start--;
    return start;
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
    if (!out->style.verbose)
        text = last_lines(text);
    while (*text) {
        size_t length = strcspn(text, "\n");

        emit(out, "    > %s\n",
             json_string_value(temporary(json_stringn_nocheck(text, length))) ?: "");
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
        double count = figure_at(row, "count");

        if (out->style.verbose ||
            (timed && strcmp(type, "call") != 0 && strcmp(type, "signal") != 0))
            emit(out, "    vCPU %.0f%s: %.0f %s exits, mean %s in KVM_RUN + %s in the monitor\n",
                 figure_at(vcpu, "index"), timed ? "" : " untimed", count, type,
                 phrase_duration(figure_at(row, "kvm_run_ns") / count).text,
                 phrase_duration(figure_at(row, "monitor_ns") / count).text);
    }
}

/* The lines under a measured result's row. A terminal needs -v for most of them. */
static void print_details(struct printer *out, const json_t *result)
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
        emit(out, "    %s: %s an operation, %s\n", json_text_at(claim, "source"),
             isnan(figure_at(claim, "per_op")) ? "-"
                                               : phrase_of("%.3f", figure_at(claim, "per_op")).text,
             json_text_at(claim, "verdict"));
}

static void add_figures(struct table *table, const json_t *series)
{
    const json_t *source = table->out->style.ticks ? json_at(series, "ticks") : series;

    table_number(table, figure_at(series, "samples"));
    table_fields(table, source);
    table_styled(table, "note", on_terminal(table->out) ? sparkline(series).text : "");
    table_fields(table, source);
}

static void add_rows(struct table *table, const json_t *result, bool with_series)
{
    const json_t *measured = result_ok(result) ? result : NULL;
    const char *proof = measured ? result_proof(result) : json_text_at(result, "status");
    bool markdown = table->out->syntax == SYNTAX_MARKDOWN;
    struct phrase title = result_title(result);

    table_cell(table, title.text);
    table_fields(table, result);
    add_figures(table, measured);
    table_number(table, figure_at(measured, "metrics/exits_per_op"));
    table_styled(table,
                 !strcmp(proof, "ok")       ? "good"
                 : !strcmp(proof, "failed") ? "failed"
                                            : "warned",
                 proof);
    if (on_terminal(table->out) && json_at(result, "warnings/0"))
        emit_styled(table->out, "warned", " !");
    table_end_row(table);
    each_member(with_series ? json_at(measured, "series") : NULL, name, series) {
        table_cell(
            table,
            (markdown ? phrase_of("%s (%s)", title.text, name) : phrase_of("  %s", name)).text);
        table_cell(table, "");
        add_figures(table, series);
        table_end_row(table);
    }
    if (measured && !markdown)
        print_details(table->out, result);
}

void print_results(struct printer *out, const json_t *document)
{
    const char *unit = out->style.ticks ? "ticks" : "ns";
    bool brief = is_brief(out);
    struct column columns[] = {
        {"probe", COLUMN_TEXT},
        {"mode", COLUMN_TEXT, .path = "config/mode"},
        {"samples", COLUMN_NUMBER, .spell = phrase_whole, .hidden = brief, .optional = 2},
        {"min", COLUMN_NUMBER, .path = "min", phrase_figure, unit, .optional = 1},
        {"p50", COLUMN_NUMBER, .path = "p50", phrase_figure, unit},
        {"distribution", COLUMN_TEXT, .hidden = !on_terminal(out), .optional = 1},
        {"p90", COLUMN_NUMBER, .path = "p90", phrase_figure, unit, .hidden = brief, .optional = 2},
        {"p99", COLUMN_NUMBER, .path = "p99", phrase_figure, unit},
        {"max", COLUMN_NUMBER, .path = "max", phrase_figure, unit, .hidden = brief, .optional = 2},
        {"p50", COLUMN_NUMBER, .path = "ticks/p50", phrase_figure, "ticks",
         .hidden = out->style.ticks || on_terminal(out)},
        {"exits/op", COLUMN_NUMBER, .spell = phrase_hundredths},
        {"proof", COLUMN_TEXT},
    };
    const json_t *results = json_at(document, "results"), *groups = by_subject(out, results);
    struct table table = {out, columns, COUNT_OF(columns), json_object_size(groups) > 1 ? "  " : "",
                          "  "};

    emit_gap(out);
    while (table_pass(&table)) {
        each_member(groups, subject, rows) {
            table_heading(&table, subject);
            each_item(rows, i, result)
                add_rows(&table, result, !brief || json_array_size(results) == 1);
        }
    }
}
