#include "bench/measure/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct warning *add_warning(struct warnings *warnings, const char *code, const char *format, ...)
{
    struct warning *list = reallocarray(warnings->list, warnings->count + 1, sizeof(*list));
    va_list values;
    char *text;

    va_start(values, format);
    int length = list ? vasprintf(&text, format, values) : -1;
    va_end(values);
    if (list)
        warnings->list = list;
    if (length < 0) {
        warnings->out_of_memory = true;
        return NULL;
    }
    list[warnings->count] = (struct warning){code, text, (size_t)length};
    return &list[warnings->count++];
}

void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        free(warnings->list[i].text);
    free(warnings->list);
    *warnings = (struct warnings){0};
}
