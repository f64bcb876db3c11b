/* What only a reader at a terminal gets: subjects, small plots, and each note once. */
#pragma once

#include "bench/report/printer.h"

/* The histogram from the minimum to p99, on a logarithmic scale, as a line of blocks. */
struct phrase sparkline(const json_t *series);

/* Groups rows by their `probe`'s subject, such as "HLT". A pipe, or a lone subject, gets "". */
json_t *by_subject(struct printer *out, const json_t *rows);

/* `notes` is an object. Each note is then printed once, after `mark` and all its subjects. */
void gather_note(struct printer *out, json_t *notes, const char *subject, const char *text);
void print_notes(struct printer *out, const char *mark, const json_t *notes);

/* Each warning once, with the results that have it. */
void print_warnings(struct printer *out, const json_t *document);
