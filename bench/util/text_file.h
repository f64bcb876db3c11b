/* The one reader of text files: results, pasted output and idle times. */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

/* UTF-8 without a byte-order mark. A zero byte follows it, and it may hold others. */
struct text_file {
    char *text;
    size_t size;
};

/*
 * Reads to the end of `fd`. Only a byte-order mark says that a file is UTF-16. Messages start with
 * "it", for the caller to put the file's name before. The caller frees `text`, also on failure.
 */
int text_file_read(int fd, uint64_t limit, struct text_file *file, struct error *error);
