/* The table that `run` prints: a row for each result, its other series under it, then the notes. */
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/report/formats.h"
#include "bench/report/heat_map.h"
#include "bench/report/output.h"
#include "bench/report/study.h"
#include "bench/report/timeline.h"
#include "bench/report/verdicts.h"
#include "bench/result/fields.h"
#include "vmm/text.h"

static const char *const figures[] = {"min", "p50", "p90", "p99", "max"};

static void print_coloured(FILE *out, const struct style *style, const char *colour,
                           const char *text)
{
    fputs(style->colour ? colour : "", out);
    print_text(out, text);
    fputs(style->colour ? PLAIN : "", out);
}

static void print_host(FILE *out, const json_t *host, const struct style *style)
{
    const char *banners[HOST_MAX_BANNERS];
    size_t count = host_banners(host, banners);

    print_text_line(out, host_title(host).text);
    for (size_t i = 0; i < count; i++) {
        print_coloured(out, style, YELLOW, banners[i]);
        fputc('\n', out);
    }
}

static void print_cell(FILE *out, const char *text, int width)
{
    print_text(out, text);
    fprintf(out, "%*s", width - (int)min_u64(text_width(text), (uint64_t)width), "");
}

static void print_figures(FILE *out, const json_t *series, const struct style *style)
{
    const json_t *source = style->ticks ? json_object_get(series, "ticks") : series;

    fprintf(out, " %8s", phrase_value(json_object_get(series, "samples")).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        fprintf(out, " %8s", phrase_figure(figure_at(source, figures[i])).text);
    if (!style->ticks)
        fprintf(out, " %9s",
                phrase_figure(figure_at(json_object_get(series, "ticks"), "p50")).text);
}

static void print_pair(FILE *out, const json_t *config)
{
    char line[256] = "";

    if (!json_object_get(config, "host_relation"))
        return;
    text_append(line, sizeof(line), "    vCPU %.0f to %.0f (%s)", figure_at(config, "sender"),
                figure_at(config, "target"), json_text_at(config, "guest_relation"));
    if (json_is_number(json_object_get(config, "sender_cpu")))
        text_append(line, sizeof(line), " on host CPU %.0f to %.0f",
                    figure_at(config, "sender_cpu"), figure_at(config, "target_cpu"));
    else
        text_append(line, sizeof(line), " on any host CPU");
    text_append(line, sizeof(line), " (%s)", json_text_at(config, "host_relation"));
    print_text_line(out, line);
}

static void print_metrics(FILE *out, const json_t *metrics)
{
    const json_t *target_cpu = json_object_get(metrics, "target_cpu_ns_per_op");

    if (json_object_get(metrics, "poll_ns_per_op"))
        fprintf(
            out,
            "    each: %.2f polled, %.2f slept; halted side's host CPU %.0f ns, polling %.0f ns\n",
            figure_at(metrics, "polled_per_op"), figure_at(metrics, "slept_per_op"),
            target_cpu ? json_number_value(target_cpu) : figure_at(metrics, "sender_cpu_ns_per_op"),
            figure_at(metrics, "poll_ns_per_op"));
    if (json_object_get(metrics, "overlap"))
        fprintf(out, "    all VMs: %.0f operations a second, fairness %.3f, overlap %.0f%%\n",
                json_number_at(metrics, "ops_per_second"), json_number_at(metrics, "fairness"),
                100 * json_number_at(metrics, "overlap"));
    if (json_object_get(metrics, "refill_ns_per_load"))
        fprintf(out, "    refill %.1f ns a load; %.0f%% backed by huge host pages\n",
                figure_at(metrics, "refill_ns_per_load"),
                100 * figure_at(metrics, "huge_page_fraction"));
}

/* Our own doorbells and kicks, and the set-up, are shown only on request. */
static void print_monitor_exits(FILE *out, const json_t *vcpu, const struct style *style)
{
    const json_t *rows = json_object_get(vcpu, "exits");

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *type = json_text_at(row, "type");
        bool timed = !strcmp(json_text_at(row, "phase"), "timed");
        double count = json_number_at(row, "count");

        if (!style->verbose && (!timed || !strcmp(type, "call") || !strcmp(type, "signal")))
            continue;
        fprintf(out, "    vCPU %.0f%s: %.0f ", json_number_at(vcpu, "index"),
                timed ? "" : " untimed", count);
        print_text(out, type);
        fprintf(out, " exits, mean %.0f ns in KVM_RUN + %.0f ns in the monitor\n",
                json_number_at(row, "kvm_run_ns") / count,
                json_number_at(row, "monitor_ns") / count);
    }
}

