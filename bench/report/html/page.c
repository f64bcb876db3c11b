/* The page's frame, and the order of its parts. */
#include <string.h>

#include "bench/document/notes.h"
#include "bench/report/html/html.h"
#include "bench/report/parts.h"

EMBED_FILE(html_style_sheet, "bench/report/html/style.css");

static struct phrase page_question(const json_t *page)
{
    const json_t *files = json_at(page, "files"), *results = json_at(files, "0/document/results");
    const char *name = result_name(json_array_get(results, 0));

    if (json_array_size(files) > 1)
        return phrase_of("What changed from %s to %s?", json_text_at(files, "0/name"),
                         json_array_size(files) > 2 ? "the other files"
                                                    : json_text_at(files, "1/name"));
    if (json_at(files, "0/document/watch"))
        return phrase_of("Where does this VM's host CPU go?");
    if (*json_text_at(files, "0/document/study/title"))
        return phrase_of("%s", json_text_at(files, "0/document/study/title"));
    each_item(results, i, result)
        name = strcmp(name, result_name(result)) ? "" : name;
    name = *name ? name : "each operation";
    if (result_in_matrix(json_array_get(results, 0)))
        return phrase_of("What does %s cost between each pair of vCPUs?", name);
    if (is_sweep(results))
        return phrase_of("How does the cost of %s change with its settings?", name);
    return phrase_of("What does %s cost on this host?", name);
}

static void print_head(struct printer *out, const char *question)
{
    emit(out,
         "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
         "<meta http-equiv='Content-Security-Policy' "
         "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
         "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
         "<title>%s</title>\n<style>\n",
         question);
    fputs((const char *)html_style_sheet, out->stream);
    emit(out, "</style></head>\n<body><h1>%s</h1>\n", question);
}

static void print_origin(struct printer *out, const json_t *document)
{
    const json_t *command = json_at(document, "command"), *host = json_at(document, "host");

    if (json_array_size(command)) {
        emit(out, "<p><code>exitlab");
        each_item(command, i, word)
            emit(out, " %s", phrase_quoted(json_string_value(word)).text);
        emit(out, "</code></p>\n");
    }
    emit(out, "<details><summary>%s</summary>", host_title(host).text);
    html_members(out, host);
    if (*json_text_at(document, "version"))
        emit(out, "<p class='soft'>Measured by exitlab %s.</p>", json_text_at(document, "version"));
    emit(out, "</details>\n");
}

/* The fastest and slowest result, and how many have proof or no figure. */
static void print_extremes(struct printer *out, const json_t *results)
{
    const json_t *least = NULL, *most = NULL;
    size_t proven = 0, measured = 0;

    each_item(results, i, result) {
        double p50 = result_median(result);

        if (isnan(p50))
            continue;
        measured++;
        proven += !strcmp(result_proof(result), "ok");
        least = !least || p50 < figure_at(least, "p50") ? result : least;
        most = !most || p50 > figure_at(most, "p50") ? result : most;
    }
    if (!measured)
        return;
    emit(out,
         least == most ? "<p class='answer'>The median is <b>%s</b> (%s)"
                       : "<p class='answer'>Medians run from <b>%s</b> (%s)",
         phrase_duration(figure_at(least, "p50")).text, result_title(least).text);
    if (least != most)
        emit(out, " to <b>%s</b> (%s)", phrase_duration(figure_at(most, "p50")).text,
             result_title(most).text);
    emit(out, ". Proof is ok for %zu of %zu.", proven, measured);
    if (measured < json_array_size(results))
        emit(out, " Not measured: %zu.", json_array_size(results) - measured);
    emit(out, "</p>\n");
}

/* Returns whether that included the table of all results. */
static bool print_answer(struct printer *out, const json_t *document, const json_t *groups,
                         size_t index)
{
    const json_t *results = json_at(document, "results");
    bool swept = false;

    if (has_study(document)) {
        print_study(out, document);
        return false;
    }
    print_watch(out, document);
    if (!json_array_size(results) && !json_at(document, "watch"))
        emit(out, "<p>This file has no results.</p>\n");
    print_extremes(out, results);
    print_tally(out, document);
    each_member(groups, name, group) {
        swept |= is_sweep(group);
        if (is_sweep(group))
            html_sweep_chart(out, group);
        print_heat_map(out, group);
    }
    if (json_at(document, "comparisons/0")) {
        emit(out, "<details><summary>Each point against the first</summary>\n");
        print_comparisons(out, document);
        emit(out, "</details>\n");
    }
    if (!swept)
        html_overview(out, results, index);
    return !swept;
}

static void print_file(struct printer *out, const json_t *file, size_t index)
{
    const json_t *document = json_at(file, "document"), *results = json_at(document, "results");
    const json_t *groups = results_by_name(document);

    bool listed = print_answer(out, document, groups, index);
    print_command_results(out, document);
    print_notes(out, document_notes(document));
    emit(out, "<h2>Details</h2>\n");
    print_origin(out, document);
    emit(out,
         "<details><summary>Every result, with its distribution, evidence and guest</summary>\n");
    if (!listed)
        html_overview(out, results, index);
    each_member(has_study(document) ? NULL : groups, name, group)
        html_sweep_runs(out, group);
    html_cards(out, results, index, json_array_size(results) == 1);
    html_topologies(out, results);
    emit(out, "</details>\n");
}

static void print_compared(struct printer *out, const json_t *files, const json_t *compared)
{

    print_tally(out, compared);
    if (!json_at(compared, "comparisons/0"))
        emit(out, "<p>The files have no measured result in common.</p>\n");
    print_comparisons(out, compared);
    print_command_results(out, compared);
    print_notes(out, document_notes(compared));
    each_item(files, i, file) {
        emit(out, "<details class='file'><summary>%s</summary>\n", json_text_at(file, "name"));
        if (has_study(json_at(file, "document")))
            emit_heading(out, true, json_text_at(file, "document/study/title"));
        print_file(out, file, i);
        emit(out, "</details>\n");
    }
}

void write_html(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_HTML, {.verbose = true}};

    (void)style;
    print_head(&out, page_question(document).text);
    if (json_at(document, "compared"))
        print_compared(&out, json_at(document, "files"), json_at(document, "compared"));
    else
        print_file(&out, json_at(document, "files/0"), 0);
    emit(&out, "</body></html>\n");
}
