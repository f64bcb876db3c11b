/* GitHub-flavoured Markdown: the host, a table of results, and their notes. */
#include <ctype.h>
#include <string.h>

#include "bench/host/fingerprint.h"
#include "bench/report/formats.h"
#include "bench/report/heat_map.h"
#include "bench/report/study.h"
#include "bench/report/verdicts.h"
#include "bench/result/fields.h"

static const char *const figures[] = {"min", "p50", "p90", "p99", "max"};

void print_markdown_text(FILE *out, const char *text)
{
    for (const char *next = text; *next; next++) {
        bool inside_word =
            next > text && isalnum((unsigned char)next[-1]) && isalnum((unsigned char)next[1]);
        size_t control = control_length(next);

        if (control) {
            fputc(' ', out);
            next += control - 1;
        } else if (*next == '<' || *next == '&') {
            fputs(*next == '<' ? "&lt;" : "&amp;", out);
        } else {
            if (strchr("\\`*[]>|~#$", *next) || (*next == '_' && !inside_word))
                fputc('\\', out);
            fputc(*next, out);
        }
    }
}

void print_markdown_cell(FILE *out, const char *text)
{
    fputs("| ", out);
    print_markdown_text(out, text);
    fputc(' ', out);
}

static void print_row(FILE *out, const char *title, const json_t *result, const json_t *series,
                      const struct style *style)
{
    const json_t *source = style->ticks ? json_object_get(series, "ticks") : series;
    double exits = result ? figure_at(json_object_get(result, "metrics"), "exits_per_op") : NAN;

    print_markdown_cell(out, title);
    print_markdown_cell(out, json_text_at(json_object_get(result, "config"), "mode"));
    print_markdown_cell(out, phrase_value(json_object_get(series, "samples")).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        print_markdown_cell(out, phrase_figure(figure_at(source, figures[i])).text);
    print_markdown_cell(out, isnan(exits) ? "" : phrase_of("%.2f", exits).text);
    print_markdown_cell(out, !result             ? ""
                             : result_ok(result) ? result_proof(result)
                                                 : json_text_at(result, "status"));
    fputs("|\n", out);
}

static void print_rows(FILE *out, const json_t *result, const struct style *style)
{
    const json_t *measured = result_ok(result) ? result : NULL;
    struct phrase title = result_title(result);
    const char *name;
    json_t *series;

    print_row(out, title.text, result, measured, style);
    json_object_foreach(json_object_get(measured, "series"), name, series)
        print_row(out, phrase_of("%s (%s)", title.text, name).text, NULL, series, style);
}

static void print_note(FILE *out, const json_t *result, const char *note, bool *first)
{
    fputs(*first ? "\n- " : "- ", out);
    *first = false;
    print_markdown_text(out, result_title(result).text);
    fputs(": ", out);
    print_markdown_text(out, note);
    fputc('\n', out);
}

static void print_notes(FILE *out, const json_t *results)
{
    bool first = true;

    for (size_t r = 0; r < json_array_size(results); r++) {
        const json_t *result = json_array_get(results, r);
        const json_t *warnings = json_object_get(result, "warnings");

        if (!result_ok(result))
            print_note(out, result, json_text_at(result, "reason"), &first);
        for (size_t i = 0; i < json_array_size(warnings); i++)
            print_note(out, result, text_in(warnings, i), &first);
    }
}

bool write_markdown(FILE *out, const json_t *document, const struct style *style)
{
    const json_t *host = json_object_get(document, "host");
    const json_t *results = json_object_get(document, "results");
    const char *banners[HOST_MAX_BANNERS];
    size_t count = host_banners(host, banners);

    fputs("Host: ", out);
    print_markdown_text(out, host_title(host).text);
    fputs("\n\n", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "> %s\n\n", banners[i]);
    fputs("| probe | mode | samples ", out);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        fprintf(out, "| %s %s ", figures[i], style->ticks ? "ticks" : "ns");
    fputs("| exits/op | proof |\n|---|---|--:|--:|--:|--:|--:|--:|--:|---|\n", out);
    for (size_t i = 0; i < json_array_size(results); i++)
        print_rows(out, json_array_get(results, i), style);
    print_notes(out, results);
    print_study(out, document, style, true);
    print_comparisons(out, document, true);
    return print_heat_maps(out, document, style, true);
}
