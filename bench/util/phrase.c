#include "bench/util/phrase.h"

#include <math.h>
#include <stdarg.h>

#include "bench/util/text.h"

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
    return phrase_of("%s\u00d7", phrase_short(value).text);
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
