/* Everything that a reader of a document must be told beside its figures, in one list. */
#pragma once

#include "bench/util/json.h"

/*
 * A temporary list of {"kind", "code", "probe", "subject", "text"}. The subject names a result, or
 * is empty. The kinds are:
 *
 *   host             the host's times are not those of hardware
 *   skipped, failed  a result has no figures
 *   warning          of a result, or of a comparison as a whole
 *   advice           what stands in the way of a verdict
 *   unmatched        a result has no partner in a comparison
 *   difference       compared files differ in a setting or a fact of the host
 */
json_t *document_notes(const json_t *document);

/*
 * A temporary list of sentences, in which notes with the same text name their subjects together.
 * With `brief`, so do those of one probe that have the same code, and only a few are named.
 */
json_t *notes_as_lines(const json_t *notes, bool brief);
