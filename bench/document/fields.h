/* What several formats read from a result, and how they spell it. */
#pragma once

#include "bench/document/allocate.h"
#include "bench/util/proof.h"
#include "bench/util/text.h"

/* The text at an index of a list, or "". */
const char *text_in(const json_t *list, size_t index);

/* The index of a text in a list, or the list's size. */
size_t find_text(const json_t *list, const char *text);

/* The host in one line. */
struct phrase host_title(const json_t *host);

bool result_ok(const json_t *result);

/* The name that the user gave: an alias, or else the probe's. */
const char *result_name(const json_t *result);

/* That name, and the label if there is one. */
struct phrase result_title(const json_t *result);

/* For one that was not measured: "skipped: needs swap". */
struct phrase result_outcome(const json_t *result);

enum proof proof_of(const json_t *result);

/* The same as tables spell it: "ok", "unproven", "NO", or "none" if nothing was claimed. */
const char *result_proof(const json_t *result);

/* NAN and zero unless the result is ok. */
double result_median(const json_t *result);
size_t result_run_count(const json_t *result);

/* The numbers in a list or, with a `path`, those at that path in its items; none if one is unknown.
 */
struct series series_of_list(const json_t *list, const char *path);

/* An object with a list for each name, in order of first appearance. */
json_t *results_by_name(const json_t *document);

/* False if every result is of work on the host itself, so that nothing about KVM applies. */
bool used_kvm(const json_t *document);
