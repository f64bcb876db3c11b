/* From a probe's row and the settings to a job. */
#pragma once

#include "bench/measure/job.h"

/* A probe's parameters, with those that every probe has. NULL past the last. */
const struct parameter *probe_parameter(const struct probe *probe, size_t index);

/*
 * Works out the VMs that the settings call for. What this host cannot do is ERROR_UNSUPPORTED.
 * Release the job with job_free(), also after a failure.
 */
int job_configure(struct job *job, struct host *host, const struct choice *choice,
                  const struct settings *settings, struct error *error);
void job_free(struct job *job);
