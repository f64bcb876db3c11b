#include "bench/report/printer.h"

#include <stdarg.h>
#include <string.h>

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"
#define SHADE(colour) "\033[30;48;5;" #colour "m" /* black on one of a terminal's 256 colours */

static const char *const terminal_looks[][2] = {
    {"heading", BOLD},     {"good", GREEN},       {"note", CYAN},        {"warned", YELLOW},
    {"failed", RED},       {"heat0", SHADE(153)}, {"heat1", SHADE(195)}, {"heat2", SHADE(230)},
    {"heat3", SHADE(216)}, {"heat4", SHADE(203)},
};

bool printer_close(struct printer *out)
{
    json_decref(out->kept);
    out->kept = NULL;
    return !out->out_of_memory;
}

json_t *printer_keep(struct printer *out, json_t *value)
{
    out->kept = out->kept ?: json_array();
    if (json_push(out->kept, value))
        return value;
    out->out_of_memory = true;
    return NULL;
}

bool printer_series(struct printer *out, const json_t *list, const char *path,
                    struct series *series)
{
    bool made = series_of_list(list, path, series, &(struct error){0}) == 0;

    out->out_of_memory |= !made;
    return made;
}

void emit(struct printer *out, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    for (; *format && !out->muted; format++) {
        char conversion[16] = "";

        if (*format != '%' || *++format == '%') {
            fputc(*format, out->stream);
            continue;
        }

        size_t modifiers = strcspn(format, "sufg");
        snprintf(conversion, sizeof(conversion), "%%%.*s", (int)modifiers + 1, format);
        format += modifiers;
        if (*format == 's') {
            const char *text = va_arg(values, const char *);

            text_escape(out->stream, out->syntax, text, strlen(text));
        } else if (*format == 'u') {
            fprintf(out->stream, "%zu",
                    modifiers ? va_arg(values, size_t) : va_arg(values, unsigned));
        } else {
            fprintf(out->stream, conversion, va_arg(values, double));
        }
    }
    va_end(values);
}

/* Switches a terminal to the look's colour. False if it has none here. */
static bool start_colour(struct printer *out, const char *look)
{
    for (size_t i = 0; look && out->style.colour && i < COUNT_OF(terminal_looks); i++)
        if (!out->muted && !strcmp(look, terminal_looks[i][0]))
            return fputs(terminal_looks[i][1], out->stream) != EOF;
    return false;
}

void emit_styled(struct printer *out, const char *look, const char *text)
{
    emit(out, start_colour(out, look) ? "%s" PLAIN : "%s", text);
}

void emit_paragraph(struct printer *out, const char *first, const char *text)
{
    if (!out->muted)
        text_wrap(out->stream, out->syntax, first, "  ", text);
}

void emit_heading(struct printer *out, bool major, const char *text)
{
    if (out->syntax == SYNTAX_HTML) {
        emit(out, major ? "<h3>%s</h3>\n" : "<h4>%s</h4>", text);
    } else if (out->syntax == SYNTAX_MARKDOWN) {
        emit(out, major ? "\n## %s\n\n" : "\n### %s\n\n", text);
    } else if (!out->muted) {
        bool coloured = start_colour(out, "heading");

        emit(out, "\n");
        text_wrap(out->stream, out->syntax, "", "", text);
        fputs(coloured ? PLAIN : "", out->stream);
    }
}

void emit_list(struct printer *out, const char *heading, const char *look, const json_t *list)
{
    if (!json_array_size(list))
        return;
    if (heading)
        emit_heading(out, false, heading);
    if (out->syntax != SYNTAX_HTML) {
        each_item(list, i, item)
            emit_paragraph(out, "- ", text_in(list, i));
        return;
    }
    emit(out, "<ul class='%s'>", look);
    each_item(list, i, item)
        emit(out, "<li>%s</li>", text_in(list, i));
    emit(out, "</ul>\n");
}
