/* Paragraphs for a terminal. */
#pragma once

#include <stdio.h>

/* Prints `first`, then the text, broken between words; each later line starts with `rest`. */
void prose_print(FILE *out, const char *first, const char *rest, const char *text);
