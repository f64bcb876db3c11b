#include "bench/report/formats.h"

#include <stdio_ext.h>
#include <string.h>
#include <strings.h>

#include "bench/report/heat_map.h"
#include "bench/report/output.h"
#include "bench/report/results.h"
#include "bench/report/study.h"
#include "bench/report/terminal.h"
#include "bench/report/verdicts.h"
#include "bench/util/parse.h"

#define JSON_DIGITS 15

static const struct format formats[] = {
    {"table", ".txt", write_table},
    {"json", ".json", write_json},
    {"csv", ".csv", write_csv},
    {"markdown", ".md", write_markdown},
    {"mail", ".mail", write_mail},
    {"ministat", ".dat", write_ministat},
    {"prometheus", ".prom", write_prometheus},
};

bool write_json(FILE *out, const json_t *document, const struct style *style)
{
    /* JSON escapes the ASCII control characters, but not U+0080 to U+009F. */
    size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS) |
                   (style && style->terminal ? JSON_ENSURE_ASCII : 0);

    return (json_dumpf(document, out, flags) == 0 && fputc('\n', out) != EOF) || ferror(out);
}

/* A study's tables and a heat map stand in for the rows, unless those are asked for. */
bool write_table(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_TEXT, *style};
    bool has_rows = false;

    each_item(json_at(document, "results"), i, result)
        has_rows |= !result_in_matrix(result) && !has_study(document);
    if (on_terminal(&out)) {
        print_study(&out, document, false);
        print_tally(&out, document);
        print_comparisons(&out, document);
        if (style->verbose || has_rows)
            print_results(&out, document);
        print_heat_maps(&out, document);
        if (!style->verbose)
            print_warnings(&out, document);
        emit_gap(&out);
        print_host(&out, json_at(document, "host"));
    } else {
        print_host(&out, json_at(document, "host"));
        print_study(&out, document, !style->verbose);
        if (style->verbose || has_rows)
            print_results(&out, document);
        print_comparisons(&out, document);
        print_heat_maps(&out, document);
    }
    return printer_close(&out);
}

bool write_markdown(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_MARKDOWN, {.ticks = style->ticks}};

    print_host(&out, json_at(document, "host"));
    print_results(&out, document);
    print_study(&out, document, false);
    print_comparisons(&out, document);
    print_heat_maps(&out, document);
    return printer_close(&out);
}

/* A study has its own baselines and units, which plots of its raw results would contradict. */
bool write_mail(FILE *stream, const json_t *document, const struct style *style)
{
    struct printer out = {stream, SYNTAX_MAIL};

    (void)style;
    if (json_at(document, "host"))
        print_host(&out, json_at(document, "host"));
    if (has_study(document))
        print_study(&out, document, true);
    else
        print_dot_plots(&out, document);
    return printer_close(&out);
}

int format_find(const char *name, const char *path, const struct format **format,
                struct error *error)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    const char *names[COUNT_OF(formats) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        names[i] = formats[i].name;
        if (!name && extension && !strcasecmp(extension, formats[i].extension))
            name = formats[i].name;
    }
    if (name ? !strcasecmp(name, "html")
             : extension && !strncasecmp(extension, ".htm", strlen(".htm")))
        return error_input(
            error, "only 'exitlab report' writes HTML, from results saved with -o FILE.json");

    int index = parse_choice("--format", name ? name : "table", names, error);
    TRY(index);
    *format = &formats[index];
    return 0;
}

int format_write(format_writer *write, const char *path, const json_t *document, struct style style,
                 struct error *error)
{
    struct output output;

    TRY(output_open(&output, path, error));
    __fsetlocking(output.stream, FSETLOCKING_BYCALLER); /* writers make many small writes */
    style.terminal = isatty(fileno(output.stream));
    style.colour = output_wants_colour(output.stream);

    int status = write(output.stream, document, &style) ? 0 : error_no_memory(error);
    return output_close(&output, status, error);
}
