#include "bench/report/formats.h"

#include <stdio_ext.h>
#include <string.h>
#include <strings.h>

#include "bench/document/notes.h"
#include "bench/report/output.h"
#include "bench/report/parts.h"
#include "bench/result/write.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

static const struct format formats[] = {
    {"table", ".txt", write_table, true},
    {"json", ".json", write_json, true},
    {"csv", ".csv", write_csv},
    {"markdown", ".md", write_markdown, true},
    {"mail", ".mail", write_mail, true},
    {"ministat", ".dat", write_ministat},
    {"prometheus", ".prom", write_prometheus},
};

/* JSON escapes the ASCII control characters, but not U+0080 to U+009F, which a terminal obeys. */
void write_json(FILE *out, const json_t *document, const struct style *style)
{
    dump_json(out, document, style && style->terminal);
}

/* So that whoever reads a mail can repeat it. A long line goes on as it would in a shell. */
static void print_command(struct printer *out, const json_t *document)
{
    size_t column = strlen("  exitlab");

    if (!json_at(document, "command/0"))
        return;
    emit(out, "Measured with exitlab %s:\n  exitlab", json_text_at(document, "version"));
    each_item(json_at(document, "command"), i, word) {
        struct phrase quoted = phrase_quoted(json_string_value(word));
        bool fits = (column += 1 + strlen(quoted.text)) + strlen(" \\") <= MAIL_COLUMNS;

        emit(out, fits ? " %s" : " \\\n    %s", quoted.text);
        column = fits ? column : strlen("    ") + strlen(quoted.text);
    }
    emit(out, "\n");
}

/*
 * Every format for people has these parts, with the answer first. A study's tables and a heat map
 * stand in for the rows, and so do a mail's plots.
 */
static void print_document(struct printer *out, const json_t *document)
{
    bool mail = out->syntax == SYNTAX_MAIL, study = has_study(document), has_rows = false;

    each_item(json_at(document, "results"), i, result)
        has_rows |=
            out->style.verbose || (!result_in_matrix(result) && !study &&
                                   !(has_command(result) && json_at(document, "comparisons/0")));
    if (study) {
        print_study(out, document);
    } else {
        print_tally(out, document);
        print_comparisons(out, document);
    }
    print_watch(out, document);
    print_command_results(out, document);
    if (mail && !study && !json_at(document, "watch"))
        print_dot_plots(out, document);
    else if (has_rows)
        print_results(out, document);
    if (!mail)
        print_heat_maps(out, document);
    print_notes(out, document_notes(document));
    print_host(out, document);
    if (mail)
        print_command(out, document);
    printer_close(out);
}

void write_table(FILE *stream, const json_t *document, const struct style *style)
{
    print_document(&(struct printer){stream, SYNTAX_TEXT, *style}, document);
}

void write_markdown(FILE *stream, const json_t *document, const struct style *style)
{
    print_document(
        &(struct printer){stream, SYNTAX_MARKDOWN, {.ticks = style->ticks, .verbose = true}},
        document);
}

void write_mail(FILE *stream, const json_t *document, const struct style *style)
{
    print_document(&(struct printer){stream, SYNTAX_MAIL, {.ticks = style->ticks}}, document);
}

int format_find(const char *name, const char *path, const struct format **format,
                struct error *error)
{
    const char *extension = name ? NULL : output_extension(path);
    const char *names[COUNT_OF(formats) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        names[i] = formats[i].name;
        if (extension && !strcasecmp(extension, formats[i].extension))
            name = formats[i].name;
    }
    if (name ? !strcasecmp(name, "html")
             : extension && !strncasecmp(extension, ".htm", strlen(".htm")))
        return error_input(error, "only 'exitlab report' and 'exitlab show' write HTML, from "
                                  "results saved with -o FILE.json");
    if (extension && !name)
        return error_input(error,
                           "-o: no format has the extension '%.20s'; use .json, which can be read "
                           "back and shown in any format, or name one with --format",
                           extension);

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

    write(output.stream, document, &style);
    return output_close(&output, 0, error);
}
