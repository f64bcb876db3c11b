/* Showing comparisons, as plain text or Markdown. */
#include <string.h>

#include "bench/report/verdicts.h"
#include "bench/result/fields.h"

static void print_line(FILE *out, bool markdown, const char *indent, struct phrase line)
{
    fputs(!markdown ? indent : *indent ? "- " : "", out);
    (markdown ? print_markdown_text : print_text)(out, line.text);
    fputc('\n', out);
}

static struct phrase percent(const json_t *comparison, const char *key)
{
    double value = figure_at(comparison, key);

    if (!json_object_get(comparison, key))
        return phrase_of("-");
    return isnan(value) ? phrase_of("+inf") : phrase_of("%+.1f%%", value);
}

struct verdict_row verdict_header(const json_t *report)
{
    double alpha = figure_at(json_object_get(report, "criteria"), "alpha");

    return (struct verdict_row){
        {{"against the first"},
         {"first ns"},
         {"this ns"},
         {"change"},
         isnan(alpha) ? phrase_of("interval") : phrase_of("%g%% interval", 100 * (1 - alpha)),
         {"Holm p"},
         {"verdict"}}};
}

struct verdict_row verdict_row(const json_t *report, const json_t *one)
{
    const char *gate = json_text_at(one, "gate"), *title = json_text_at(one, "title");
    struct phrase name = phrase_of("%s", *title ? title : json_text_at(one, "probe"));
    struct phrase verdict = phrase_of("%s", json_text_at(one, "verdict"));
    double p_value = figure_at(one, "p_adjusted");

    if (json_array_size(json_object_get(report, "files")) > 2)
        name = phrase_of("%s in %s", name.text, json_text_at(one, "file"));
    if (json_number_at(one, "runs_needed") > 0)
        verdict = phrase_of("%s: needs %.0f runs a side", verdict.text,
                            json_number_at(one, "runs_needed"));
    if (*gate)
        verdict = phrase_of("%s (gate: %s)", verdict.text, gate);
    return (struct verdict_row){{
        name,
        phrase_figure(figure_at(one, "before")),
        phrase_figure(figure_at(one, "after")),
        percent(one, "change_pct"),
        phrase_of("%s to %s", percent(one, "low_pct").text, percent(one, "high_pct").text),
        isnan(p_value) ? phrase_of("-") : phrase_of("%.2g", p_value),
        verdict,
    }};
}

static void print_row(FILE *out, struct verdict_row *row, const size_t *widths, bool markdown)
{
    for (size_t i = 0; i < VERDICT_COLUMNS; i++) {
        char *text = row->cells[i].text;

        make_printable(text);
        if (markdown)
            print_markdown_cell(out, text);
        else if (i == VERDICT_COLUMNS - 1)
            fputs(text, out);
        else
            fprintf(out, i ? "%*s  " : "%-*s  ", (int)(widths[i] + strlen(text) - text_width(text)),
                    text);
    }
    fputs(markdown ? "|\n" : "\n", out);
}

void print_comparisons(FILE *out, const json_t *report, bool markdown)
{
    const json_t *comparisons = json_object_get(report, "comparisons");
    const json_t *criteria = json_object_get(report, "criteria");
    struct verdict_row header = verdict_header(report);
    size_t count = json_array_size(comparisons), widths[VERDICT_COLUMNS] = {0};

    if (!count)
        return;
    for (size_t r = 0; r <= count; r++) {
        struct verdict_row row =
            r < count ? verdict_row(report, json_array_get(comparisons, r)) : header;

        for (size_t i = 0; i < VERDICT_COLUMNS; i++)
            widths[i] = max_u64(widths[i], text_width(row.cells[i].text));
    }
    fputc('\n', out);
    print_row(out, &header, widths, markdown);
    fputs(markdown ? "|---|--:|--:|--:|--:|--:|---|\n" : "", out);
    for (size_t r = 0; r < count; r++) {
        struct verdict_row row = verdict_row(report, json_array_get(comparisons, r));

        print_row(out, &row, widths, markdown);
    }
    fprintf(out,
            "\nFrom each fresh VM's median; the change is the median over all pairs of VMs.\n"
            "\"same\" is within %g%%; \"inconclusive\" calls for more runs.\n",
            figure_at(criteria, "min_effect_pct"));
}

struct phrase unmatched_line(const json_t *one)
{
    return phrase_of("%s in %s: %s", json_text_at(one, "title"), json_text_at(one, "file"),
                     json_text_at(one, "reason"));
}

struct phrase difference_line(const json_t *one)
{
    struct phrase before = phrase_value(json_object_get(one, "before"));
    struct phrase after = phrase_value(json_object_get(one, "after"));

    return phrase_of("%s: %s, but %s in %s", json_text_at(one, "key"),
                     *before.text ? before.text : "unset", *after.text ? after.text : "unset",
                     json_text_at(one, "file"));
}

static void print_list(FILE *out, bool markdown, const char *heading, const json_t *list,
                       struct phrase (*line)(const json_t *item))
{
    if (json_array_size(list))
        fprintf(out, "\n%s:\n%s", heading, markdown ? "\n" : "");
    for (size_t i = 0; i < json_array_size(list); i++)
        print_line(out, markdown, "  ", line(json_array_get(list, i)));
}

static bool print_report(FILE *out, const json_t *report, bool markdown)
{
    print_line(out, markdown, "",
               phrase_of("Files: %s", phrase_value(json_object_get(report, "files")).text));
    print_comparisons(out, report, markdown);
    print_list(out, markdown, "Unmatched or not measured", json_object_get(report, "unmatched"),
               unmatched_line);
    print_list(out, markdown, "Settings and hosts differ", json_object_get(report, "differences"),
               difference_line);
    print_list(out, markdown, "Warnings", json_object_get(report, "warnings"), phrase_value);
    return true;
}

bool write_verdicts(FILE *out, const json_t *report, const struct style *style)
{
    (void)style;
    return print_report(out, report, false);
}

bool write_verdicts_markdown(FILE *out, const json_t *report, const struct style *style)
{
    (void)style;
    return print_report(out, report, true);
}

bool write_verdicts_csv(FILE *out, const json_t *report, const struct style *style)
{
    static const char *const leading[] = {"probe", "change_pct", "p_value", "verdict", NULL};
    json_t *rows = json_copy(json_object_get(report, "comparisons"));
    bool complete = !json_array_extend(rows, json_object_get(report, "unmatched")) &&
                    print_csv(out, rows, leading);

    (void)style;
    json_decref(rows);
    return complete;
}