static void print_claims(FILE *out, const json_t *claims)
{
    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *claim = json_array_get(claims, i);
        char line[256] = "";

        text_append(line, sizeof(line), "    %s: %.3f an operation, %s",
                    json_text_at(claim, "source"), figure_at(claim, "per_op"),
                    json_text_at(claim, "verdict"));
        print_text_line(out, line);
    }
}

static void print_measured(FILE *out, const json_t *result, int width, const struct style *style)
{
    const json_t *config = json_object_get(result, "config");
    const json_t *metrics = json_object_get(result, "metrics");
    const json_t *vcpus = json_object_get(result, "vcpus");
    const char *word = result_proof(result);
    const char *name;
    json_t *series;

    print_cell(out, json_text_at(config, "mode"), (int)strlen("kernel"));
    print_figures(out, result, style);
    if (json_is_number(json_object_get(metrics, "exits_per_op")))
        fprintf(out, " %8.2f  ", figure_at(metrics, "exits_per_op"));
    else
        fprintf(out, " %8s  ", "?");
    print_coloured(out, style, strcmp(word, "ok") ? YELLOW : PLAIN, word);
    fputc('\n', out);
    json_object_foreach(json_object_get(result, "series"), name, series) {
        fputs("  ", out);
        print_cell(out, name, width + (int)strlen("kernel") - 1);
        print_figures(out, series, style);
        fputc('\n', out);
    }
    print_pair(out, config);
    print_metrics(out, metrics);
    for (size_t i = 0; i < json_array_size(vcpus); i++)
        print_monitor_exits(out, json_array_get(vcpus, i), style);
    print_timeline(out, result, style);
    if (style->verbose)
        print_claims(out, json_object_get(result, "evidence"));
}

static void print_result(FILE *out, const json_t *result, int width, const struct style *style)
{
    const char *status = json_text_at(result, "status");
    const json_t *warnings = json_object_get(result, "warnings");

    print_cell(out, result_title(result).text, width);
    fputc(' ', out);
    if (strcmp(status, "ok") != 0) {
        print_coloured(out, style, strcmp(status, "failed") ? YELLOW : RED, status);
        fputs(": ", out);
        print_text_line(out, json_text_at(result, "reason"));
        return;
    }
    print_measured(out, result, width, style);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("    ! ", out);
        print_coloured(out, style, YELLOW, text_in(warnings, i));
        fputc('\n', out);
    }
}

static void print_results(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *results = json_object_get(document, "results");
    size_t width = strlen("probe");
    char text[2 * sizeof(struct phrase)] = "";

    for (size_t i = 0; i < json_array_size(results); i++)
        width = max_u64(width, text_width(result_title(json_array_get(results, i)).text));
    snprintf(text, sizeof(text), "%-*s %-6s %8s", (int)width, "probe", "mode", "samples");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        text_append(text, sizeof(text), " %5s %s", figures[i], style->ticks ? "tk" : "ns");
    text_append(text, sizeof(text), "%s exits/op  proof", style->ticks ? "" : " p50 ticks");
    fputc('\n', out);
    print_coloured(out, style, BOLD, text);
    fputc('\n', out);
    for (size_t i = 0; i < json_array_size(results); i++)
        print_result(out, json_array_get(results, i), (int)width, style);
}

/* A study's tables and a heat map stand in for the rows, unless those are asked for. */
bool write_table(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *results = json_object_get(document, "results");
    size_t rows = 0;

    for (size_t i = 0; i < json_array_size(results); i++)
        rows += !result_in_matrix(json_array_get(results, i));
    print_host(out, json_object_get(document, "host"), style);
    print_study(out, document, style, false);
    if (style->verbose || (rows && !json_is_object(json_object_get(document, "study"))))
        print_results(out, document, style);
    print_comparisons(out, document, false);
    return print_heat_maps(out, document, style, false);
}
