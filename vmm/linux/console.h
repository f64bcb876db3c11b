/* A serial console: as much of an 8250 as Linux's early console needs, and its latest output. */
#pragma once

#include "vmm/util.h"

#define CONSOLE_REGISTERS 8
#define CONSOLE_BYTES (16 * KIB)

struct console {
    uint8_t line_control;
    size_t length;
    char text[CONSOLE_BYTES]; /* printable characters and newlines, then a zero */
};

void console_write(struct console *console, uint64_t reg, uint8_t value);
uint8_t console_read(const struct console *console, uint64_t reg);

/* Appends the line that announces a panic, if there is one, and as many last lines as fit. */
void console_quote(const struct console *console, char *text, size_t size);
