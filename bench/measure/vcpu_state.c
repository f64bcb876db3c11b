#include "bench/measure/vcpu_state.h"

#include <sys/ioctl.h>

#include "vmm/clock.h"

#define LONGEST_NAP_NS (200 * NS_PER_US) /* how soon an absent vCPU notices a recall or a stop */

bool vcpu_state_wanted(const struct vcpu_state_config *config)
{
    return config->publisher == VCPU_STATE_UNREGISTERED ||
           config->publisher == VCPU_STATE_REGISTERED;
}

/*
 * We store `running` and then load the flag; a sender stores the flag and then loads `running`.
 * All four are sequentially consistent, so at least one side sees the other's store.
 */
static void publish_entry(struct abi_vcpu_state *state)
{
    __atomic_store_n(&state->running, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&state->flush_on_enter, __ATOMIC_SEQ_CST) &&
        __atomic_exchange_n(&state->flush_on_enter, false, __ATOMIC_SEQ_CST))
        state->flush_ordered = __atomic_load_n(&state->generation, __ATOMIC_ACQUIRE);
}

/* Dadhania's patch clears the flag here. That can lose a flush, as `exit_clears_flush` shows. */
static void publish_exit(const struct vcpu_state_config *config, struct vcpu *vcpu)
{
    struct abi_vcpu_state *state = &vcpu->shared->state;

    if (config->exit_clears_flush)
        __atomic_store_n(&state->flush_on_enter, false, __ATOMIC_RELAXED);
    __atomic_store_n(&state->running, false, __ATOMIC_RELEASE);
    vcpu->shared->counters[COUNTER_PUBLISHED_EXITS]++;
}

/*
 * Keeps a dismissed vCPU off its CPU until its time is up, it is recalled, or the VM stops. If the
 * sender was held up and has not begun its shootdown by then, the absence starts again.
 */
static void deschedule(const struct vcpu_state_config *config, struct vcpu *vcpu)
{
    uint32_t *presence = &vcpu->shared->state.presence;

    if (__atomic_load_n(presence, __ATOMIC_ACQUIRE) != VCPU_DISMISSED)
        return;
    __atomic_store_n(presence, VCPU_ABSENT, __ATOMIC_RELEASE);

    uint64_t now = monotonic_ns(), end = now + config->away_ns;
    while (now < end && __atomic_load_n(presence, __ATOMIC_ACQUIRE) == VCPU_ABSENT &&
           !__atomic_load_n(&vcpu->run->immediate_exit, __ATOMIC_SEQ_CST)) {
        nanosleep(&(struct timespec){.tv_nsec = (long)min_u64(end - now, LONGEST_NAP_NS)}, NULL);
        now = monotonic_ns();
        if (now >= end && __atomic_load_n(&vcpu->shared->state.held, __ATOMIC_ACQUIRE))
            end = now + config->away_ns;
    }
}

int vcpu_state_run(const struct vcpu_state_config *config, struct vcpu *vcpu)
{
    bool registered = config->publisher == VCPU_STATE_REGISTERED;

    if (registered)
        publish_entry(&vcpu->shared->state);

    int result = ioctl(vcpu->fd, KVM_RUN, 0);
    if (registered)
        publish_exit(config, vcpu);
    if (config->away_ns && result == 0)
        deschedule(config, vcpu);
    return result;
}
