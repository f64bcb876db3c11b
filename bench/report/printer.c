#include "bench/report/printer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/fold.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"
#define SHADE(colour) "\033[30;48;5;" #colour "m" /* black on one of a terminal's 256 colours */

static const char *const terminal_looks[][2] = {
    {"heading", BOLD},     {"good", GREEN},       {"note", CYAN},        {"warned", YELLOW},
    {"failed", RED},       {"slower", RED},       {"faster", GREEN},     {"soft", FAINT},
    {"heat0", SHADE(153)}, {"heat1", SHADE(195)}, {"heat2", SHADE(230)}, {"heat3", SHADE(216)},
    {"heat4", SHADE(203)},
};

bool on_terminal(const struct printer *out)
{
    return out->style.terminal && out->syntax == SYNTAX_TEXT;
}

bool is_brief(const struct printer *out)
{
    return on_terminal(out) && !out->style.verbose;
}

bool for_reader(const struct printer *out)
{
    return on_terminal(out) || out->syntax == SYNTAX_HTML || out->syntax == SYNTAX_MAIL;
}

static FILE *stream_of(struct printer *out)
{
    out->started = true;
    if (on_terminal(out) && !out->draft &&
        !(out->draft = open_memstream(&out->drafted, &out->drafted_size)))
        out_of_memory();
    return out->draft ?: out->stream;
}

void printer_close(struct printer *out)
{
    if (!out->draft)
        return;
    if (ferror(out->draft) || fclose(out->draft) || !out->drafted)
        out_of_memory();
    write_folded(out->stream, out->drafted);
    free(out->drafted);
}

void emit(struct printer *out, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    for (; *format && !out->muted; format++) {
        char conversion[16] = "";

        if (*format != '%' || *++format == '%') {
            fputc(*format, stream_of(out));
            continue;
        }

        size_t modifiers = strcspn(format, "sufg");
        snprintf(conversion, sizeof(conversion), "%%%.*s", (int)modifiers + 1, format);
        format += modifiers;
        if (*format == 's') {
            const char *text = va_arg(values, const char *);

            text_escape(stream_of(out), out->syntax, text, strlen(text));
        } else if (*format == 'u') {
            fprintf(stream_of(out), "%zu",
                    modifiers ? va_arg(values, size_t) : va_arg(values, unsigned));
        } else {
            fprintf(stream_of(out), conversion, va_arg(values, double));
        }
    }
    va_end(values);
}

/* Switches a terminal to the look's colour. False if it has none here. */
static bool start_colour(struct printer *out, const char *look)
{
    for (size_t i = 0; look && out->style.colour && i < COUNT_OF(terminal_looks); i++)
        if (!out->muted && !strcmp(look, terminal_looks[i][0]))
            return fputs(terminal_looks[i][1], stream_of(out)) != EOF;
    return false;
}

void emit_styled(struct printer *out, const char *look, const char *text)
{
    emit(out, start_colour(out, look) ? "%s" PLAIN : "%s", text);
}

void emit_paragraph(struct printer *out, const char *first, const char *text)
{
    if (on_terminal(out))
        emit(out, "%s%s\n", first, text);
    else if (!out->muted)
        text_wrap(stream_of(out), out->syntax, first, "  ", text);
}

void emit_gap(struct printer *out)
{
    if (out->syntax != SYNTAX_HTML && out->started)
        emit(out, "\n");
}

void emit_heading(struct printer *out, bool major, const char *text)
{
    emit_gap(out);
    if (out->syntax == SYNTAX_HTML) {
        emit(out, major ? "<h3>%s</h3>\n" : "<h4>%s</h4>", text);
    } else if (out->syntax == SYNTAX_MARKDOWN) {
        emit(out, major ? "## %s\n\n" : "### %s\n\n", text);
    } else if (on_terminal(out)) {
        emit_styled(out, "heading", text);
        emit(out, "\n");
    } else if (!out->muted) {
        text_wrap(stream_of(out), out->syntax, "", "", text);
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
