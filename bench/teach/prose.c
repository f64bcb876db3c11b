#include "bench/teach/prose.h"

#include <string.h>

#define LINE_WIDTH 100

void prose_print(FILE *out, const char *first, const char *rest, const char *text)
{
    const char *margin = first;

    do {
        size_t length = strcspn(text, " ");

        while (text[length]) {
            size_t longer = length + 1 + strcspn(text + length + 1, " ");

            if (strlen(margin) + longer > LINE_WIDTH)
                break;
            length = longer;
        }
        fprintf(out, "%s%.*s\n", margin, (int)length, text);
        text += length + strspn(text + length, " ");
        margin = rest;
    } while (*text);
}
