/* Contention between vCPUs. */

#include <inttypes.h>

#include "bench/probes/arch.h"
#include "bench/probes/rows.h"
#include "vmm/memory.h"

#define LONGEST_NS (100 * NS_PER_MS)

static const struct parameter lock = {
    "lock", "the kind of lock; none leaves it out, to show that the check notices",
    CHOICES_OF(ABI_LOCKS), .fallback = "ticket"};
static const struct parameter wait = {
    "wait", "spin with PAUSE or WFE, or without; or spin, then PV yield, or halt until a PV kick",
    CHOICES_OF(ABI_WAITS), .fallback = "hint"};
static const struct parameter hold = {
    "hold", "busy time with the lock", PARAMETER_TIME, "2us", 0, LONGEST_NS};
static const struct parameter think = {
    "think",   "busy time between a release and the next attempt", PARAMETER_TIME, "2us", 0,
    LONGEST_NS};
static const struct parameter patience = {
    "patience", "how long to spin before a yield or a halt", PARAMETER_TIME, "20us", 0, LONGEST_NS};
static const struct parameter stall = {
    "stall",        "a holder that stands still for longer counts as preempted",
    PARAMETER_TIME, "200us",
    NS_PER_US,      LONGEST_NS};

static int configure(struct job *job, struct error *error)
{
    enum abi_wait how = (enum abi_wait)job_value(job, &wait);

    return how < WAIT_YIELD ? 0 : arch_check_pv_lock(job, how, error);
}

/* Two vCPUs inside at once read the same value, and one of their increments is lost. */
static int check_counter(struct run *run, struct error *error)
{
    const struct vm *vm = run->vm;
    const uint64_t *counter =
        memory_at(vm, image_symbol(&vm->image, "lock_counter", "", ""), sizeof(*counter));
    uint64_t acquisitions = 0;

    for (uint32_t i = 0; i < vm->vcpu_count; i++)
        acquisitions += vm->vcpus[i].shared->counters[COUNTER_HANDOVERS];
    if (counter && *counter == acquisitions)
        return 0;
    return error_failed(error, EPROTO,
                        "no mutual exclusion: the protected counter is %" PRIu64 " after %" PRIu64
                        " acquisitions",
                        counter ? *counter : 0, acquisitions);
}

/* Of the vCPUs' acquisitions within one VM. */
static const struct metric vcpu_fairness = {"vcpu_fairness", "share", MERGE_MEAN};

static int after_run(struct run *run, struct error *error)
{
    struct shares turns = {0};

    for (uint32_t i = 0; i < run->job->senders; i++)
        shares_add(&turns, (double)run->vcpus[i].taken);
    metrics_record(&run->statistics->metrics, &vcpu_fairness, shares_fairness(turns));
    return check_counter(run, error);
}

static bool is_paravirtual(const struct job *job)
{
    return job_value(job, &wait) >= WAIT_YIELD;
}

const struct probe lock_probes[] = {
    {"lock.round-robin", "one lap of a token among vCPUs that wait with the spin hint",
     .path = PATH_SHARED_MEMORY, .parameters = {&parameter_targets},
     .user_roles = SENDERS | TARGETS, .user_roles_if_interpreted = SENDERS | TARGETS,
     .evidence = CLAIMS(
         EXACTLY("guest.handovers", 1, "the token did not visit every vCPU", .per_target = true))},
    {"lock.spin", "taking, holding and releasing a contended spinlock", .path = PATH_SHARED_MEMORY,
     .series = {"turn", "wait"},
     .parameters = {&parameter_all_send, &lock, &wait, &hold, &think, &patience, &stall},
     .user_roles = SENDERS, .user_roles_if_interpreted = SENDERS, .configure = configure,
     .after_run = after_run,
     .evidence = CLAIMS(EXACTLY("guest.handovers", 1, "samples and acquisitions differ"),
                        {"guest.pv_calls", 1.0 / MAX_SAMPLES, INFINITY, CLAIM_WARNS,
                         "no vCPU waited long enough for a hypercall; lower --set patience",
                         WITH(is_paravirtual, "a paravirtual wait")})},
    {0},
};
