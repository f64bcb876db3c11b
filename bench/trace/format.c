#include "bench/trace/format.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The text after the first `word`, or NULL if there is none. Accepts NULL. */
static const char *after(const char *text, const char *word)
{
    const char *found = text ? strstr(text, word) : NULL;

    return found ? found + strlen(word) : NULL;
}

/* Returns the text after the number, or NULL if `text` is NULL or does not start with one. */
static const char *read_number(const char *text, uint64_t *number)
{
    char *end;

    if (!text || !isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *number = strtoull(text, &end, 0);
    return errno ? NULL : end;
}

bool format_id(const char *format, uint64_t *id)
{
    return read_number(after(format, "\nID: "), id);
}

/* A field's line is "field:unsigned int exit_reason;\toffset:8;\tsize:4;\tsigned:0;". */
bool format_field(const char *format, const char *name, struct field *field)
{
    char declaration[64];
    uint64_t offset, bytes;

    snprintf(declaration, sizeof(declaration), " %s;\toffset:", name);

    const char *rest = read_number(after(format, declaration), &offset);
    if (!read_number(after(rest, "size:"), &bytes) || offset > UINT16_MAX ||
        bytes > sizeof(uint64_t) || __builtin_popcountll(bytes) != 1)
        return false;
    *field = (struct field){(uint16_t)offset, (uint16_t)bytes};
    return true;
}

/* The keys are C after the preprocessor: "12", "(((0x16UL)))" or "0x040 + 14". */
static bool key_equals(const char *key, uint64_t value)
{
    uint64_t term;

    while ((key = read_number(key + strspn(key, " ("), &term))) {
        value -= term;
        key += strspn(key, "UL) ");
        if (*key != '+')
            return *key == ',' && value == 0;
        key++;
    }
    return false;
}

/* Joins adjacent string literals, as C does, and drops whatever would need escaping. */
static bool copy_name(const char *entry, char *name, size_t size)
{
    size_t length = 0;

    for (bool quoted = false; *entry && *entry != '}' && length + 1 < size; entry++) {
        if (*entry == '"')
            quoted = !quoted;
        else if (quoted && *entry >= ' ' && *entry <= '~' && *entry != '\\')
            name[length++] = *entry;
    }
    name[length] = '\0';
    return length > 0;
}

/* A table is `__print_symbolic(EXPRESSION, { KEY, "NAME" }, { KEY, "NAME" })`. */
bool format_symbol(const char *format, unsigned table, uint64_t value, char *name, size_t size)
{
    for (uint64_t i = 0; format && i <= table; i++)
        format = after(format, "__print_symbolic");
    while ((format = after(format, "{"))) {
        if (key_equals(format, value))
            return copy_name(format, name, size);
        format = after(format, "}");
        if (format && format[strspn(format, " ")] != ',')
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
