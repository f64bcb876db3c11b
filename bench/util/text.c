#include "bench/util/text.h"

#include <ctype.h>
#include <string.h>

#define ASCII_DELETE 0x7f

/* The length of a control character at `text`, or 0. Terminals also obey U+0080 to U+009F. */
static size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f)
        return 2;
    return bytes[0] < ' ' || bytes[0] == ASCII_DELETE;
}

/* An underscore inside a word is not emphasis, so names such as halt_poll_ns stay readable. */
static bool is_markdown(const char *start, const char *at)
{
    if (*at == '_')
        return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    return strchr("\\`*[]>|~#$", *at);
}

/* The two signs that our own figures use have plain forms. */
static char as_ascii(const char *at)
{
    if (isascii(*at))
        return *at;
    return (char)(!strncmp(at, "\u00b5", 2) ? 'u' : !strncmp(at, "\u00d7", 2) ? 'x' : '?');
}

void text_escape(FILE *out, enum syntax syntax, const char *text, size_t length)
{
    for (const char *at = text; at < text + length; at++) {
        size_t control = control_length(at);

        if (syntax == SYNTAX_MAIL) {
            if (at == text || isascii(at[-1]) || !UTF8_CONTINUES(*at))
                fputc(control ? '?' : as_ascii(at), out);
        } else if (syntax == SYNTAX_HTML && strchr("<>&\"'", *at)) {
            fprintf(out, "&#%d;", *at);
        } else if (syntax == SYNTAX_MARKDOWN && strchr("<&", *at)) {
            fputs(*at == '<' ? "&lt;" : "&amp;", out);
        } else if (syntax == SYNTAX_MARKDOWN && is_markdown(text, at)) {
            fprintf(out, "\\%c", *at);
        } else if (syntax == SYNTAX_PROMETHEUS && strchr("\\\"\n", *at)) {
            fprintf(out, "\\%c", *at == '\n' ? 'n' : *at);
        } else if (syntax == SYNTAX_CSV && strchr("\"\t\r\n", *at)) {
            fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
        } else if (control) {
            fputc(syntax == SYNTAX_MARKDOWN ? ' ' : '?', out);
            at += control - 1;
        } else {
            fputc(*at, out);
        }
    }
}

/* How many bytes of the text go on a line after `margin`. */
static size_t line_length(enum syntax syntax, const char *margin, const char *text)
{
    size_t columns = syntax == SYNTAX_MAIL ? MAIL_COLUMNS : TEXT_COLUMNS;
    size_t limit = columns - min_u64(strlen(margin), columns - 1);

    if (syntax == SYNTAX_MARKDOWN || strnlen(text, limit + 1) <= limit)
        return strlen(text);

    const char *space = memrchr(text + 1, ' ', limit);
    if (space)
        return (size_t)(space - text);
    return syntax == SYNTAX_MAIL ? limit : limit + strcspn(text + limit, " ");
}

void text_wrap(FILE *out, enum syntax syntax, const char *first, const char *rest, const char *text)
{
    const char *margin = first;

    do {
        size_t length = line_length(syntax, margin, text);

        fputs(margin, out);
        text_escape(out, syntax, text, length);
        fputc('\n', out);
        text += length + strspn(text + length, " ");
        margin = rest;
    } while (*text);
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; text++)
        width += !UTF8_CONTINUES(*text);
    return width;
}

void make_printable(char *text)
{
    for (; *text; text++)
        memset(text, '?', control_length(text));
}
