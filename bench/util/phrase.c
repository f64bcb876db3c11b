#include "bench/util/phrase.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "bench/util/text.h"
#include "vmm/text.h"

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    size_t end = sizeof(phrase.text) - 1;
    va_list values;

    va_start(values, format);
    int length = vsnprintf(phrase.text, sizeof(phrase.text), format, values);
    va_end(values);
    if (length >= (int)end) {
        while (--end && UTF8_CONTINUES(phrase.text[end]))
            continue;
        phrase.text[end] = '\0';
    }
    return phrase;
}

#define SPELL(value, ...) (isnan(value) ? phrase_of("-") : phrase_of(__VA_ARGS__))

struct phrase phrase_figure(double value)
{
    return SPELL(value, "%.*f", value < 100 ? 1 : 0, value);
}

/* Divides by 1000 until three digits are enough, at most `steps` times, and returns how often. */
static size_t scale(double *value, size_t steps)
{
    size_t done = 0;

    for (; fabs(*value) >= 999.5 && done < steps; done++)
        *value /= 1000;
    return done;
}

static const char *const time_units[] = {"ns", "\u00b5s", "ms", "s"};

struct phrase phrase_time(double value)
{
    size_t unit = scale(&value, COUNT_OF(time_units) - 1);

    return SPELL(value, "%.3g %s", value, time_units[unit]);
}

struct phrase phrase_duration(double value)
{
    size_t unit = scale(&value, COUNT_OF(time_units) - 1);
    int decimals = value == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;

    return SPELL(value, fabs(value) < 1e6 ? "%.*f %s" : "%.*e %s", decimals, value,
                 time_units[unit]);
}

struct phrase phrase_short(double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G"};
    size_t prefix = scale(&value, COUNT_OF(prefixes) - 1);

    return SPELL(value, "%.3g%s", value, prefixes[prefix]);
}

struct phrase phrase_ratio(double value)
{
    if (value >= 999.5 && value < 999999.5)
        return phrase_of("%ld,%03ld\u00d7", lround(value) / 1000, lround(value) % 1000);
    return SPELL(value, "%.3g\u00d7", value);
}

/* Next to -100%, a percentage hides the size of a change, and far above +100% it is hard to read.
 */
static bool needs_ratio(double percent)
{
    return isfinite(percent) && percent > -100 && (percent >= 99.95 || percent <= -95);
}

static struct phrase spell_change(double percent, bool as_ratio)
{
    if (isinf(percent))
        return phrase_of("+inf");
    return as_ratio ? phrase_ratio(1 + percent / 100) : SPELL(percent, "%+.1f%%", percent);
}

struct phrase phrase_change(double value)
{
    return spell_change(value, needs_ratio(value));
}

struct phrase phrase_interval(double low, double high)
{
    bool as_ratio = needs_ratio(low) || needs_ratio(high);

    if (isinf(high))
        return phrase_of("unbounded");
    return phrase_of("%s to %s", spell_change(low, as_ratio).text,
                     spell_change(high, as_ratio).text);
}

struct phrase phrase_number(double value)
{
    return SPELL(value, "%.*g", value == floor(value) ? 15 : 6, value);
}

struct phrase phrase_whole(double value)
{
    return SPELL(value, "%.0f", value);
}

struct phrase phrase_hundredths(double value)
{
    return SPELL(value, "%.2f", value);
}

struct phrase phrase_percent(double value)
{
    return SPELL(value, "%g%%", value);
}

struct phrase phrase_quoted(const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=@%:,./";
    struct phrase quoted = {"'"};

    if (*word && !word[strspn(word, plain)])
        return phrase_of("%s", word);
    for (; *word; word++)
        text_append(quoted.text, sizeof(quoted.text), *word == '\'' ? "'\\'%c" : "%c", *word);
    return phrase_of("%s'", quoted.text);
}
