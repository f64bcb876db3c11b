#include "bench/measure/configure.h"

#include <stdlib.h>
#include <strings.h>

#include "bench/measure/arch.h"
#include "bench/measure/command.h"
#include "bench/measure/payload.h"
#include "bench/measure/pinning.h"
#include "bench/measure/roles.h"
#include "bench/measure/vcpu_state.h"
#include "vmm/arch.h"

/* An emulated host needs this much longer to get a vCPU halted. */
#define EMULATED_IDLE_FACTOR 20
#define GROUP_WINDOW_NS NS_PER_S

const struct parameter *probe_parameter(const struct probe *probe, size_t index)
{
    for (size_t i = 0; i < MAX_PARAMETERS && probe->parameters[i]; i++)
        if (index-- == 0)
            return probe->parameters[i];
    for (size_t i = 0; arch_common_parameters[i]; i++)
        if (index-- == 0)
            return arch_common_parameters[i];
    return index == 0 ? &parameter_sender : index == 1 ? &parameter_vcpu_state : NULL;
}

static int read_argument(struct job *job, const struct parameter *parameter, struct error *error)
{
    struct argument *argument = &job->arguments[job->argument_count++];
    const char *given = settings_parameter(&job->settings, parameter->name);

    argument->parameter = parameter;
    TRY(parameter_parse(parameter, job_text(job, parameter), &argument->value, error));
    if ((parameter->variant_of ?: parameter) == &parameter_idle && !given &&
        job->host->kind.emulated)
        argument->value *= EMULATED_IDLE_FACTOR;
    if (parameter->fixed && given && strcasecmp(given, parameter->fallback) != 0)
        add_warning(&job->warnings, "setting-unused",
                    "%s=%s is not used: this probe always has %s=%s", parameter->name, given,
                    parameter->name, parameter->fallback);
    return 0;
}

static int read_settings(struct job *job, struct error *error)
{
    const struct parameter *parameter;

    if (job->alias)
        TRY(settings_require(&job->settings, job->alias->presets, job->alias->name, error));
    while ((parameter = probe_parameter(job->probe, job->argument_count)))
        TRY(read_argument(job, parameter, error));
    if (job->settings.samples && settings_given(&job->settings, "time"))
        add_warning(&job->warnings, "setting-unused",
                    "--time is not used: --samples decides how long a run is");
    if (!job->probe->guest &&
        (settings_given(&job->settings, "kernel") || settings_given(&job->settings, "append") ||
         settings_given(&job->settings, "memory")))
        add_warning(&job->warnings, "setting-unused",
                    "--kernel, --append and --memory are not used: only linux.* boots Linux");
    return 0;
}

/* VMs that take turns on a host CPU need many time slices to get their shares. */
static void widen_window(struct job *job)
{
    struct settings *settings = &job->settings;

    if (job->shared_cpus && !settings_given(settings, "time") &&
        settings->time_ns <= DEFAULT_TIME_NS)
        settings->time_ns = GROUP_WINDOW_NS;
}

static int check_needs(const struct job *job, struct error *error)
{
    for (size_t i = 0; i < MAX_NEEDS && job->probe->needs[i]; i++)
        if (!job->probe->needs[i]->met(job))
            return error_unsupported(error, "needs %s", job->probe->needs[i]->what);
    return 0;
}

static int check_vm(struct job *job, struct error *error)
{
    const struct kvm *kvm = &job->host->kvm;

    if (job->vm.halt_poll_ns != HALT_POLL_DEFAULT && !kvm_capability(kvm, KVM_CAP_HALT_POLL))
        return error_unsupported(
            error, "this kernel cannot set halt polling for one VM; leave out --halt-poll");
    job->vm.steal_time = job_value(job, &parameter_vcpu_state) == VCPU_STATE_STEAL_TIME;
    TRY(arch_check(kvm, &job->vm, error));
    TRY(arch_configure_job(job, error));
    job->acceleration = arch_acceleration(job);
    return 0;
}

static void complete_topology(struct job *job)
{
    bool boots_linux = job->probe->guest && job->guest->has_vm;
    struct topology *topology = &job->vm.topology;

    topology->numa = boots_linux ? job->settings.numa : NUMA_NONE;
    topology->hides_l3 = job->guest->has_vm && job->settings.l3;
    if (job->settings.numa && topology_nodes(topology) == 1)
        add_warning(&job->warnings, "setting-unused", "numa does not apply: %s",
                    boots_linux
                        ? "this --smp has only one node's worth; give it more sockets or dies"
                        : "only a Linux guest reads the tables of its nodes");
    if (job->settings.l3 && !boots_linux && !job->probe->reads_caches)
        add_warning(
            &job->warnings, "setting-unused",
            "l3 does not apply: nothing in this probe depends on the caches that a guest is shown");
}

static int configure(struct job *job, struct error *error)
{
    const struct probe *probe = job->probe;

    TRY(read_settings(job, error));
    job->guest = probe->guest ? probe->guest(job) : &payload_guest;
    if (job->guest->has_vm)
        TRY(host_check_kvm(job->host, error));
    job->vm = (struct vm_config){
        .irqchip = probe->irqchip,
        .halt_poll_ns = job->settings.halt_poll_ns,
        .disabled_exits = job->settings.disabled_exits,
        .arch_features = probe->arch_features,
        .device_delay_ns = job_value(job, &parameter_delay),
        .kick_signal = job->host->kick_signal,
    };
    if (job_value(job, &parameter_split))
        job->batch_limit = 1;
    TRY(roles_assign(job, error));
    complete_topology(job);
    TRY(pinning_choose(job, error));
    widen_window(job);
    TRY(job->guest->configure(job, error));
    TRY(check_needs(job, error));
    if (probe->configure)
        TRY(probe->configure(job, error));
    return job->guest->has_vm ? check_vm(job, error) : 0;
}

int job_configure(struct job *job, struct host *host, const struct choice *choice,
                  const struct settings *settings, struct error *error)
{
    *job = (struct job){
        .host = host,
        .probe = choice->probe,
        .alias = choice->alias,
        .batch_limit = ABI_BATCH_SAMPLES,
        .repeat = choice->probe->kind != OPERATION_REPEATABLE,
        .path = choice->probe->path,
    };
    job->settings = *settings; /* apart, or the compiler builds a second job on the stack */

    int status = configure(job, error);
    return job->warnings.out_of_memory ? error_no_memory(error) : status;
}

void job_free(struct job *job)
{
    warnings_free(&job->warnings);
    command_free(job->command);
    free(job->roles);
    free(job->host_cpus);
}
