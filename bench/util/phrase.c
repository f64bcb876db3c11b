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

struct phrase phrase_time(double value)
{
    static const char *const units[] = {"ns", "\u00b5s", "ms", "s"};
    size_t unit = 0;

    for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    return SPELL(value, "%.3g %s", value, units[unit]);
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
