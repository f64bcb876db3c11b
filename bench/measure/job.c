#include "bench/measure/job.h"

#define LONGEST_HIDDEN_STEP 128 /* in ticks; AMD's 10 ns are at most 60 */

/* The parameter's index among the job's arguments, or argument_count. */
static size_t find_argument(const struct job *job, const struct parameter *wanted)
{
    size_t index = 0;

    while (index < job->argument_count && job->arguments[index].parameter != wanted &&
           job->arguments[index].parameter->variant_of != wanted)
        index++;
    return index;
}

bool job_has(const struct job *job, const struct parameter *parameter)
{
    return find_argument(job, parameter) < job->argument_count;
}

uint64_t job_value(const struct job *job, const struct parameter *parameter)
{
    struct error never;
    uint64_t value = 0;

    if (job_has(job, parameter))
        return job->arguments[find_argument(job, parameter)].value;
    parameter_parse(parameter, parameter->fallback, &value, &never);
    return value;
}

const char *job_text(const struct job *job, const struct parameter *parameter)
{
    if (!job_has(job, parameter))
        return NULL;

    const struct parameter *listed = job->arguments[find_argument(job, parameter)].parameter;
    const char *given = listed->fixed ? NULL : settings_parameter(&job->settings, listed->name);
    return given ? given : listed->fallback;
}

void job_settle(struct job *job, const struct parameter *parameter, uint64_t value)
{
    if (job_has(job, parameter))
        job->arguments[find_argument(job, parameter)].value = value;
}

void job_override(struct job *job, const struct parameter *parameter, uint64_t value,
                  const char *why)
{
    if (job_has(job, parameter) && settings_given(&job->settings, parameter->name) &&
        job_value(job, parameter) != value)
        add_warning(&job->warnings, "setting-unused", "%s=%s is not used: %s", parameter->name,
                    job_text(job, parameter), why);
    job_settle(job, parameter, value);
}

int *job_host_cpus(const struct job *job, uint32_t vm)
{
    return &job->host_cpus[(size_t)vm * topology_vcpus(&job->vm.topology)];
}

bool job_in_user_mode(const struct job *job, enum abi_role role)
{
    return job->user_roles & 1U << role;
}

enum abi_role job_recording_role(const struct job *job)
{
    return job->probe->kind == OPERATION_AT_TARGET ? ROLE_TARGET : ROLE_SENDER;
}

/* A step that does not show as readings that stand still takes time to find, so we seldom look. */
bool job_too_short(const struct job *job, double ticks, double steps)
{
    struct host *host = job->host;

    if (host->counter_step)
        return ticks < steps * (double)host->counter_step;
    return ticks < steps * LONGEST_HIDDEN_STEP && ticks < steps * host_resolution(host);
}
