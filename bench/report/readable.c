#include "bench/report/readable.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/util/phrase.h"
#include "bench/util/text.h"

#define MAX_DIGITS 20 /* a longer number is no measurement, and may not fit a double */
#define MAX_HANG 64   /* folded lines keep at least the rest of the width */

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* The end of the plain decimal number at `text`, which is `text` itself if there is none. */
static const char *skip_number(const char *text)
{
    const char *end = text + strspn(text, "0123456789");

    if (end - text > MAX_DIGITS)
        return text;
    return end > text && *end == '.' && isdigit((unsigned char)end[1])
               ? end + 1 + strspn(end + 1, "0123456789")
               : end;
}

static bool is_ns(const char *text)
{
    return starts_with(text, " ns") && !isalnum((unsigned char)text[3]) && text[3] != '_';
}

/* In "12, 3400 and 5600 ns" the unit serves all three, so the last must not be changed alone. */
static bool shares_next_unit(const char *text)
{
    static const char *const links[] = {", ", " and ", " or ", " to ", " against ", " +/- "};

    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (starts_with(text, links[i]) && strspn(text + strlen(links[i]), "+-0123456789"))
            return true;
    return false;
}

void write_readably(FILE *out, const char *text)
{
    bool unit_is_shared = false;

    for (const char *at = text; *at;) {
        const char *digits = at + (*at == '+' || *at == '-'), *end = skip_number(digits);

        if (*at == '\n' && starts_with(at + 1, QUOTED)) {
            at += fwrite(at, 1, 1 + strcspn(at + 1, "\n"), out) ?: 1;
            continue;
        }
        if (end == digits ||
            (at > text && (isalnum((unsigned char)at[-1]) || strchr("._", at[-1])))) {
            fputc(*at++, out);
            continue;
        }

        const char *second = starts_with(end, " to ") ? end + strlen(" to ") : NULL;
        double value = strtod(phrase_of("%.*s", (int)(end - digits), digits).text, NULL);
        bool range = second && skip_number(second) > second && is_ns(skip_number(second));

        if (*at == '+' && *end == '%' && value >= 100) {
            fputs(phrase_ratio(1 + value / 100).text, out);
            end++;
        } else if (!unit_is_shared && range && strtod(second, NULL) + value >= 1000) {
            fprintf(out, "%.*s%s to %s", (int)(digits - at), at, phrase_duration(value).text,
                    phrase_duration(strtod(second, NULL)).text);
            end = skip_number(second) + strlen(" ns");
        } else if (!unit_is_shared && is_ns(end) && value >= 1000) {
            fprintf(out, "%.*s%s", (int)(digits - at), at, phrase_duration(value).text);
            end += strlen(" ns");
        } else {
            fwrite(at, 1, (size_t)(end - at), out);
        }
        unit_is_shared = isdigit((unsigned char)end[-1]) && shares_next_unit(end);
        at = end;
    }
}

/* The bytes of the colour code or the UTF-8 character at `at`. */
static size_t step(const char *at)
{
    size_t length = 1;

    if (*at == '\033')
        return strspn(at + 1, "[;0123456789") + 2;
    while (UTF8_CONTINUES(at[length]))
        length++;
    return length;
}

/* The column of a line's last cell, past any mark of a list item. */
static size_t hanging_indent(const char *line)
{
    size_t column = 0, blanks = 2, hang = 0;

    for (const char *at = line; *at && *at != '\n' && column < MAX_HANG; at += step(at)) {
        if (*at == '\033')
            continue;
        if (*at != ' ' && blanks >= 2)
            hang = column + (strchr("-!", *at) ? min_u64(strcspn(at, " "), 2) + 1 : 0);
        blanks = *at == ' ' ? blanks + 1 : 0;
        column++;
    }
    return hang;
}

/* Where to end a line that starts in `column`: at its last blank that fits, or else mid-word. */
static const char *line_end(const char *at, size_t column, size_t hang)
{
    const char *blank = NULL;

    for (; *at && *at != '\n'; at += step(at)) {
        if (*at == ' ' && column > hang)
            blank = at;
        if (*at != '\033' && column++ == TEXT_COLUMNS)
            return blank ?: at;
    }
    return at;
}

void write_folded(FILE *out, const char *text)
{
    while (*text) {
        size_t hang = hanging_indent(text), column = 0;

        do {
            const char *end = line_end(text, column, hang);

            fprintf(out, "%*s%.*s\n", (int)column, "", (int)(end - text), text);
            text = end + strspn(end, " ");
            column = hang;
        } while (*text && *text != '\n');
        text += *text == '\n';
    }
}
