#include "bench/util/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define THOUSANDTHS 1000
#define ASCII_MAX 0x7f

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(round(value * THOUSANDTHS) / THOUSANDTHS) : json_null();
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

static const json_t *step_into(const json_t *value, const char *name, size_t length)
{
    if (!json_is_array(value))
        return json_object_getn(value, name, length);
    if (!length || strspn(name, "0123456789") != length)
        return NULL;
    return json_array_get(value, strtoul(name, NULL, 10));
}

const json_t *json_at(const json_t *value, const char *path)
{
    for (bool more = true; value && more; path++) {
        size_t length = strcspn(path, "/");

        value = step_into(value, path, length);
        path += length;
        more = *path;
    }
    return value;
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

double json_number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}
