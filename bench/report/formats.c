#include "bench/report/formats.h"

#include <string.h>
#include <strings.h>

#include "bench/report/output.h"
#include "bench/result/fields.h"
#include "bench/util/parse.h"

#define JSON_DIGITS 15

static const struct format {
    const char *name;
    const char *extension;
    format_writer *write;
} formats[] = {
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
    (void)style;
    return (json_dumpf(document, out, JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS)) == 0 &&
            fputc('\n', out) != EOF) ||
           ferror(out);
}

void print_text(FILE *out, const char *text)
{
    while (*text) {
        size_t control = control_length(text);

        fputc(control ? '?' : *text, out);
        text += max_u64(control, 1);
    }
}

void print_text_line(FILE *out, const char *text)
{
    print_text(out, text);
    fputc('\n', out);
}

static int find_format(const char *name, const char *path, struct error *error)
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
    return parse_choice("--format", name ? name : "table", names, error);
}

int format_check(const char *name, const char *path, struct error *error)
{
    TRY(find_format(name, path, error));
    return output_check(path, error);
}

int format_write(const char *name, const char *path, const json_t *document, struct style style,
                 struct error *error)
{
    int index = find_format(name, path, error);

    return index < 0 ? index
                     : format_write_with(formats[index].write, path, document, style, error);
}

int format_resolve(const char *name, const char *path, const char **resolved, struct error *error)
{
    int index = find_format(name, path, error);

    TRY(index);
    *resolved = formats[index].name;
    return 0;
}

int format_write_with(format_writer *write, const char *path, const json_t *document,
                      struct style style, struct error *error)
{
    struct output output;

    TRY(output_open(&output, path, error));
    style.colour = output_wants_colour(output.stream);

    int status = write(output.stream, document, &style) ? 0 : error_no_memory(error);
    return output_close(&output, status, error);
}
