#include "bench/util/durations.h"

#include <ctype.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/util/parse.h"
#include "bench/util/phrase.h"

#define RANGE_DRAWS 4096
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PADDING " \t\",;" /* a spreadsheet adds quotes, and separators for empty columns */
#define WORD_BREAKS PADDING "_-/.:()[]"

/* The dash between a range's ends, which is neither a sign nor part of an exponent. */
static const char *find_dash(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at == '-' && at > text && tolower((unsigned char)at[-1]) != 'e')
            return at;
    return NULL;
}

bool durations_vary(const char *text)
{
    return *text == '@' || find_dash(text);
}

/* Returns the unit that follows the number, which is `text` itself if there is none. */
static const char *scan_number(const char *text, double *number)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    char *end = (char *)text;

    text += strspn(text, " ");
    *number = plain && (isdigit((unsigned char)*text) || *text == '.') ? strtod_l(text, &end, plain)
                                                                       : NAN;
    if (plain)
        freelocale(plain);
    return end + strspn(end, " \t");
}

/* As in "20-500us", a lower end with no unit has that of the upper end. */
static int draw_from_range(const char *what, const char *text, uint64_t max,
                           struct durations *durations, struct error *error)
{
    const char *upper = find_dash(text) + 1;
    struct phrase lower = phrase_of("%.*s", (int)(upper - 1 - text), text);
    unsigned short seed[3] = {0};
    uint64_t low, high;
    double number;

    TRY(parse_quantity(what, upper, QUANTITY_NANOSECONDS, 0, max, &high, error));
    if (!*scan_number(lower.text, &number))
        lower = phrase_of("%s%s", lower.text, scan_number(upper, &number));
    TRY(parse_quantity(what, lower.text, QUANTITY_NANOSECONDS, 0, max, &low, error));
    if (low > high)
        return error_input(error, "%s: the range '%s' runs backwards; put the shorter time first",
                           what, text);
    durations->ns = calloc(RANGE_DRAWS, sizeof(*durations->ns));
    if (!durations->ns)
        return error_no_memory(error);
    while (durations->count < RANGE_DRAWS)
        durations->ns[durations->count++] =
            low + (uint64_t)llround(erand48(seed) * (double)(high - low));
    return 0;
}

/* The ns in a unit, however it is spelt; zero if the word is none. */
static uint64_t unit_ns(const char *word, size_t length)
{
    static const struct {
        uint64_t ns;
        const char *spellings[8];
    } units[] = {
        {1, {"ns", "nsec", "nsecs", "nanoseconds"}},
        {NS_PER_US, {"us", "\u00b5s", "\u03bcs", "usec", "usecs", "microseconds"}},
        {NS_PER_MS, {"ms", "msec", "msecs", "milliseconds"}},
        {NS_PER_S, {"s", "sec", "secs", "seconds"}},
    };

    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (const char *const *each = units[i].spellings; *each; each++)
            if (strlen(*each) == length && !strncasecmp(*each, word, length))
                return units[i].ns;
    return 0;
}

/* The unit that a header such as "idle_us" or "Duration (ms)" names, or zero. "10 s" names none. */
static uint64_t header_unit(const char *header)
{
    uint64_t unit = 0;

    for (bool after_number = false; *(header += strspn(header, WORD_BREAKS));) {
        size_t length = strcspn(header, WORD_BREAKS);

        if (!after_number && unit_ns(header, length))
            unit = unit_ns(header, length);
        after_number =
            isdigit((unsigned char)*header) && header[length] == ' ' && header[length + 1] != '(';
        header += length;
    }
    return unit;
}

/* A spreadsheet's #N/A is no comment. */
static bool is_comment(const char *line)
{
    return !*line || (*line == '#' && !isupper((unsigned char)line[1]));
}

/* `unit` is that of a bare number, or zero if no header has named one. */
static int add_line(const char *where, const char *line, uint64_t unit, uint64_t max,
                    struct durations *durations, struct error *error)
{
    double number;
    const char *suffix = scan_number(line, &number);
    uint64_t factor = *suffix ? unit_ns(suffix, strlen(suffix)) : unit ?: 1;

