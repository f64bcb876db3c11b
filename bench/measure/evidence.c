#include "bench/measure/evidence.h"

#include <stdio.h>
#include <string.h>

#include "vmm/text.h"

static bool applies(const struct job *job, const struct evidence *evidence)
{
    if (evidence->parameter && !(evidence->choices >> job_value(job, evidence->parameter) & 1))
        return false;
    return !evidence->applies || evidence->applies(job);
}

/* An interpreter's own pauses count as exits, but they cannot show that an instruction took one. */
static bool counts_an_interpreter(const struct job *job, const struct evidence *evidence)
{
    return job->host->kind.interprets_kernel_mode &&
           !job_in_user_mode(job, job_recording_role(job)) && !strcmp(evidence->source, "exits") &&
           evidence->min > 0;
}

/* An interpreter or an outer hypervisor may take an exit that this KVM does not count. */
static bool shows_removal(const struct job *job, const struct claim *claim)
{
    const struct host_kind *host = &job->host->kind;

    return claim->evidence->max_if_removed > 0 &&
           claim->per_op <= claim->evidence->max_if_removed && !host->interprets_kernel_mode &&
           (!host->nested || host->emulated);
}

/* Subtracts irq_exits, which would mask an accelerated exit. */
static double count_for(const struct statistics *statistics, const struct evidence *evidence)
{
    double own = evidence->max_if_removed > 0 ? statistics_count(statistics, "sync_exits") : NAN;

    return isnan(own) ? statistics_count(statistics, evidence->source) : own;
}

static struct claim check_claim(const struct job *job, const struct statistics *statistics,
                                const struct evidence *evidence)
{
    double scale = evidence->per_target ? job->targets : 1;
    double count = count_for(statistics, evidence);
    struct claim claim = {evidence, count, count / (double)statistics->operations,
                          evidence->min * scale, evidence->max * scale};

    claim.max += evidence->max_per_idle_ms * (double)job_value(job, &parameter_idle) / NS_PER_MS;
    if (shows_removal(job, &claim)) {
        claim.min = 0;
        claim.max = evidence->max_if_removed;
    }
    claim.unprovable = evidence->unprovable ? evidence->unprovable(job) : NULL;
    if (isnan(claim.per_op) || claim.unprovable)
        claim.proof = PROOF_UNPROVEN;
    else if (claim.per_op < claim.min || claim.per_op > claim.max ||
             counts_an_interpreter(job, evidence))
        claim.proof = PROOF_NO;
    return claim;
}

/* Returns the length of the part that comes before the counts. */
static size_t explain(const struct claim *claim, uint64_t operations, char *text, size_t size)
{
    const struct evidence *evidence = claim->evidence;

    if (claim->unprovable) {
        text_append(text, size, "unproven: %s", claim->unprovable);
        return strlen(text);
    }
    if (claim->proof == PROOF_UNPROVEN) {
        text_append(text, size, "unproven: this kernel does not count %s", evidence->source);
        return strlen(text);
    }
    text_append(text, size, "%s (%s: %.0f in %zu operations)", evidence->otherwise,
                evidence->source, claim->count, (size_t)operations);
    return strlen(evidence->otherwise);
}

void evidence_check(const struct job *job, const struct statistics *statistics,
                    struct claims *claims, struct warnings *warnings, char *failure, size_t size)
{
    *claims = (struct claims){.proof = PROOF_UNPROVEN};
    for (const struct evidence *evidence = job->probe->evidence; evidence && evidence->source;
         evidence++) {
        char text[sizeof(struct error)] = "";

        if (!applies(job, evidence))
            continue;
        if (claims->count == MAX_CLAIMS) {
            snprintf(failure, size, "the probe's row has more claims than the limit of %d",
                     MAX_CLAIMS);
            return;
        }

        struct claim claim = check_claim(job, statistics, evidence);
        if (!claims->count || claim.proof > claims->proof)
            claims->proof = claim.proof;
        claims->list[claims->count++] = claim;
        claims->exit_removed |= claim.proof == PROOF_OK && shows_removal(job, &claim);
        if (claim.proof == PROOF_OK)
            continue;

        size_t summary_length = explain(&claim, statistics->operations, text, sizeof(text));
        if (evidence->strength == CLAIM_WARNS) {
            struct warning *added = add_warning(warnings, evidence->source, "%s", text);

            if (added)
                added->summary_length = summary_length;
        } else if (!*failure) {
            text_append(failure, size, "%s", text);
        }
    }
}
