#include "bench/result/config.h"

#include "bench/host/placement.h"
#include "bench/measure/arch.h"
#include "bench/measure/command.h"
#include "bench/util/durations.h"
#include "vmm/text.h"

/* After any failure *config is NULL, and stays so. */
static void put(json_t **config, const char *key, json_t *value)
{
    *config = json_finish(*config, json_put(*config, key, value));
}

static void push(json_t **list, json_t *value)
{
    *list = json_finish(*list, json_push(*list, value));
}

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

static json_t *host_cpu(const struct job *job, size_t vcpu)
{
    return job->host_cpus[vcpu] == NOT_PINNED ? json_null() : json_integer(job->host_cpus[vcpu]);
}

/* Left out if a vCPU is not pinned or its node is unknown. */
static void add_nodes(const struct job *job, json_t **config)
{
    json_t *nodes = json_array();

    for (uint32_t i = 0; i < topology_vcpus(&job->vm.topology); i++) {
        int cpu = job->host_cpus[i];
        int node =
            cpu == NOT_PINNED ? HOST_UNKNOWN : host_group(job->host->topology, cpu, HOST_NODE);

        if (node == HOST_UNKNOWN)
            return json_decref(nodes);
        push(&nodes, json_integer(node));
    }
    put(config, "host_nodes", nodes);
}

static void add_pair(const struct job *job, json_t **config)
{
    uint32_t sender = job->roles[0].vcpu, target = job->roles[1].vcpu;
    int a = job->host_cpus[sender], b = job->host_cpus[target];
    const char *shares = a == NOT_PINNED ? NULL : host_shares(job->host->topology, a, b);
    const char *in_guest = relation_name(topology_relation(&job->vm.topology, sender, target));
    const char *on_host = shares            ? host_relation(job->host->topology, a, b)
                          : a == NOT_PINNED ? "unpinned"
                                            : "unknown";

    put(config, "target", json_count(target));
    put(config, "sender_cpu", host_cpu(job, sender));
    put(config, "target_cpu", host_cpu(job, target));
    put(config, "guest_relation", json_string(in_guest));
    put(config, "host_relation", json_string(on_host));
    if (shares)
        put(config, "host_shares", json_string(shares));
}

/* That of the busy vCPUs' host CPUs, or the least and the greatest. A table has no use for it. */
static void add_cache_sizes(const struct job *job, json_t **config)
{
    struct host_topology *host = job->host->topology;
    struct cpu_set caches = {0};
    uint32_t least = 0, most = 0;

    for (uint32_t i = 0; !job->host->summary_only && i < job->busy; i++) {
        int cpu = job->host_cpus[job->roles[i].vcpu];
        int cache = cpu == NOT_PINNED ? HOST_UNKNOWN : host_group(host, cpu, HOST_LLC);
        uint32_t kib =
            cache != HOST_UNKNOWN && cpu_set_add(&caches, cache) ? host_llc_kib(host, cpu) : 0;

        least = kib && (!least || kib < least) ? kib : least;
        most = kib > most ? kib : most;
    }
    if (most)
        put(config, "host_llc_kib",
            least == most ? json_count(most) : json_pack("[ii]", least, most));
}

/* Resolves sender and target to vCPU indices. */
static void add_roles(const struct job *job, json_t **config)
{
    json_t *cpus = json_array();

    for (uint32_t i = 0; i < topology_vcpus(&job->vm.topology); i++)
        push(&cpus, host_cpu(job, i));
    put(config, "host_cpus", cpus);
    put(config, "sender", json_count(job->roles[0].vcpu));
    put(config, "senders", json_count(job->senders));
    add_nodes(job, config);
    add_cache_sizes(job, config);
    if (!job->targets)
        return;
    put(config, "targets", json_count(job->targets));
    put(config, "target_mode", json_string(mode_of(job, ROLE_TARGET)));
    if (job->busy <= 2)
        add_pair(job, config);
}

/* In the order in which they were given out. Null if the vCPUs are not pinned. */
static json_t *shared_cpus(const struct job *job)
{
    size_t vcpus = topology_vcpus(&job->vm.topology);

    if (job->host_cpus[0] == NOT_PINNED)
        return json_null();

    json_t *cpus = json_array();
    for (size_t i = 0; i < job->shared_cpus; i++)
        push(&cpus, host_cpu(job, i / job->busy * vcpus + job->roles[i % job->busy].vcpu));
    return cpus;
}

/* A job that was skipped before its VMs were placed shows what was asked for. */
static void add_group(const struct job *job, json_t **config)
{
    const struct settings *asked = &job->settings;

    if (job->shared_cpus) {
        put(config, "vms", json_count(job->vms));
        put(config, "overcommit", json_figure((double)job->vms * job->busy / job->shared_cpus));
        put(config, "shared_cpus", shared_cpus(job));
        return;
    }
    if (asked->vms)
        put(config, "vms", json_count(asked->vms));
    if (asked->overcommit)
        put(config, "overcommit", json_count(asked->overcommit));
}

static void add_texts(json_t **config, const char *key, const struct text_list *list)
{
    if (!*list->texts)
        return;

    json_t *texts = json_array();

    each_text(*list, text) push(&texts, json_text(text));
    put(config, key, texts);
}

static void add_command(const struct job *job, json_t **config)
{
    const struct settings *settings = &job->settings;

    put(config, "command", json_deep_copy(job->command->words));
    add_texts(config, "put", &settings->put);
    add_texts(config, "env", &settings->env);
    if (*job->command->shared.pattern)
        put(config, *settings->score ? "score" : "cost", json_text(job->command->shared.pattern));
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

    put(&config, "numa", json_string(numa_names[shape->numa]));
    put(&config, "l3", json_string(l3_names[shape->hides_l3]));
    if (job->alias)
        put(&config, "alias", json_string(job->alias->name));
    add_group(job, &config);
    if (job->command)
        add_command(job, &config);
    if (job->probe->guest && *settings->kernel && job->guest && job->guest->has_vm) {
        put(&config, "kernel_image", json_text(settings->kernel));
        put(&config, "append", json_text(settings->append));
        put(&config, "memory", json_count(settings->memory_bytes));
    }
    if (settings->breakdown)
        put(&config, "breakdown", json_string("on"));
    put(&config, "samples_per_run", samples ? json_count(samples) : json_null());
    put(&config, "time_ns", samples ? json_null() : json_count(settings->time_ns));
    put(&config, "warm_up_ns",
        settings->warm_up_ns ? json_count(settings->warm_up_ns) : json_null());
    for (size_t i = 0; i < job->argument_count; i++)
        put(&config, job->arguments[i].parameter->name, parameter_value(job, &job->arguments[i]));
    if (!skipped)
        add_roles(job, &config);
    return config;
}
