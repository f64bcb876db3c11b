/* Invalidating a translation everywhere: by broadcast or by IPI, and the price of avoiding it. */
#include "bench/probes/rows.h"

#define MAX_LAPS 10000000

static const struct parameter form = {
    "form", "how far a flush reaches, and by what means; none is the bystander's baseline",
    CHOICES_OF(ABI_FORMS), .fallback = "ipi"};
static const struct parameter tracking = {"tracking",
                                          "count the CPUs where an address space is live",
                                          CHOICES("off", "on"), .fallback = "on"};
static const struct parameter laps = {
    "laps", "laps over the bystander's pages in one walk", PARAMETER_COUNT, "32768", 1, MAX_LAPS};
static const struct parameter ration = {"ration",
                                        "the most IPIs (in a lab, flushes) of a sender in one walk",
                                        PARAMETER_COUNT,
                                        "4096",
                                        1,
                                        MAX_SAMPLES};
static const struct parameter one_bystander = {"targets",      "the bystander",
                                               PARAMETER_TEXT, "1",
                                               .fixed = true,  .variant_of = &parameter_targets};

static int configure_senders(struct job *job, struct error *error)
{
    uint64_t how = job_value(job, &form), scope;

    if (how == FORM_BROADCAST &&
        parameter_parse(&arch_tlb_parameter, "broadcast", &scope, error) < 0)
        return error_unsupported(error, "this architecture's guests have no broadcast "
                                        "invalidation; form=ipi is its counterpart");
    if (how == FORM_NONE && job_recording_role(job) == ROLE_SENDER)
        return error_unsupported(error, "form=none leaves nothing to time");
    /* On hardware only IPIs can starve the bystander; an emulator queues broadcasts for it too. */
    if (how != FORM_IPI && !job->host->kind.emulated)
        job_override(job, &ration, MAX_SAMPLES, "only IPIs are rationed");
    job->vm.arena_bytes =
        (ABI_BYSTANDER_PAGES + ABI_SENDER_PAGES(1) * job->senders) * ABI_PAGE_BYTES;
    return 0;
}

static int configure_spaces(struct job *job, struct error *error)
{
    (void)error;
    job->vm.arena_bytes = 2 * ABI_PAGE_BYTES;
    return 0;
}

static void note_starvation(struct result *result)
{
    double most = (double)job_value(result->job, &ration) * result->job->senders;

    if (statistics_rate(result->statistics, "guest.flushes_met") >= NEARLY * most)
        add_warning(&result->warnings, "ration-used-up",
                    "the walk ended only after the senders had used up their ration of "
                    "flushes, so the slowdown is a lower bound");
}

#define SENDERS_AND_BYSTANDER(...)                                                   \
    .parameters = {&parameter_senders, &one_bystander, &form, __VA_ARGS__},          \
    .user_roles = SENDERS | TARGETS, .user_roles_if_interpreted = SENDERS | TARGETS, \
    .configure = configure_senders

#define UNINTERRUPTED                                        \
    EXACTLY("guest.interrupts", 0, "a vCPU was interrupted", \
            WITH_ANY_BUT(&form, FORM_IPI, "any form but ipi"))

const struct probe tlbi_probes[] = {
    {"tlbi.send", "invalidating one page, while other senders do and a bystander works",
     .path = PATH_FLUSH | PATH_IPI | PATH_UNICAST, SENDERS_AND_BYSTANDER(),
     .kind = OPERATION_REPEATABLE,
     .evidence = CLAIMS(NO_STALE_TRANSLATIONS, UNINTERRUPTED,
                        EXACTLY("guest.ipis_sent", 1, "IPIs were left out",
                                WITH_CHOICE(&form, FORM_IPI, "form=ipi")),
                        {"exits", 0, 1 - NEARLY, CLAIM_WARNS,
                         "the guest exits for a flush, or to reach kernel mode for it",
                         WITH_ANY_BUT(&form, FORM_IPI, "any form but ipi")})},
    {"tlbi.bystander", "a fixed walk over pages of one's own, while others invalidate theirs",
     .path = PATH_FLUSH | PATH_IPI, SENDERS_AND_BYSTANDER(&laps, &ration),
     .conclude = note_starvation, .kind = OPERATION_AT_TARGET,
     .evidence =
         CLAIMS(EXACTLY("guest.stale_translations", 0,
                        "a stale translation was used, so nothing was flushed"),
                UNINTERRUPTED,
                {"guest.flushes_met", 1, INFINITY, CLAIM_WARNS,
                 "most walks met no flush, so the slowdown is understated; raise --set laps",
                 WITH_ANY_BUT(&form, FORM_NONE, "any form but none")})},
    {"tlbi.switch", "a switch to another address space, and the first load there",
     .path = PATH_SWITCH, .parameters = {&tracking, &arch_tlb_parameter},
     .kind = OPERATION_REPEATABLE, .configure = configure_spaces,
     .evidence = CLAIMS(NO_STALE_TRANSLATIONS)},
    {0},
};
