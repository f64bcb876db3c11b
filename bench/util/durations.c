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

#include "bench/util/json.h"
#include "bench/util/parse.h"
#include "bench/util/phrase.h"
#include "bench/util/text_file.h"

#define RANGE_DRAWS 4096
#define TRACEPOINT "kvm_vcpu_wakeup:"
#define PADDING " \t\",;" /* a spreadsheet adds quotes, and separators for empty columns */
#define WORD_BREAKS PADDING "_-/.:()[]=@#"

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

static const struct unit {
    uint64_t ns; /* zero if it depends on the machine */
    const char *spellings[12];
} units[] = {
    {1, {"ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds"}},
    {NS_PER_US,
     {"us", "\u00b5s", "\u03bcs", "usec", "usecs", "\u00b5sec", "micros", "microsec", "microsecs",
      "microsecond", "microseconds"}},
    {NS_PER_MS, {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"}},
    {NS_PER_S, {"s", "sec", "secs", "second", "seconds"}},
    {0, {"cycles", "cycle", "cyc", "ticks", "tsc", "jiffies"}},
};

/* What a title that names no unit stands for, if it has words that might be one. */
static const struct unit unknown_unit = {0, {"a unit that is not known"}};

static bool is_among(const char *word, size_t length, const char *const *list)
{
    for (; *list; list++)
        if (strlen(*list) == length && !strncasecmp(*list, word, length))
            return true;
    return false;
}

static const struct unit *find_unit(const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_among(word, length, units[i].spellings))
            return &units[i];
    return NULL;
}

/* A word also ends where a capital starts the next, as in "IdleUs". */
static size_t word_length(const char *word)
{
    size_t length = strcspn(word, WORD_BREAKS);

    for (size_t i = 1; i < length && !find_unit(word, length); i++)
        if (islower((unsigned char)word[i - 1]) && isupper((unsigned char)word[i]))
            return i;
    return length;
}

/*
 * The unit that a title or a comment declares, or NULL. It stands in brackets or after "unit", or
 * it ends the line. In a comment of several words, which may be about anything, only "in us" does.
 */
static const struct unit *declared_unit(const char *line)
{
    static const char *const declaring[] = {"unit", "units", NULL};
    static const char *const plain[] = {"idle", "time",  "times",  "duration", "durations", "halt",
                                        "wait", "value", "period", "latency",  "sleep",     NULL};
    bool is_prose = *line == '#' && strchr(line + strspn(line, "# "), ' '), all_plain = true;
    const char *previous = "";
    size_t previous_length = 0;

    for (const char *word = line; *(word += strspn(word, WORD_BREAKS)); word += previous_length) {
        size_t length = word_length(word);
        bool is_last = !word[length + strspn(word + length, WORD_BREAKS)];
        bool bracketed =
            word > line && strchr("([", word[-1]) && word[length] && strchr(")]", word[length]);
        bool after_in = previous_length == 2 && !strncasecmp(previous, "in", 2);

        if (find_unit(word, length) &&
            (bracketed || is_among(previous, previous_length, declaring) ||
             (is_last && !isdigit((unsigned char)*previous) && (!is_prose || after_in))))
            return find_unit(word, length);
        all_plain &= is_among(word, length, plain);
        previous = word;
        previous_length = length;
    }
    return *line == '#' || all_plain ? NULL : &unknown_unit;
}

/* A spreadsheet's #N/A is no comment. */
static bool is_comment(const char *line)
{
    return !*line || (*line == '#' && !isupper((unsigned char)line[1]));
}

/* `unit` is that of a bare number, or NULL if the file has named none. */
static int add_line(const char *where, const char *line, const struct unit *unit, uint64_t max,
                    struct durations *durations, struct error *error)
{
    double number;
    const char *suffix = scan_number(line, &number);
    const struct unit *used = *suffix ? find_unit(suffix, strlen(suffix)) : unit ?: &units[0];

    if (!isnan(number) && strpbrk(suffix, ",;\t"))
        return error_input(error,
                           "%s: '%.40s' has several columns or a comma; keep one column, with "
                           "times such as 1500 or 1.5ms",
                           where, line);
    if (isnan(number) || !used)
        return error_input(error,
                           "%s: '%.40s' is not a time; write one a line, such as 500 (ns), 20us "
                           "or 1.5ms",
                           where, line);
    if (!used->ns)
        return error_input(error,
                           "%s: '%.40s' is in %s; give times under a header that names their unit, "
                           "such as 'idle_ns' or 'idle_us'",
                           where, line, used->spellings[0]);
    if (!*suffix && !unit && number != floor(number))
        return error_input(error,
                           "%s: '%.40s' has a fraction but no unit; add one, or a header such as "
                           "'idle_us'",
                           where, line);
    if (durations->count == MAX_DURATIONS)
        return error_input(error,
                           "%s: there are more times than the limit of %d; keep a part of them",
                           where, MAX_DURATIONS);
    durations->unit = durations->count && durations->unit != used->spellings[0]
                          ? "each line says"
                          : used->spellings[0];
    durations->shortened += number * (double)used->ns > (double)max;
    durations->ns[durations->count++] =
        (uint64_t)llround(fmin(number * (double)used->ns, (double)max));
    return 0;
}

/* Leaves "91252 ns" of "kvm_vcpu_wakeup: wait time 91252 ns, polling valid", and "" of other
 * events. */
static const char *time_in_event(char *line)
{
    char *event = strstr(line, TRACEPOINT), *time = event ? strstr(event, " time ") : NULL;

    if (!time)
        return event ?: "";
    time[strcspn(time, ",")] = '\0';
    return time + strlen(" time ");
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

static int read_watch(const char *name, const char *contents, uint64_t max,
                      struct durations *durations, struct error *error)
{
    json_t *document = json_loads(contents, JSON_DECODE_INT_AS_REAL, NULL);

    durations->unit = units[0].spellings[0];
    each_item(json_at(document, "watch/halts/idle_ns"), i, time) {
        if (!(figure_of(time) >= 0) || durations->count == MAX_DURATIONS)
            continue;
        durations->shortened += figure_of(time) > (double)max;
        durations->ns[durations->count++] = (uint64_t)fmin(figure_of(time), (double)max);
    }
    json_decref(document);
    return durations->count
               ? 0
               : error_input(error,
                             "%s is no watch with idle times; as root, run 'exitlab watch "
                             "PID -o FILE.json' on a VM that halts",
                             name);
}

int durations_parse(const char *name, char *contents, size_t bytes, uint64_t max,
                    struct durations *durations, struct error *error)
{
    bool may_be_title = true, is_trace = strstr(contents, TRACEPOINT);
    const struct unit *unit = NULL;

    *durations = (struct durations){calloc(min_u64(bytes + 1, MAX_DURATIONS), sizeof(uint64_t))};
    if (!durations->ns)
        return error_no_memory(error);
    if (strlen(contents) != bytes)
        return error_input(error, "%s is binary; save it as UTF-8 text", name);
    if (contents[strspn(contents, " \r\n")] == '{')
        return read_watch(name, contents, max, durations, error);
    if (strstr(contents, "|@") || strstr(contents, "|*"))
        return error_input(error,
                           "%s is a histogram, which has lost the order of the times; record them "
                           "with 'exitlab watch PID -o FILE.json', or save the lines of the "
                           "tracepoint kvm:kvm_vcpu_wakeup",
                           name);
    for (size_t number = 1; *contents; number++) {
        char *whole = take_line(&contents);
        const char *line = is_trace ? time_in_event(whole) : whole;
        bool in_head = !durations->count && !strchr("0123456789.+-", *line);
        const struct unit *named = in_head ? declared_unit(line) : NULL;

        /* Any other text could be a damaged first time, which must not be dropped unseen. */
        if (named && named != &unknown_unit)
            unit = named;
        else if (in_head && may_be_title && !is_comment(line))
            unit = unit ?: named;
        else if (!is_comment(line))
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

    struct text_file contents;
    int status = text_file_read(fd, MAX_DURATIONS_FILE, &contents, error) < 0
                     ? error_prefix(error, "%s cannot be read", name)
                     : durations_parse(name, contents.text, contents.size, max, durations, error);

    free(contents.text);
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
