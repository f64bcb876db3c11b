/* Results for a reader at a terminal. Pipes and files get the fixed columns of results.h. */
#pragma once

#include "bench/report/printer.h"

/* The results by subject, each with its median and a small plot of its distribution. */
void print_terminal_results(struct printer *out, const json_t *document);

/* `notes` is an object. Each note is then printed once, after `mark` and all its subjects. */
void gather_note(struct printer *out, json_t *notes, const char *subject, const char *text);
void print_notes(struct printer *out, const char *mark, const json_t *notes);

/* Each warning once, with the results that have it. */
void print_warnings(struct printer *out, const json_t *document);
