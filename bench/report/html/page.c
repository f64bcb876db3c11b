/* The page's frame, and the order of its parts. */
#include "bench/report/html/html.h"

#include "bench/report/heat_map.h"
#include "bench/report/html/results.h"
#include "bench/report/html/topology.h"
#include "bench/report/results.h"
#include "bench/report/study.h"
#include "bench/report/verdicts.h"

EMBED_FILE(html_style_sheet, "bench/report/html/style.css");

static void print_head(struct printer *out, const json_t *files)
{
    emit(out,
         "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
         "<meta http-equiv='Content-Security-Policy' "
         "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
         "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
         "<title>exitlab report: %s</title>\n<style>\n",
         json_text_at(files, "0/name"));
    fputs((const char *)html_style_sheet, out->stream);
    emit(out, "</style></head>\n<body><h1>exitlab report</h1>\n");
    if (json_array_size(files) < 2)
        return;
    emit(out, "<nav><a href='#compared'>Comparison</a>");
    each_item(files, i, file)
        emit(out, " <a href='#f%zu'>%s</a>", i, json_text_at(file, "name"));
    emit(out, "</nav>\n");
}

static void print_origin(struct printer *out, const json_t *document)
{
    const json_t *command = json_at(document, "command"), *host = json_at(document, "host");

    if (json_array_size(command)) {
        emit(out, "<p><code>exitlab");
        each_item(command, i, word)
            emit(out, " %s", json_string_value(word));
        emit(out, "</code></p>\n");
    }
    emit(out, "<details><summary>%s</summary>", host_title(host).text);
    html_members(out, host);
    if (*json_text_at(document, "version"))
        emit(out, "<p class='soft'>Measured by exitlab %s.</p>", json_text_at(document, "version"));
    emit(out, "</details>\n");
    print_host(out, host);
}

static void print_file(struct printer *out, const json_t *file, size_t index)
{
    const json_t *document = json_at(file, "document"), *results = json_at(document, "results");
    const json_t *groups = printer_keep(out, results_by_name(document));

    emit(out, "<section id='f%zu'><h2>%s</h2>\n", index, json_text_at(file, "name"));
    print_origin(out, document);
    if (!json_array_size(results))
        emit(out, "<p>This file has no results.</p>\n");
    print_study(out, document, true);
    html_overview(out, results, index);
    each_item(groups, i, group) {
        print_heat_map(out, group);
        if (!has_study(document))
            html_sweep(out, group);
    }
    if (json_at(document, "comparisons/0"))
        emit_heading(out, true, "Each point against the first");
    print_comparisons(out, document);
    html_topologies(out, results);
    html_cards(out, results, index, !has_study(document));
    emit(out, "</section>\n");
}

bool write_html(FILE *stream, const json_t *document, const struct style *style)
{
    const json_t *files = json_at(document, "files"), *compared = json_at(document, "compared");
    struct printer out = {stream, SYNTAX_HTML};

    (void)style;
    print_head(&out, files);
    if (compared) {
        emit(&out, "<section id='compared'><h2>Against %s</h2>\n", json_text_at(files, "0/name"));
        emit_list(&out, NULL, "warnings", json_at(compared, "warnings"));
        if (!json_at(compared, "comparisons/0"))
            emit(&out, "<p>The files have no measured result in common.</p>\n");
        print_comparisons(&out, compared);
        print_mismatches(&out, compared);
        emit(&out, "</section>\n");
    }
    each_item(files, i, file)
        print_file(&out, file, i);
    emit(&out, "</body></html>\n");
    return printer_close(&out);
}
