/* Reading a saved result file, whatever editor, shell or filter it has passed through. */
#pragma once

#include "bench/util/json.h"
#include "vmm/error.h"

#define MAX_RESULT_FILE (256 * MIB)
#define MAX_RESULT_FILES 1000 /* for one command */

/* Is tried on text that is no JSON object. It leaves *document NULL if the text is not its kind. */
typedef int text_reader(const char *text, size_t size, json_t **document, struct error *error);

/*
 * `path` may be "-" for standard input. Files that differ only in spelling give equal documents:
 * keys are sorted, and whole numbers are integers. Every field that a format reads is either absent
 * or of the right type. Whatever is wrong with the file is ERROR_INPUT, and names it.
 * `other` may be NULL.
 */
int load_results(const char *path, text_reader *other, json_t **document, struct error *error);

int check_file_count(size_t count, struct error *error);

/* Appends {"name", "document"} to `files` for each path. */
int load_files(const char *const *paths, size_t count, text_reader *other, json_t *files,
               struct error *error);

/* As load_results(), for UTF-8 in memory; the caller adds a name to the message. */
int parse_results(const char *text, size_t size, text_reader *other, json_t **document,
                  struct error *error);
