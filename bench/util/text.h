/* Writing text that may come from a user or a file: escaping it, and wrapping it. */
#pragma once

#include <stdio.h>

#include "vmm/util.h"

#define UTF8_CONTINUES(byte) (((byte)&0xc0) == 0x80)
#define TEXT_COLUMNS 100
#define MAIL_COLUMNS 72

enum syntax {
    SYNTAX_TEXT,
    SYNTAX_MAIL, /* ASCII only */
    SYNTAX_MARKDOWN,
    SYNTAX_HTML,
    SYNTAX_CSV,        /* within a field */
    SYNTAX_PROMETHEUS, /* within a label's value */
};

/* Writes `length` bytes so that none of them acts as markup or as a terminal's control code. */
void text_escape(FILE *out, enum syntax syntax, const char *text, size_t length);

/*
 * Writes `first`, the escaped text and a newline. Plain text and mail are broken between words,
 * and their later lines start with `rest`. Only mail also breaks a word that is too long.
 */
void text_wrap(FILE *out, enum syntax syntax, const char *first, const char *rest,
               const char *text);

/* Counts the characters of UTF-8 text, such as "halt-poll=200µs". */
size_t text_width(const char *text);

/* Overwrites control characters with '?'. */
void make_printable(char *text);
