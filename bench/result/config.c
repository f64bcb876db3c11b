#include "bench/result/config.h"

#include "bench/host/placement.h"
#include "bench/measure/arch.h"
#include "bench/util/durations.h"
#include "vmm/text.h"

static const char *mode_of(const struct job *job, enum abi_role role)
{
    return mode_names[job_in_user_mode(job, role) ? MODE_USER : MODE_KERNEL];
}

static json_t *parameter_value(const struct job *job, const struct argument *argument)
{
    const struct parameter *parameter = argument->parameter;
    uint64_t value = argument->value;

    if (parameter->kind == PARAMETER_TEXT ||
        (parameter->varies && durations_vary(job_text(job, parameter))))
        return json_text(job_text(job, parameter));
    return parameter->kind == PARAMETER_CHOICE ? json_string(parameter->choices[value])
                                               : json_count(value);
}

static json_t *host_cpu(const struct job *job, uint32_t vcpu)
{
    return job->host_cpus[vcpu] == NOT_PINNED ? json_null() : json_integer(job->host_cpus[vcpu]);
}

/* Left out if a vCPU is not pinned or its node is unknown. */
static bool add_nodes(const struct job *job, json_t *config)
{
    json_t *nodes = json_array();
    bool complete = json_put(config, "host_nodes", nodes);

    for (uint32_t i = 0; complete && i < topology_vcpus(&job->vm.topology); i++) {
        int cpu = job->host_cpus[i];
        int node =
            cpu == NOT_PINNED ? HOST_UNKNOWN : host_group(job->host->topology, cpu, HOST_NODE);

        if (node == HOST_UNKNOWN)
            return !json_object_del(config, "host_nodes");
        complete = json_push(nodes, json_integer(node));
    }
    return complete;
}

static bool add_host_relation(const struct job *job, int a, int b, json_t *config)
{
    const char *shares = a == NOT_PINNED ? NULL : host_shares(job->host->topology, a, b);

    if (!shares)
        return json_put(config, "host_relation",
                        json_string(a == NOT_PINNED ? "unpinned" : "unknown"));
    return json_put(config, "host_relation",
                    json_string(host_relation(job->host->topology, a, b))) &&
           json_put(config, "host_shares", json_string(shares));
}

/* Resolves sender and target to vCPU indices. */
static bool add_roles(const struct job *job, json_t *config)
{
    uint32_t sender = job->roles[0].vcpu;
    json_t *cpus = json_array();
    bool complete = json_put(config, "host_cpus", cpus) &&
                    json_put(config, "sender", json_count(sender)) &&
                    json_put(config, "senders", json_count(job->senders));

    for (uint32_t i = 0; complete && i < topology_vcpus(&job->vm.topology); i++)
        complete = json_push(cpus, host_cpu(job, i));
    complete = complete && add_nodes(job, config);
    if (!complete || !job->targets)
        return complete;
    if (!json_put(config, "targets", json_count(job->targets)) ||
        !json_put(config, "target_mode", json_string(mode_of(job, ROLE_TARGET))))
        return false;
    if (job->busy > 2)
        return true;

    uint32_t target = job->roles[1].vcpu;
    return !json_object_update_new(
               config,
               json_pack("{si so so ss}", "target", target, "sender_cpu", host_cpu(job, sender),
                         "target_cpu", host_cpu(job, target), "guest_relation",
                         relation_name(topology_relation(&job->vm.topology, sender, target)))) &&
           add_host_relation(job, job->host_cpus[sender], job->host_cpus[target], config);
}

/* In the order in which they were given out. Null if the vCPUs are not pinned. */
static json_t *shared_cpus(const struct job *job)
{
    size_t vcpus = topology_vcpus(&job->vm.topology);

    if (job->host_cpus[0] == NOT_PINNED)
        return json_null();

    json_t *cpus = json_array();
    bool complete = true;
    for (size_t i = 0; i < job->shared_cpus; i++)
        complete &= json_push(
            cpus,
            json_integer(job->host_cpus[i / job->busy * vcpus + job->roles[i % job->busy].vcpu]));
    return json_finish(cpus, complete);
}

/* A job that was skipped before its VMs were placed shows what was asked for. */
static bool add_group(const struct job *job, json_t *config)
{
    const struct settings *asked = &job->settings;

    if (!job->shared_cpus)
        return (!asked->vms || json_put(config, "vms", json_count(asked->vms))) &&
               (!asked->overcommit ||
                json_put(config, "overcommit", json_count(asked->overcommit)));
    return json_put(config, "vms", json_count(job->vms)) &&
           json_put(config, "overcommit",
                    json_figure((double)job->vms * job->busy / job->shared_cpus)) &&
           json_put(config, "shared_cpus", shared_cpus(job));
}

static bool add_linux(const struct job *job, json_t *config)
{
    const struct settings *settings = &job->settings;

    if (!job->probe->guest || !*settings->kernel || !job->guest || !job->guest->has_vm)
        return true;
    return json_put(config, "kernel_image", json_text(settings->kernel)) &&
           json_put(config, "append", json_text(settings->append)) &&
           json_put(config, "memory", json_count(settings->memory_bytes));
}

json_t *config_json(const struct measurement *measurement)
{
    const struct job *job = &measurement->job;
    bool skipped = measurement->status == RESULT_SKIPPED;
    uint64_t samples = measurement->samples;
    static const char *const irqchips[] = {
        [IRQCHIP_LOCAL] = ARCH_LOCAL_IRQCHIP, [IRQCHIP_FULL] = "kernel", [IRQCHIP_NONE] = "none"};
    const struct settings *settings = &job->settings;
    const struct topology *shape = &job->vm.topology;
    char disabled[32] = "";

    for (unsigned bit = 0; disabled_exit_names[bit]; bit++)
        if (settings->disabled_exits & 1U << bit)
            text_append(disabled, sizeof(disabled), "%s%s", *disabled ? "," : "",
                        disabled_exit_names[bit]);

    json_t *config =
        json_pack("{si si si si si si ss ss so ss so ss}", "vcpus", topology_vcpus(shape),
                  "sockets", shape->sockets, "dies", shape->dies, "clusters", shape->clusters,
                  "cores", shape->cores, "threads", shape->threads, "mode",
                  skipped ? mode_names[settings->mode] : mode_of(job, job_recording_role(job)),
                  "clock", clock_names[settings->clock], "pin", json_text(settings->pin), "irqchip",
                  irqchips[job->vm.irqchip], "halt_poll_ns",
                  settings->halt_poll_ns < 0 ? json_null() : json_integer(settings->halt_poll_ns),
                  "disable_exits", *disabled ? disabled : "none");
    bool complete = !job->alias || json_put(config, "alias", json_string(job->alias->name));

    complete = complete && add_group(job, config) && add_linux(job, config);
    if (settings->breakdown)
        complete = complete && json_put(config, "breakdown", json_string("on"));
    complete = complete &&
               json_put(config, "samples_per_run", samples ? json_count(samples) : json_null()) &&
               json_put(config, "time_ns", samples ? json_null() : json_count(settings->time_ns)) &&
               json_put(config, "warm_up_ns",
                        settings->warm_up_ns ? json_count(settings->warm_up_ns) : json_null());
    for (size_t i = 0; complete && i < job->argument_count; i++)
        complete = json_put(config, job->arguments[i].parameter->name,
                            parameter_value(job, &job->arguments[i]));
    return json_finish(config, complete && (skipped || add_roles(job, config)));
}
