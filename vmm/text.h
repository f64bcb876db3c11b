/* Text in fixed buffers: building a message, and reading a file of /proc or /sys. */
#pragma once

#include <string.h>

#include "vmm/util.h"

/* Appends to the string in buffer[size], cutting off what does not fit. */
__attribute__((format(printf, 3, 4))) void text_append(char *buffer, size_t size,
                                                       const char *format, ...);

/* Reads the start of a small file, without its final newline. False if it cannot be read. */
__attribute__((format(printf, 3, 4))) bool text_read_file(char *buffer, size_t size,
                                                          const char *path_format, ...);

static inline bool bytes_start_with(const void *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && !memcmp(bytes, prefix, strlen(prefix));
}