    if (!isnan(number) && strpbrk(suffix, ",;\t"))
        return error_input(error,
                           "%s: '%.40s' has several columns or a comma; keep one column, with "
                           "times such as 1500 or 1.5ms",
                           where, line);
    if (isnan(number) || !factor)
        return error_input(error,
                           "%s: '%.40s' is not a time; write one a line, such as 500 (ns), 20us "
                           "or 1.5ms",
                           where, line);
    if (!*suffix && !unit && number != floor(number))
        return error_input(error,
                           "%s: '%.40s' has a fraction but no unit; add one, or a header such as "
                           "'idle_us'",
                           where, line);
    if (number * (double)factor > (double)max)
        return error_input(error, "%s: '%.40s' is over the limit of %s; remove the line", where,
                           line, phrase_time((double)max).text);
    if (durations->count == MAX_DURATIONS)
        return error_input(error,
                           "%s: there are more times than the limit of %d; keep a part of them",
                           where, MAX_DURATIONS);
    durations->ns[durations->count++] = (uint64_t)llround(number * (double)factor);
    return 0;
}

/* Cuts off the next line, without its padding. CR, LF and CRLF each end one. */
static char *take_line(char **rest)
{
    char *line = *rest + strspn(*rest, PADDING), *end = line + strcspn(line, "\r\n");

    *rest = end + (!strncmp(end, "\r\n", 2) ? 2 : *end != '\0');
    while (end > line && strchr(PADDING, end[-1]))
        end--;
    *end = '\0';
    return line;
}

int durations_parse(const char *name, char *contents, size_t bytes, uint64_t max,
                    struct durations *durations, struct error *error)
{
    bool may_be_title = true;
    uint64_t unit = 0;

    *durations = (struct durations){calloc(min_u64(bytes + 1, MAX_DURATIONS), sizeof(uint64_t))};
    if (!durations->ns)
        return error_no_memory(error);
    if (strlen(contents) != bytes)
        return error_input(error, "%s is binary or UTF-16; save it as UTF-8 text", name);
    if (!strncmp(contents, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        contents += strlen(BYTE_ORDER_MARK);
    for (size_t number = 1; *contents; number++) {
        const char *line = take_line(&contents);
        bool in_head = !durations->count && !strchr("0123456789.+-", *line);

        /* Any other text could be a damaged first time, which must not be dropped unseen. */
        if (in_head && header_unit(line))
            unit = header_unit(line);
        else if (!is_comment(line) && !(in_head && may_be_title))
            TRY(add_line(phrase_of("%s, line %zu", name, number).text, line, unit, max, durations,
                         error));
        may_be_title &= is_comment(line);
    }
    return durations->count
               ? 0
               : error_input(error, "%s holds no times; write one a line, such as 20us", name);
}

static int read_file(const char *name, int fd, uint64_t max, struct durations *durations,
                     struct error *error)
{
    struct stat file;

    if (fd < 0 || fstat(fd, &file))
        return error_input(error, "%s cannot be read: %m", name);
    if (!S_ISREG(file.st_mode))
        return error_input(error, "%s is not a regular file; each run reads it, so save it as one",
                           name);
    if ((uint64_t)file.st_size > MAX_DURATIONS_FILE)
        return error_input(error, "%s is over the limit of %llu MiB; keep a part of it", name,
                           MAX_DURATIONS_FILE / MIB);

    char *contents = calloc((size_t)file.st_size + 1, 1);
    if (!contents)
        return error_no_memory(error);

    ssize_t bytes = read(fd, contents, (size_t)file.st_size);
    int status = bytes < 0 ? error_input(error, "%s cannot be read: %m", name)
                           : durations_parse(name, contents, (size_t)bytes, max, durations, error);
    free(contents);
    return status;
}

int durations_load(const char *what, const char *text, uint64_t max, struct durations *durations,
                   struct error *error)
{
    *durations = (struct durations){0};
    if (*text != '@')
        return draw_from_range(what, text, max, durations, error);

    struct phrase name = phrase_of("%s: '%s'", what, text + 1);
    int fd = open(text + 1, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int status = read_file(name.text, fd, max, durations, error);
    close_if_open(fd);
    return status;
}
