#include "bench/measure/job.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "bench/host/placement.h"
#include "bench/measure/crowd.h"
#include "bench/measure/probes.h"
#include "vmm/arch.h"

/* An emulated host needs this much longer to get a vCPU halted. */
#define EMULATED_IDLE_FACTOR 20

static int find_parameter(const struct job *job, const char *name)
{
    const struct parameter *parameter;

    for (int i = 0; (parameter = probe_parameter(job->probe, (size_t)i)); i++)
        if (!strcmp(parameter->name, name))
            return i;
    return -1;
}

uint64_t job_value(const struct job *job, const char *name, uint64_t absent)
{
    int index = find_parameter(job, name);

    return index < 0 ? absent : job->values[index];
}

void job_set_value(struct job *job, const char *name, uint64_t value)
{
    int index = find_parameter(job, name);

    if (index >= 0)
        job->values[index] = value;
}

const char *job_text(const struct job *job, const char *name)
{
    int index = find_parameter(job, name);

    if (index < 0)
        return NULL;

    const struct parameter *parameter = probe_parameter(job->probe, (size_t)index);
    const char *given = parameter->fixed ? NULL : settings_parameter(&job->settings, name);
    return given ? given : parameter->fallback;
}

bool job_in_user_mode(const struct job *job, enum abi_role role)
{
    return job->user_roles & 1U << role;
}

enum abi_role job_recording_role(const struct job *job)
{
    return job->probe->target_records ? ROLE_TARGET : ROLE_SENDER;
}

int job_warn(const struct job *job, const char *format, ...)
{
    json_t *warnings = job->findings.warnings;
    va_list values;

    va_start(values, format);
    json_t *warning = json_vsprintf(format, values);
    va_end(values);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        if (json_equal(json_array_get(warnings, i), warning)) {
            json_decref(warning);
            return 0;
        }
    }
    return json_array_append_new(warnings, warning) ? -ENOMEM : 0;
}

static int read_parameters(struct job *job, struct error *error)
{
    const struct parameter *parameter;

    /* An alias's presets are part of its meaning, so they override the user's. */
    TRY(settings_assign_all(&job->settings, job->alias ? job->alias->presets : NULL, error));
    for (size_t i = 0; (parameter = probe_parameter(job->probe, i)); i++) {
        const char *text = job_text(job, parameter->name);

        TRY(parameter_parse(parameter, text, &job->values[i], error));
        if (parameter == &parameter_idle && text == parameter->fallback && job->host->kind.emulated)
            job->values[i] *= EMULATED_IDLE_FACTOR;
    }
    return 0;
}

static int place(struct job *job, struct error *error)
{
    uint32_t vcpus = topology_vcpus(&job->vm.topology);
    bool busy[TOPOLOGY_MAX_VCPUS] = {0};
    bool taken[HOST_MAX_CPUS] = {0};
    bool shared = false;

    job->vm.host_cpus = job->host_cpus = calloc(vcpus, sizeof(int));
    if (!job->host_cpus)
        return error_no_memory(error);
    for (uint32_t i = 0; i < job->senders + job->targets; i++)
        busy[job->members[i].vcpu] = true;
    TRY(placement_choose(&(struct placement_request){job->settings.pin, &job->vm.topology, busy,
                                                     &job->host->allowed, HOST_CPU_ROOT},
                         job->host_cpus, error));
    for (uint32_t i = 0; i < vcpus; i++) {
        if (busy[i] && job->host_cpus[i] != NOT_PINNED) {
            shared |= taken[job->host_cpus[i]];
            taken[job->host_cpus[i]] = true;
        }
    }
    shared |= job->senders + job->targets > job->host->allowed.count;

    const char *effect = shared
                             ? "busy vCPUs share a host CPU, so the figures include waiting for it"
                             : "the busy ones have a CPU each";
    if ((vcpus > job->host->allowed.count
             ? job_warn(job, "%u vCPUs outnumber the %u host CPUs that we may use: %s", vcpus,
                        job->host->allowed.count, effect)
         : shared ? job_warn(job, "--pin: %s", effect)
                  : 0) < 0)
        return error_no_memory(error);
    return 0;
}

static int choose_mode(struct job *job, struct error *error)
{
    if (job->settings.mode == MODE_AUTO && job->host->kind.interprets_kernel_mode &&
        job->settings.clock != CLOCK_MONITOR)
        job->user_roles = job->probe->loop_roles;
    if (job->settings.mode != MODE_USER)
        return 0;
    job->user_roles = job->probe->user_roles;
    if (!job_in_user_mode(job, job_recording_role(job)))
        return error_unsupported(error, "needs kernel mode; leave out --mode user");
    return 0;
}

