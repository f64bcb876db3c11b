/* A job is one probe under one set of settings on one host. Once configured, it never changes. */
#pragma once

#include "bench/host/host.h"
#include "bench/measure/options.h"
#include "bench/measure/probe.h"
#include "bench/measure/warnings.h"

#define MAX_ARGUMENTS (MAX_PARAMETERS + 8)

/* A parameter, with the value that the job gives it. */
struct argument {
    const struct parameter *parameter;
    uint64_t value;
};

/* A vCPU that takes part. */
struct role {
    uint32_t vcpu;
    enum abi_role role;
    bool records;
};

/* What the host's settings say that the processor and KVM do for a job's guest. */
struct acceleration {
    bool nested_paging;      /* EPT or NPT */
    bool posts_interrupts;   /* APICv, AVIC, or a GICv4.1's direct SGIs */
    bool virtualises_ipis;   /* the sender takes no exit either */
    bool fast_ipis;          /* KVM sends an IPI to one vCPU without leaving its inner loop */
    bool advances_timer;     /* KVM fires the guest's timer early, and spins until the deadline */
    bool hides_eoi_exits;    /* an EOI may trap, and be answered before KVM counts an exit */
    bool broadcasts_flushes; /* KVM makes a local TLB invalidation reach every CPU */
};

struct user_command;

struct job {
    struct host *host;
    const struct probe *probe;
    const struct alias *alias; /* if it was named by one */
    const struct guest_kind *guest;
    struct settings settings;
    size_t argument_count;
    struct argument arguments[MAX_ARGUMENTS];

    struct vm_config vm; /* but for host_cpus, which differ from VM to VM */
    unsigned path;       /* the row's, and the parts that its parameters add */
    struct acceleration acceleration;
    uint32_t vms;         /* that run at once */
    uint32_t shared_cpus; /* the host CPUs that they share; zero without --vms and --overcommit */
    int *host_cpus;       /* by vCPU, for one VM after another */
    uint32_t helpers;     /* busy threads that a VM has beside its vCPUs */
    int *helper_cpus;     /* theirs, likewise; it lies in the same allocation */
    uint32_t senders, targets, busy; /* `busy` is their sum */
    struct role *roles;              /* the senders, then the targets */
    unsigned user_roles;
    uint64_t batch_limit;         /* the most samples that the guest may take without a pause */
    uint64_t repeat;              /* operations in a sample; zero to let the first run choose */
    struct user_command *command; /* of linux.exec */
    struct warnings warnings;
};

/* Whether the probe's row lists the parameter, or a variant of it. */
bool job_has(const struct job *job, const struct parameter *parameter);

/* A parameter's value. If the row does not list the parameter, that of its default. */
uint64_t job_value(const struct job *job, const struct parameter *parameter);

/* A parameter's text, or NULL if the row does not list it. */
const char *job_text(const struct job *job, const struct parameter *parameter);

/* While configuring: resolves "auto", or rounds a size. The result's config shows the outcome. */
void job_settle(struct job *job, const struct parameter *parameter, uint64_t value);

/* The same, where other settings decide. If the user gave another value, it warns with `why`. */
void job_override(struct job *job, const struct parameter *parameter, uint64_t value,
                  const char *why);

/* The part of job->host_cpus that belongs to one of its VMs. */
int *job_host_cpus(const struct job *job, uint32_t vm);

bool job_in_user_mode(const struct job *job, enum abi_role role);
enum abi_role job_recording_role(const struct job *job);

/* Whether a time lasts fewer than `steps` steps of the host's counter. */
bool job_too_short(const struct job *job, double ticks, double steps);
