#include "bench/util/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "vmm/text.h"

#define MAX_EXPONENT_DIGITS 3

struct unit {
    const char *suffix;
    uint64_t factor;
};

/* Keyboards give either the micro sign or the Greek mu. */
#define TIME_UNITS                                                                \
    {"ns", 1}, {"us", NS_PER_US}, {"\u00b5s", NS_PER_US}, {"\u03bcs", NS_PER_US}, \
        {"ms", NS_PER_MS}, {"s", NS_PER_S},

static const struct {
    const char *example;
    const char *base_unit;
    struct unit units[12];
} quantities[] = {
    [QUANTITY_COUNT] = {"a whole number such as 1000", "", {{"", 1}, {"k", 1000}, {"m", 1000000}}},
    [QUANTITY_NANOSECONDS] = {"a time such as 500 (ns), 20us or 1.5ms",
                              " ns",
                              {{"", 1}, TIME_UNITS}},
    [QUANTITY_SECONDS] = {"a time such as 2 (seconds), 0.5 or 100ms",
                          " ns",
                          {{"", NS_PER_S}, TIME_UNITS}},
    [QUANTITY_BYTES] = {"a size such as 4096, 64K or 2M",
                        " bytes",
                        {{"", 1},
                         {"b", 1},
                         {"k", KIB},
                         {"kb", KIB},
                         {"kib", KIB},
                         {"m", MIB},
                         {"mb", MIB},
                         {"mib", MIB},
                         {"g", GIB},
                         {"gb", GIB},
                         {"gib", GIB}}},
};

/* digits * 10^exponent, exactly. `huge` is set when the digits alone overflow. */
struct decimal {
    uint64_t digits;
    int exponent;
    bool huge, scientific;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Returns the end of the number, or NULL if there is none. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    bool in_fraction = false;
    bool any_digit = false;

    for (; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction); text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        any_digit = true;
        number->huge |= __builtin_mul_overflow(number->digits, 10, &number->digits) ||
                        __builtin_add_overflow(number->digits, *text - '0', &number->digits);
        number->exponent -= in_fraction;
    }
    if (*text != 'e' && *text != 'E')
        return any_digit ? text : NULL;

    const char *power = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t length = strspn(power, "0123456789");
    if (length && length <= MAX_EXPONENT_DIGITS) {
        number->exponent += (int)strtol(text + 1, NULL, 10);
        number->scientific = true;
        text = power + length;
    }
    return any_digit ? text : NULL;
}

static uint64_t find_factor(const struct unit *units, const char *suffix)
{
    size_t length = strcspn(suffix, " \t\r\n");

    if (*skip_blanks(suffix + length))
        return 0;
    for (; units->suffix; units++)
        if (strlen(units->suffix) == length && !strncasecmp(units->suffix, suffix, length))
            return units->factor;
    return 0;
}

int parse_quantity(const char *what, const char *text, enum quantity kind, uint64_t min,
                   uint64_t max, uint64_t *value, struct error *error)
{
    struct decimal number = {0};
    const char *end = scan_decimal(skip_blanks(text), &number);
    uint64_t factor = end ? find_factor(quantities[kind].units, skip_blanks(end)) : 0;
    __uint128_t scaled = (__uint128_t)number.digits * factor;

    /* "1.000" is a thousand in much of the world and one in the rest. */
    if (kind == QUANTITY_COUNT && factor == 1 && number.exponent < 0 && !number.scientific)
        factor = 0;
    for (; number.exponent < 0 && scaled % 10 == 0; number.exponent++)
        scaled /= 10;
    for (; number.exponent > 0 && scaled <= UINT64_MAX; number.exponent--)
        scaled *= 10;
    if (!factor || (number.exponent < 0 && !number.huge))
        return error_input(error, "%s: cannot read '%.60s'; give %s", what, text,
                           quantities[kind].example);
    if (number.huge || scaled > max)
        return error_input(error, "%s: %.60s is over the limit of %" PRIu64 "%s", what, text, max,
                           quantities[kind].base_unit);
    if (scaled < min)
        return error_input(error, "%s: %.60s is too small; give at least %" PRIu64 "%s", what, text,
                           min, quantities[kind].base_unit);
    *value = (uint64_t)scaled;
    return 0;
}

int parse_choice(const char *what, const char *text, const char *const *choices,
                 struct error *error)
{
    char listed[256] = "";

    for (int i = 0; choices[i]; i++) {
        if (!strcasecmp(text, choices[i]))
            return i;
        text_append(listed, sizeof(listed), "%s%s", i ? ", " : "", choices[i]);
    }
    return error_input(error, "%s: '%.60s' is not one of %s", what, text, listed);
}

/* Levenshtein's distance, ignoring case, over as much of each string as a name could be. */
static size_t edit_distance(const char *a, const char *b)
{
    enum {
        LONGEST_NAME = 64
    };
    size_t a_length = strnlen(a, LONGEST_NAME);
    size_t b_length = strnlen(b, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1] = {0};

    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];

        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));

            diagonal = row[j];
            row[j] = min_u64(replaced, min_u64(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    if (nearest->name && nearest->distance == 0)
        return;

    size_t distance = edit_distance(nearest->typed, name);
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

struct hint nearest_hint(const struct nearest *nearest, const char *prefix)
{
    struct hint hint = {""};

    /* Two edits in three letters is a swap, as in "rnu"; any more makes another word. */
    if (nearest->name &&
        3 * nearest->distance <= 2 * max_u64(strlen(nearest->typed), strlen(nearest->name)))
        text_append(hint.text, sizeof(hint.text), "did you mean '%s%s'? ", prefix, nearest->name);
    return hint;
}
