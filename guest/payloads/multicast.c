/* One IPI for each of many vCPUs, in as few commands as the method allows. */
#include "guest/multicast.h"

#include "guest/targets.h"

PARAMETER(method);

static struct destination destinations[ABI_MAX_VCPUS];

/* Groups the targets into aligned blocks of `span` IDs, and returns how many there are. */
static uint32_t group_targets(uint64_t span)
{
    uint32_t count = 0;

    for (uint32_t rank = 0; rank < boot->targets; rank++) {
        uint64_t id = target(rank)->abi.position.hw_id, bit = id % span;
        uint32_t i = 0;

        while (i < count && destinations[i].first_id != id - bit)
            i++;
        count += i == count;
        destinations[i].first_id = id - bit;
        destinations[i].bitmap[bit / 64] |= 1ULL << bit % 64;
    }
    return count;
}

INLINE void send_all(struct cpu *cpu, uint32_t commands)
{
    for (uint32_t i = 0; i < commands; i++) {
        if (param_method == METHOD_EACH)
            ipi_send(destinations[i].first_id);
        else if (param_method == METHOD_SHORTHAND)
            ipi_send_others();
        else
            ipi_send_block(&destinations[i], param_method);
    }
    count_event(cpu, COUNTER_IPI_COMMANDS, commands);
}

PAYLOAD(ipi_multicast)
{
    static const uint64_t spans[] = {
        [METHOD_EACH] = 1, [METHOD_CLUSTER] = CLUSTER_IDS, [METHOD_HYPERCALL] = HYPERCALL_IDS};
    uint32_t commands = 1;

    if (cpu->abi.role == ROLE_SENDER && param_method != METHOD_SHORTHAND) {
        commands = group_targets(spans[param_method]);
        multicast_prepare();
    }
    SAMPLE_IPIS(cpu, send_all(cpu, commands));
}
