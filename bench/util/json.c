#include "bench/util/json.h"

#include <stdlib.h>
#include <string.h>

#define THOUSANDTHS 1000
#define ASCII_MAX 0x7f

json_t *json_figure(double value)
{
    double rounded = round(value * THOUSANDTHS) / THOUSANDTHS;

    return isfinite(value) ? json_real(isfinite(rounded) ? rounded : value) : json_null();
}

json_t *json_count(uint64_t value)
{
    return json_integer((json_int_t)min_u64(value, INT64_MAX));
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *plain = string ? NULL : strdup(text);

    if (!plain)
        return string;
    for (char *next = plain; *next; next++)
        if ((unsigned char)*next > ASCII_MAX)
            *next = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

bool json_put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

bool json_push(json_t *array, json_t *value)
{
    return json_array_append_new(array, value) == 0;
}

json_t *json_finish(json_t *value, bool complete)
{
    if (complete)
        return value;
    json_decref(value);
    return NULL;
}

bool group_add(json_t *groups, const char *key, json_t *value)
{
    return (json_object_get(groups, key) || json_put(groups, key, json_array())) &&
           json_array_append(json_object_get(groups, key), value) == 0;
}

static json_t *step_into(const json_t *value, const char *name, size_t length)
{
    if (!json_is_array(value))
        return json_object_getn(value, name, length);
    if (!length || strspn(name, "0123456789") != length)
        return NULL;
    return json_array_get(value, strtoul(name, NULL, 10));
}

json_t *json_at(const json_t *value, const char *path)
{
    size_t length = strcspn(path, "/");
    json_t *inner = step_into(value, path, length);

    return inner && path[length] ? json_at(inner, path + length + 1) : inner;
}

const char *json_text_at(const json_t *object, const char *path)
{
    return json_string_value(json_at(object, path)) ?: "";
}

double figure_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double figure_at(const json_t *object, const char *path)
{
    return figure_of(json_at(object, path));
}

bool text_is(const json_t *object, const char *path, const char *text)
{
    return !strcmp(json_text_at(object, path), text);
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
