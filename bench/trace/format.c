#include "bench/trace/format.h"

#include <string.h>

#define DECIMAL 10
#define HEXADECIMAL 16

/* Each function here that takes `rest` consumes the text that it has read. */
static void advance(struct format *rest, size_t bytes)
{
    rest->text += bytes;
    rest->length -= bytes;
}

static void skip_any(struct format *rest, const char *characters)
{
    while (rest->length && *rest->text && strchr(characters, *rest->text))
        advance(rest, 1);
}

static bool take(struct format *rest, const char *word)
{
    if (rest->length < strlen(word) || memcmp(rest->text, word, strlen(word)) != 0)
        return false;
    advance(rest, strlen(word));
    return true;
}

/* Consumes up to and including `word`. What came before it goes to `before`, unless NULL. */
static bool take_through(struct format *rest, const char *word, struct format *before)
{
    const char *found = memmem(rest->text, rest->length, word, strlen(word));

    if (!found)
        return false;
    if (before)
        *before = (struct format){rest->text, (size_t)(found - rest->text)};
    advance(rest, (size_t)(found - rest->text) + strlen(word));
    return true;
}

static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    if (digit >= 'a' && digit <= 'f')
        return (unsigned)(digit - 'a') + DECIMAL;
    return digit >= 'A' && digit <= 'F' ? (unsigned)(digit - 'A') + DECIMAL : HEXADECIMAL;
}

static bool take_number(struct format *rest, uint64_t *number)
{
    unsigned base = take(rest, "0x") ? HEXADECIMAL : DECIMAL;
    size_t before = rest->length;

    for (*number = 0; rest->length && digit_value(*rest->text) < base; advance(rest, 1))
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit_value(*rest->text), number))
            return false;
    return rest->length < before;
}

static bool take_labelled(struct format *rest, const char *label, uint64_t *number)
{
    return take_through(rest, label, NULL) && take_number(rest, number);
}

bool format_id(struct format format, uint64_t *id)
{
    return take_labelled(&format, "\nID: ", id);
}

static bool declares(struct format declaration, const char *name)
{
    if (declaration.length <= strlen(name))
        return false;
    advance(&declaration, declaration.length - strlen(name) - 1);
    return take(&declaration, " ") && take(&declaration, name);
}

/* A field's line is "field:unsigned int exit_reason; offset:8; size:4; signed:0;". */
bool format_field(struct format format, const char *name, struct field *field)
{
    struct format line, declaration;
    uint64_t offset, bytes;

    while (take_through(&format, "field:", NULL) && take_through(&format, "\n", &line)) {
        if (!take_through(&line, ";", &declaration) || !declares(declaration, name))
            continue;
        if (!take_labelled(&line, "offset:", &offset) || !take_labelled(&line, "size:", &bytes) ||
            offset > UINT16_MAX || bytes > sizeof(uint64_t) || __builtin_popcountll(bytes) != 1)
            return false;
        *field = (struct field){(uint16_t)offset, (uint16_t)bytes};
        return true;
    }
    return false;
}

/* The keys are C after the preprocessor: "12", "(((0x16UL)))" or "0x040 + 14". */
static bool take_key(struct format *rest, uint64_t *sum)
{
    uint64_t term;

    *sum = 0;
    do {
        skip_any(rest, " (");
        if (!take_number(rest, &term))
            return false;
        *sum += term;
        skip_any(rest, "UL) ");
    } while (take(rest, "+"));
    return take(rest, ",");
}

/* Joins adjacent string literals, as C does. A name is cut to fit, and needs no escaping anywhere.
 */
static bool take_name(struct format *rest, char *name, size_t size)
{
    struct format literal;
    size_t length = 0;

    while (take_through(rest, "\"", NULL) && take_through(rest, "\"", &literal))
        for (size_t i = 0; i < literal.length && length + 1 < size; i++)
            if (literal.text[i] >= ' ' && literal.text[i] <= '~' && literal.text[i] != '\\')
                name[length++] = literal.text[i];
    if (length)
        name[length] = '\0';
    return length > 0;
}

/* A table is `__print_symbolic(EXPRESSION, { KEY, "NAME" }, { KEY, "NAME" })`. */
bool format_symbol(struct format format, unsigned table, uint64_t value, char *name, size_t size)
{
    struct format entry;
    uint64_t key;

    do {
        if (!take_through(&format, "__print_symbolic", NULL))
            return false;
    } while (table--);
    while (take_through(&format, "{", NULL) && take_through(&format, "}", &entry)) {
        if (take_key(&entry, &key) && key == value)
            return take_name(&entry, name, size);
        skip_any(&format, " ");
        if (!take(&format, ","))
            break;
    }
    return false;
}

/* Both architectures are little-endian. */
uint64_t field_read(struct field field, const unsigned char *record, size_t bytes)
{
    uint64_t value = 0;

    if (field.bytes <= sizeof(value) && (size_t)field.offset + field.bytes <= bytes)
        memcpy(&value, record + field.offset, field.bytes);
    return value;
}
