#include "bench/document/output.h"

#include <ctype.h>
#include <string.h>

#include "bench/document/allocate.h"
#include "vmm/text.h"

#define DIGITS "0123456789"
#define NUMBER DIGITS "."

static struct phrase take_line(const char **text)
{
    size_t length = strcspn(*text, "\n");
    struct phrase line = phrase_of("%.*s", (int)length, *text);

    *text += length + ((*text)[length] == '\n');
    return line;
}

/* Lines are told apart by their letters, so that one more line of progress shifts nothing. */
static struct phrase letters_of(const char *line)
{
    struct phrase letters = {""};

    for (char *next = letters.text; *line; line++)
        if (isalpha((unsigned char)*line))
            *next++ = *line;
    return letters;
}

/* Of the lines with a digit and the same letters, the last is kept. */
static json_t *lines_by_letters(const char *text)
{
    json_t *lines = temporary(json_object());

    while (*text) {
        struct phrase line = take_line(&text);

        if (strpbrk(line.text, DIGITS))
            json_put(lines, letters_of(line.text).text,
                     json_text(line.text + strspn(line.text, " \t")));
    }
    return lines;
}

json_t *lines_that_differ(const char *one, const char *other)
{
    json_t *pairs = temporary(json_array()), *ones = lines_by_letters(one),
           *others = lines_by_letters(other);

    each_member(ones, letters, line)
        if (json_object_get(others, letters) && !json_equal(line, json_object_get(others, letters)))
            json_push(pairs, json_pack("[OO]", line, json_object_get(others, letters)));
    return pairs;
}

static bool differ(const json_t *one, const json_t *other, const char *key)
{
    return json_array_size(
        lines_that_differ(json_text_at(one, "output"), json_text_at(other, key)));
}

bool prints_own_figures(const json_t *before, const json_t *after)
{
    return differ(before, after, "output") || differ(before, before, "other_output") ||
           differ(after, after, "other_output");
}

static void append_literally(struct phrase *pattern, const char *start, const char *end)
{
    for (; start < end; start++)
        text_append(pattern->text, sizeof(pattern->text),
                    strchr(".[()*+?{|^$\\", *start) ? "\\%c" : "%c", *start);
}

struct phrase suggest_pattern(const char *one, const char *other)
{
    const char *start = one;
    struct phrase pattern = {""};

    for (; *start && *start == *other; other++)
        start++;
    while (start > one && strchr(NUMBER, start[-1]))
        start--;
    start += strcspn(start, DIGITS);

    const char *end = start + strspn(start, NUMBER), *word_end = start, *word;

    while (word_end > one && word_end[-1] == ' ')
        word_end--;
    for (word = word_end; word > one && !strchr(" " DIGITS, word[-1]);)
        word--;
    append_literally(&pattern, word, word_end);
    text_append(pattern.text, sizeof(pattern.text), word < word_end ? " *([0-9.]+)" : "([0-9.]+)");
    if (word == word_end)
        append_literally(&pattern, end,
                         end + strspn(end, " ") + strcspn(end + strspn(end, " "), " " DIGITS));
    return pattern;
}
