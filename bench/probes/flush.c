/* Paravirtual TLB flushes: shootdowns that need not wait for a vCPU which is not running. */
#include "bench/measure/vcpu_state.h"
#include "bench/probes/rows.h"
#include "vmm/arch.h"

#define UNTIL_RECALLED_NS (3600 * NS_PER_S)

static const struct parameter strategy = {
    "strategy",
    "plain IPIs, the 2012 flush_on_enter patch (its flush is a model), or upstream's PV TLB flush",
    CHOICES_OF(ABI_STRATEGIES), .fallback = "mail"};
static const struct parameter away = {
    "away",
    "how long the monitor deschedules the targets at each shootdown; 0 for never",
    PARAMETER_TIME,
    "1ms",
    0,
    NS_PER_S};
static const struct parameter gap = {
    "gap", "the longest pause before a shootdown", PARAMETER_TIME, "0", 0, NS_PER_S};
static const struct parameter patience = {
    "patience",     "how long a flush_on_enter sender waits before it looks again",
    PARAMETER_TIME, "200us",
    NS_PER_US,      NS_PER_S};
static const struct parameter race = {
    "race", "forces one order of events on flush_on_enter; for checking, not for timing",
    CHOICES_OF(ABI_RACES), .fallback = "none"};
static const struct parameter flaw = {"flaw",
                                      "breaks flush_on_enter, to show that the check notices",
                                      CHOICES_OF(ABI_FLAWS), .fallback = "none"};

static enum abi_strategy strategy_of(const struct job *job)
{
    return (enum abi_strategy)job_value(job, &strategy);
}

static bool should_defer(const struct job *job)
{
    return strategy_of(job) == STRATEGY_FLUSH_ON_ENTER && job_value(job, &away) &&
           job_value(job, &race) == RACE_NONE;
}

static int configure(struct job *job, struct error *error)
{
    enum abi_strategy how = strategy_of(job);
    bool racing = job_value(job, &race) != RACE_NONE;

    if (how != STRATEGY_FLUSH_ON_ENTER && (racing || job_value(job, &flaw)))
        return error_unsupported(error, "race and flaw need --set strategy=mail");
    if (how == STRATEGY_UPSTREAM)
        TRY(arch_check_steal_time_flush(&job->host->kvm, error));
    if (how != STRATEGY_IPI)
        job_override(job, &parameter_vcpu_state,
                     how == STRATEGY_UPSTREAM ? VCPU_STATE_STEAL_TIME : VCPU_STATE_REGISTERED,
                     "the strategy decides it");
    if (racing)
        job_override(job, &away, UNTIL_RECALLED_NS, "a forced race recalls the targets itself");
    job->vm.arena_bytes = 2 * ABI_PAGE_BYTES;
    if (racing)
        add_warning(&job->warnings, "forced-race", "the times include forcing the race");
    return 0;
}

static int prepare(struct run *run, struct error *error)
{
    struct vcpu_state_config *state = run->guest_state;

    (void)error;
    state->away_ns = job_value(run->job, &away);
    state->exit_clears_flush = job_value(run->job, &flaw) == FLAW_CLEAR_ON_EXIT;
    return 0;
}

/* The guest cannot see a flush that KVM makes for it, so KVM's own count must cover them all. */
static int verify_kvm_flushed(struct run *run, struct error *error)
{
    if (strategy_of(run->job) == STRATEGY_UPSTREAM &&
        statistics_count(run->statistics, "kvm.tlb_flush") <
            statistics_count(run->statistics, "guest.flushes_deferred"))
        return error_failed(error, EPROTO, "KVM counted fewer TLB flushes than were left to it");
    return 0;
}

static double deferred_share(const struct result *result)
{
    return statistics_rate(result->statistics, "guest.flushes_deferred") / result->job->targets;
}

static const struct metric metrics[] = {{"deferred_share", "share", .derive = deferred_share}, {0}};

const struct probe flush_probes[] = {
    {"flush.shootdown", "flushing a page on other vCPUs that may be descheduled",
     .path = PATH_FLUSH | PATH_IPI | PATH_DEFERRED_FLUSH,
     .parameters = {&parameter_targets, &strategy, &away, &gap, &patience, &race, &flaw},
     .user_roles = SENDERS | TARGETS, .user_roles_if_interpreted = SENDERS | TARGETS,
     .configure = configure, .prepare = prepare, .after_run = verify_kvm_flushed,
     .metrics = metrics,
     .evidence = CLAIMS(
         EXACTLY("guest.lost_flushes", 0,
                 "a flush was lost: a target went on with an old generation"),
         NO_STALE_TRANSLATIONS,
         EXACTLY("guest.ipis_sent", 1, "not every target was sent its IPI", .per_target = true,
                 WITH_CHOICE(&strategy, STRATEGY_IPI, "strategy=ipi")),
         {"guest.flushes_deferred", NEARLY, 1, CLAIM_WARNS,
          "some targets were back before the shootdown; raise --set away", .per_target = true,
          WITH(should_defer, "strategy=mail, away above 0 and race=none")},
         {"guest.flushes_deferred", 1.0 / MAX_SAMPLES, INFINITY, CLAIM_WARNS,
          "the upstream form did not engage: KVM marked no target as preempted, so these "
          "are plain IPIs",
          WITH_CHOICE(&strategy, STRATEGY_UPSTREAM, "strategy=upstream")})},
    {0},
};
