/* A file's results in HTML. Each function prints nothing if it has nothing to show. */
#pragma once

#include "bench/report/printer.h"

/* A row for each, all on one axis. `file` keeps the anchors of several files apart. */
void html_overview(struct printer *out, const json_t *results, size_t file);

/* A card for each result, with its distribution and evidence. */
void html_cards(struct printer *out, const json_t *results, size_t file, bool unfolded);

/* An object's members by name, with those of inner objects folded away. */
void html_members(struct printer *out, const json_t *object);
