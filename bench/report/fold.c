#include "bench/report/fold.h"

#include <string.h>

#include "bench/util/phrase.h"
#include "bench/util/text.h"

#define MAX_HANG 64 /* folded lines keep at least the rest of the width */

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
