#include "bench/measure/roles.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "bench/measure/run.h"
#include "vmm/text.h"

#define ALL 0
#define BY_INDEX (-1)
#define ANY_RELATION (-2)

/* A vCPU as the user names it: by index, or by its relation to the other end of the pair. */
struct pick {
    int relation;
    uint64_t index;
};

static int parse_pick(const struct job *job, const struct parameter *parameter, struct pick *pick,
                      struct error *error)
{
    static const char *const words[] = {"next",        "smt-sibling",  "sibling",
                                        "same-socket", "other-socket", NULL};
    static const int relations[] = {ANY_RELATION, RELATION_SMT_SIBLING, RELATION_SMT_SIBLING,
                                    RELATION_SAME_SOCKET, RELATION_OTHER_SOCKET};
    const char *name = parameter->name, *text = job_text(job, parameter);
    int word = 0;

    *pick = (struct pick){BY_INDEX, 0};
    if (text && isdigit((unsigned char)*text))
        return parse_quantity(name, text, QUANTITY_COUNT, 0, TOPOLOGY_MAX_VCPUS - 1, &pick->index,
                              error);
    if (text && (word = parse_choice(name, text, words, error)) < 0) {
        text_append(error->message, sizeof(error->message), ", or a vCPU's index");
        return word;
    }
    pick->relation = relations[word];
    return 0;
}

static int parse_count(const struct job *job, const struct parameter *parameter, uint64_t *count,
                       struct error *error)
{
    const char *name = parameter->name, *text = job_text(job, parameter);

    *count = text ? ALL : 1;
    if (!text || !strcasecmp(text, "all"))
        return 0;
    return parse_quantity(name, text, QUANTITY_COUNT, 1, TOPOLOGY_MAX_VCPUS, count, error);
}

/* The smallest VM that has what the parameters name. "All" is two. */
static struct topology smallest_topology(uint64_t vcpus, const struct pick *a, const struct pick *b)
{
    uint32_t count = (uint32_t)max_u64(vcpus, max_u64(a->index, b->index) + 1);
    struct topology topology = topology_flat(count);

    if (a->relation == RELATION_SMT_SIBLING || b->relation == RELATION_SMT_SIBLING)
        topology.threads = 2;
    else if (a->relation == RELATION_OTHER_SOCKET || b->relation == RELATION_OTHER_SOCKET)
        topology.sockets = 2;
    topology.cores = (uint32_t)divide_up(count, topology.threads * topology.sockets);
    return topology;
}

static int find_related(const struct topology *topology, uint64_t from, struct pick *pick,
                        struct error *error)
{
    uint32_t vcpus = topology_vcpus(topology);

    if (pick->relation == BY_INDEX)
        return 0;
    for (uint32_t step = 1; step < vcpus; step++) {
        uint32_t index = ((uint32_t)from + step) % vcpus;

        pick->index = index;
        if (pick->relation == ANY_RELATION ||
            pick->relation == (int)topology_relation(topology, (uint32_t)from, index))
            return 0;
    }
    return error_unsupported(
        error, "no vCPU is %s to vCPU %u in this topology; change --smp",
        pick->relation < 0 ? "next" : relation_name((enum relation)pick->relation), (uint32_t)from);
}

static int resolve_pair(const struct topology *topology, struct pick *sender, struct pick *target,
                        struct error *error)
{
    if (sender->relation == BY_INDEX) {
        TRY(find_related(topology, sender->index, target, error));
    } else {
        if (target->relation >= 0)
            return error_input(error,
                               "sender and target cannot both be relations; give one an index");
        TRY(find_related(topology, target->index, sender, error));
    }
    if (sender->index == target->index)
        return error_input(error, "sender and target are both vCPU %u; choose two different vCPUs",
                           (uint32_t)sender->index);
    return 0;
}

static int choose_topology(struct job *job, uint64_t needed, const struct pick *sender,
                           const struct pick *target, struct error *error)
{
    job->vm.topology = job->settings.topology.sockets ? job->settings.topology
                                                      : smallest_topology(needed, sender, target);

    uint32_t vcpus = topology_vcpus(&job->vm.topology);
    uint32_t limit = (uint32_t)min_u64(job->guest->has_vm ? job->host->kvm.max_vcpus : UINT32_MAX,
                                       TOPOLOGY_MAX_VCPUS);
    uint32_t highest = (uint32_t)max_u64(sender->index, target->index);

    if (vcpus > limit)
        return error_input(
            error, "%u vCPUs is over this host's limit of %u (KVM_CAP_MAX_VCPUS); use fewer", vcpus,
            limit);
    if (highest >= vcpus)
        return error_input(error,
                           "there is no vCPU %u in a VM of %u; use a lower index or a larger --smp",
                           highest, vcpus);
    return 0;
}

int roles_assign(struct job *job, struct error *error)
{
    bool is_pair = job_text(job, &parameter_target);
    bool has_targets = is_pair || job_text(job, &parameter_targets);
    struct pick sender, target;
    uint64_t senders, targets;

    TRY(parse_pick(job, &parameter_sender, &sender, error));
    TRY(parse_pick(job, &parameter_target, &target, error));
    TRY(parse_count(job, &parameter_senders, &senders, error));
    TRY(parse_count(job, &parameter_targets, &targets, error));

    uint64_t needed = max_u64(senders, 1) + (has_targets ? max_u64(targets, 1) : 0);
    TRY(choose_topology(job, senders == ALL ? max_u64(needed, 2) : needed, &sender, &target,
                        error));

    uint32_t vcpus = topology_vcpus(&job->vm.topology);
    if (vcpus < needed - (job->probe->kind == OPERATION_TASK))
        return error_unsupported(error, "needs at least %u vCPUs; raise --smp", (uint32_t)needed);
    if (is_pair)
        TRY(resolve_pair(&job->vm.topology, &sender, &target, error));
    else
        TRY(find_related(&job->vm.topology, 0, &sender, error));

    uint32_t sender_count = (uint32_t)(senders == ALL ? vcpus - (needed - 1) : senders);
    uint32_t target_count = !has_targets     ? 0
                            : targets == ALL ? vcpus - sender_count
                                             : (uint32_t)targets;
    job->roles = calloc((size_t)sender_count + target_count + 1, sizeof(*job->roles));
    if (!job->roles)
        return error_no_memory(error);
    job->senders = sender_count;
    job->targets = target_count;
    job->busy = sender_count + target_count;
    for (uint32_t i = 0; i < job->busy; i++) {
        enum abi_role role = i < sender_count ? ROLE_SENDER : ROLE_TARGET;
        uint64_t vcpu = role == ROLE_TARGET && is_pair ? target.index : (sender.index + i) % vcpus;

        job->roles[i] = (struct role){(uint32_t)vcpu, role, role == job_recording_role(job)};
    }
    return 0;
}
