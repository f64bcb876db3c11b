/* Whether the counts bear out the path that a probe's name claims. */
#include <string.h>

#include "bench/measure/result.h"
#include "vmm/text.h"

#define COUNTER_NAME(enumerator, name) name,
const char *const tally_names[GUEST_COUNTERS] = {ABI_COUNTERS(COUNTER_NAME)};

static double kvm_count(const struct job *job, const char *name)
{
    const json_t *count = json_object_get(job->findings.counters, name);

    return count ? json_number_value(count) : NAN;
}

static double monitor_count(const struct job *job, enum exit_type type)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < job->senders + job->targets; i++)
        count += job->members[i].exits[PHASE_TIMED][type].count;
    return (double)count;
}

/* Each doorbell is an exit of ours, not the probe's. */
static double probe_exits(const struct job *job)
{
    double exits = kvm_count(job, "exits") - monitor_count(job, EXIT_CALL);

    return exits < 0 ? 0 : exits;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? "" : text + strlen(prefix);
}

static double source_count(const struct job *job, const char *source)
{
    if (!strcmp(source, "exits"))
        return probe_exits(job);
    for (size_t i = 0; i < GUEST_COUNTERS; i++)
        if (!strcmp(after(source, "guest."), tally_names[i]))
            return (double)job->findings.tallies[i];
    for (enum exit_type type = 0; type < EXIT_TYPES; type++)
        if (!strcmp(after(source, "monitor."), exit_type_name(type)))
            return monitor_count(job, type);
    return kvm_count(job, after(source, "kvm."));
}

double job_rate(const struct job *job, const char *source)
{
    return source_count(job, source) / (double)job->findings.operations;
}

/* An interpreter's own pauses count as exits, but they cannot show that an instruction took one. */
static bool counts_an_interpreter(const struct job *job, const struct evidence *claim)
{
    return job->host->kind.interprets_kernel_mode &&
           !job_in_user_mode(job, job_recording_role(job)) && !strcmp(claim->source, "exits") &&
           claim->min > 0;
}

static bool judge_claim(const struct job *job, const struct evidence *claim, json_t *result,
                        char *failure, size_t size)
{
    double scale = claim->per_target ? job->targets : 1;
    double min = claim->min * scale, max = claim->max * scale;
    double count = source_count(job, claim->source);
    double rate = job_rate(job, claim->source);
    bool holds = rate >= min && rate <= max && !counts_an_interpreter(job, claim);
    char finding[256] = "";

    if (result &&
        !json_push(json_object_get(result, "evidence"),
                   json_pack("{ss so so so so sb ss}", "source", claim->source, "count",
                             isnan(count) ? json_null() : json_count((uint64_t)count), "per_op",
                             json_figure(rate), "min", json_figure(min), "max", json_figure(max),
                             "required", claim->strength == REQUIRED, "verdict",
                             holds         ? "confirmed"
                             : isnan(rate) ? "unavailable"
                                           : "contradicted")))
        return false;
    if (holds)
        return true;
    if (isnan(rate))
        text_append(finding, sizeof(finding), "unproven: this kernel does not count %s",
                    claim->source);
    else
        text_append(finding, sizeof(finding), "%s (%s: %.0f in %.0f operations)", claim->otherwise,
                    claim->source, count, (double)job->findings.operations);
    if (claim->strength == EXPECTED)
        return !result || json_push(json_object_get(result, "warnings"), json_text(finding));
    if (!*failure)
        text_append(failure, size, "%s", finding);
    return true;
}

bool job_judge(const struct job *job, json_t *result, char *failure, size_t size)
{
    bool complete = !result || json_put(result, "evidence", json_array());

    for (size_t i = 0; complete && i < MAX_EVIDENCE && job->probe->evidence[i].source; i++) {
        const struct evidence *claim = &job->probe->evidence[i];

        if (!claim->applies || claim->applies(job))
            complete = judge_claim(job, claim, result, failure, size);
    }
    return complete;
}
