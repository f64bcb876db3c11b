#include "vmm/linux/console.h"

#include <linux/serial_reg.h>
#include <string.h>

#include "vmm/text.h"

#define PANIC_MARK "Kernel panic - "
#define LONGEST_PANIC 200
#define SEPARATOR " | "

static void append(struct console *console, uint8_t character)
{
    if (console->length == sizeof(console->text) - 1) {
        console->length /= 2;
        memmove(console->text, console->text + console->length + 1, console->length);
    }
    bool is_plain = character == '\n' || (character >= ' ' && character <= '~');
    console->text[console->length++] = (char)(is_plain ? character : '?');
    console->text[console->length] = '\0';
}

void console_write(struct console *console, uint64_t reg, uint8_t value)
{
    if (reg == UART_LCR)
        console->line_control = value;
    else if (reg == UART_TX && !(console->line_control & UART_LCR_DLAB) && value != '\r')
        append(console, value);
}

/* The transmitter is always ready, and nothing is ever received. */
uint8_t console_read(const struct console *console, uint64_t reg)
{
    if (reg == UART_LSR)
        return UART_LSR_THRE | UART_LSR_TEMT;
    return reg == UART_LCR ? console->line_control : 0;
}

/* The first of the last lines that fit in `room`; or, if not even one does, the end of it. */
static const char *last_lines(const struct console *console, size_t room)
{
    const char *next = console->text + console->length, *line = NULL;

    for (size_t used = 0; next > console->text && used + strlen(SEPARATOR) < room;) {
        next--;
        used += *next == '\n' ? strlen(SEPARATOR) : 1;
        if (next == console->text || next[-1] == '\n')
            line = next;
    }
    return line ? line : next;
}

void console_quote(const struct console *console, char *text, size_t size)
{
    const char *panic = strstr(console->text, PANIC_MARK);

    if (!console->length) {
        text_append(text, size, "; the console is empty (--append debug makes Linux say more)");
        return;
    }
    if (panic)
        text_append(text, size, "; %.*s", (int)min_u64(strcspn(panic, "\n"), LONGEST_PANIC), panic);
    text_append(text, size, "; the console ends: ");
    for (const char *line = last_lines(console, size - strlen(text)); *line;) {
        size_t length = strcspn(line, "\n");
        const char *next = line + length + (line[length] == '\n');

        text_append(text, size, "%.*s%s", (int)length, line, *next ? SEPARATOR : "");
        line = next;
    }
}