static int choose_clock(struct job *job, struct error *error)
{
    struct image image = image_native();

    if (job->settings.clock != CLOCK_MONITOR)
        return 0;
    if (!image_symbol(&image, "payload_", job->probe->name, "_bare"))
        return error_unsupported(error, "it does not exit to the monitor, so the monitor's clock "
                                        "cannot time it; use --clock guest");
    job->repeat = 1;
    return 0;
}

static int check_needs(const struct job *job, struct error *error)
{
    for (size_t i = 0; i < MAX_NEEDS && job->probe->needs[i]; i++)
        if (!job->probe->needs[i]->met(job))
            return error_unsupported(error, "needs %s", job->probe->needs[i]->what);
    if (job->vm.halt_poll_ns != HALT_POLL_DEFAULT &&
        !kvm_capability(&job->host->kvm, KVM_CAP_HALT_POLL))
        return error_unsupported(
            error, "this kernel cannot set halt polling for one VM; leave out --halt-poll");
    return 0;
}

static int configure(struct job *job, struct error *error)
{
    const struct probe *probe = job->probe;

    TRY(read_parameters(job, error));
    job->vm = (struct vm_config){
        .irqchip = probe->irqchip,
        .halt_poll_ns = job->settings.halt_poll_ns,
        .disabled_exits = job->settings.disabled_exits,
        .arch_features = probe->arch_features,
        .device_delay_ns = job_value(job, "delay", 0),
        .kick_signal = job->host->kick_signal,
    };
    job->vcpu_state.publisher = (enum vcpu_state)job_value(job, "vcpu-state", VCPU_STATE_OFF);
    TRY(job_cast(job, error));
    TRY(job->settings.vms || job->settings.overcommit ? crowd_place(job, error)
                                                      : place(job, error));
    TRY(choose_mode(job, error));
    TRY(check_needs(job, error));
    TRY(choose_clock(job, error));
    if (probe->configure)
        TRY(probe->configure(job, error));
    job->vm.steal_time = job->vcpu_state.publisher == VCPU_STATE_STEAL_TIME;
    TRY(arch_check(&job->host->kvm, &job->vm, error));
    return arch_configure_job(job, error);
}

static void free_findings(struct findings *findings)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        histogram_free(&findings->series[i]);
    json_decref(findings->counters);
    json_decref(findings->runs);
    json_decref(findings->metrics);
    json_decref(findings->warnings);
    json_decref(findings->crowd);
}

int job_reset(struct job *job, struct error *error)
{
    struct findings *findings = &job->findings;
    json_t *warnings = findings->warnings ? json_incref(findings->warnings) : json_array();
    /* Zeroed, not made anew: that would be a good part of a warm sample call's cost. */
    json_t *counters = findings->counters ? json_incref(findings->counters) : json_object();

    for (void *at = json_object_iter(counters); at; at = json_object_iter_next(counters, at))
        json_integer_set(json_object_iter_value(at), 0);
    free_findings(findings);
    if (job->annex)
        job->annex->reset(job->annex);
    *findings = (struct findings){
        .counters = counters, .runs = json_array(), .metrics = json_object(), .warnings = warnings};
    for (uint32_t i = 0; job->members && i < job->senders + job->targets; i++) {
        struct member *member = &job->members[i];

        *member = (struct member){member->vcpu, member->role, member->records};
    }
    if (!findings->counters || !findings->runs || !findings->metrics || !warnings)
        return error_no_memory(error);
    return 0;
}

int job_init(struct job *job, struct host *host, const struct choice *choice,
             const struct settings *settings, struct error *error)
{
    *job = (struct job){
        .host = host,
        .probe = choice->probe,
        .alias = choice->alias,
        .settings = *settings,
        .batch_limit = choice->probe->splits_wake_ups ? 1 : ABI_BATCH_SAMPLES,
        .repeat = !choice->probe->repeatable,
    };
    TRY(job_reset(job, error));

    int status = configure(job, error);
    if (status < 0 && error->kind != ERROR_UNSUPPORTED)
        return status;
    if (status < 0)
        job_abandon(job, error);
    return 0;
}

void job_abandon(struct job *job, const struct error *error)
{
    job->status = error->kind == ERROR_UNSUPPORTED ? JOB_SKIPPED : JOB_FAILED;
    job->reason = *error;
}

void job_free(struct job *job)
{
    free_findings(&job->findings);
    if (job->annex)
        job->annex->release(job->annex);
    free(job->members);
    free(job->host_cpus);
}

double job_ns_per_tick(const struct job *job)
{
    return (double)NS_PER_S / (double)job->host->counter_hz / (double)job->repeat;
}
