#include "bench/result/fields.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "vmm/text.h"

#define UTF8_TAG_MASK 0xc0
#define UTF8_CONTINUATION 0x80
#define ASCII_DELETE 0x7f
#define UTF8_CONTINUES(byte) (((byte)&0xc0) == 0x80)

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    size_t end = sizeof(phrase.text) - 1;
    va_list values;

    va_start(values, format);
    int length = vsnprintf(phrase.text, sizeof(phrase.text), format, values);
    va_end(values);
    if (length >= (int)end) { /* cut between characters */
        while (--end && UTF8_CONTINUES(phrase.text[end]))
            continue;
        phrase.text[end] = '\0';
    }
    return phrase;
}

static struct phrase phrase_scalar(const json_t *value)
{
    if (json_is_number(value))
        return phrase_of("%.15g", json_number_value(value));
    if (json_is_boolean(value))
        return phrase_of("%s", json_is_true(value) ? "true" : "false");
    return phrase_of("%s", json_is_string(value) ? json_string_value(value) : "");
}

struct phrase phrase_value(const json_t *value)
{
    struct phrase all = phrase_scalar(value);

    for (size_t i = 0; i < json_array_size(value); i++)
        all = phrase_of("%s%s%s", all.text, i ? "," : "",
                        phrase_scalar(json_array_get(value, i)).text);
    return all;
}

struct phrase phrase_figure(double value)
{
    return isnan(value) ? phrase_of("-") : phrase_of("%.*f", value < 100 ? 1 : 0, value);
}

double figure_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_in(const json_t *list, size_t index)
{
    const char *text = json_string_value(json_array_get(list, index));

    return text ? text : "";
}

static const char *host_fact(const json_t *host, const char *key)
{
    return *json_text_at(host, key) ? json_text_at(host, key) : "unknown";
}

struct phrase host_title(const json_t *host)
{
    double hz = json_number_at(host, "counter_hz");
    struct phrase title = phrase_of("%s, Linux %s, KVM back end %s", host_fact(host, "cpu"),
                                    host_fact(host, "kernel"), host_fact(host, "backend"));

    if (hz <= 0)
        return title;
    return phrase_of("%s, counter %.4g MHz (%.3g ns a tick)", title.text, hz / 1e6, NS_PER_S / hz);
}

bool result_ok(const json_t *result)
{
    return !strcmp(json_text_at(result, "status"), "ok");
}

const char *result_name(const json_t *result)
{
    const char *alias = json_text_at(json_object_get(result, "config"), "alias");

    return *alias ? alias : json_text_at(result, "probe");
}

struct phrase result_title(const json_t *result)
{
    const char *label = json_text_at(result, "label");

    return phrase_of("%s%s%s", result_name(result), *label ? " " : "", label);
}

const char *result_proof(const json_t *result)
{
    const json_t *claims = json_object_get(result, "evidence");
    const char *word = json_array_size(claims) ? "ok" : "none";

    for (size_t i = 0; i < json_array_size(claims); i++) {
        const char *verdict = json_text_at(json_array_get(claims, i), "verdict");

        if (!strcmp(verdict, "contradicted"))
            return "NO";
        if (strcmp(verdict, "confirmed") != 0)
            word = "unproven";
    }
    return word;
}

size_t result_run_count(const json_t *result)
{
    return result_ok(result) ? json_array_size(json_object_get(result, "runs")) : 0;
}

int result_series(const json_t *result, struct series *series, struct error *error)
{
    size_t count = result_run_count(result);
    double *values = calloc(count + 1, sizeof(*values));

    if (!values)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(json_object_get(result, "runs"), i));

    int status = series_init(series, values, count, error);
    free(values);
    return status;
}

bool group_add(json_t *groups, const char *key, json_t *value)
{
    return (json_object_get(groups, key) || json_put(groups, key, json_array())) &&
           json_array_append(json_object_get(groups, key), value) == 0;
}

json_t *results_by_name(const json_t *document)
{
    json_t *groups = json_object(), *list = json_array(), *member;
    bool complete = true;
    const char *name;
    size_t index;

    json_array_foreach(json_object_get(document, "results"), index, member)
        complete = complete && group_add(groups, result_name(member), member);
    json_object_foreach(groups, name, member)
        complete = complete && json_array_append(list, member) == 0;
    json_decref(groups);
    return json_finish(list, complete);
}

/* Terminals also obey U+0080 to U+009F. */
size_t control_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f)
        return 2;
    return bytes[0] < ' ' || bytes[0] == ASCII_DELETE;
}

size_t text_width(const char *text)
{
    size_t width = 0;

    for (; *text; text++)
        width += (*text & UTF8_TAG_MASK) != UTF8_CONTINUATION;
    return width;
}

void make_printable(char *text)
{
    for (; *text; text++)
        memset(text, '?', control_length(text));
}
