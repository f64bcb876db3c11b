/* From a job's findings to its result: the model that every format reads. See docs/results.md. */
#pragma once

#include "bench/measure/job.h"
#include "bench/util/json.h"

/* All of these return NULL or false if memory ran out. */

/* A result file with no results yet. `command` is NULL-terminated, or NULL. */
json_t *result_document(struct host *host, char *const *command);

json_t *job_result(const struct job *job);

/* Whether that result's status would be "ok". Far quicker than building it. */
bool job_has_figures(const struct job *job);

/* A distribution's figures and histogram, with each tick worth `scale` ns, added to `into`. */
bool result_add_distribution(json_t *into, const struct histogram *histogram, double scale);

/* In config.c. */
json_t *job_config(const struct job *job);

/* In evidence.c. How often a source (as in struct evidence) fired for each operation, or NAN. */
double job_rate(const struct job *job, const char *source);

/*
 * In evidence.c. Holds each claim of the probe against the findings: fills the result's `evidence`
 * and adds to its `warnings`, unless it is NULL. Fills `failure` if a required claim is
 * contradicted.
 */
bool job_judge(const struct job *job, json_t *result, char *failure, size_t size);

extern const char *const tally_names[GUEST_COUNTERS];
