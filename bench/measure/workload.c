#include "bench/measure/workload.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/measure/command.h"
#include "bench/measure/sampling.h"
#include "vmm/clock.h"
#include "vmm/text.h"

/* A run must span many of the kernel's ticks, and is cheap beside its boot. */
#define WORKLOAD_TIME_NS (200 * NS_PER_MS)
#define COMMAND_STALL_NS (86400 * NS_PER_S) /* the user's command is silent until it ends */
#define AT(member) offsetof(struct linux_block, member)

const struct parameter parameter_on = {"on", "where it runs: in a Linux guest, or on the host",
                                       CHOICES("guest", "host"), .fallback = "guest"};

/* The Makefile builds the program first and names its file. */
EMBED_FILE(workload_file, WORKLOAD_PROGRAM);

/* The linker puts the section headers last. */
struct span workload_program(void)
{
    const Elf64_Ehdr *header = (const void *)workload_file;

    return (struct span){workload_file, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
}

int workload_configure(struct job *job, struct error *error)
{
    struct settings *settings = &job->settings;

    if (settings->mode == MODE_KERNEL)
        return error_unsupported(error, "is a program in user mode; leave out --mode kernel");
    if (settings->clock == CLOCK_MONITOR)
        return error_unsupported(error, "cannot be timed by the monitor; use --clock guest");
    if (job_value(job, &parameter_vcpu_state))
        return error_unsupported(error, "leaves the vCPUs' state to Linux; leave out vcpu-state");
    if (job_has(job, &parameter_program))
        TRY(command_configure(job, error));
    job->user_roles = SENDERS | TARGETS;
    if (!settings_given(settings, "time") && settings->time_ns == DEFAULT_TIME_NS)
        settings->time_ns = WORKLOAD_TIME_NS;
    return 0;
}

void workload_ignore(struct job *job, const char *const *keys, const char *why)
{
    for (; *keys; keys++)
        if (settings_given(&job->settings, *keys))
            add_warning(&job->warnings, "setting-unused", "%s is not used: %s", *keys, why);
}

int workload_allocate(struct run *run, size_t bytes, struct error *error)
{
    run->guest_state = aligned_alloc(_Alignof(struct workload), bytes);
    if (!run->guest_state)
        return error_no_memory(error);
    memset(run->guest_state, 0, bytes);
    return 0;
}

/* The part of a range of the block that lies in its first piece. */
static unsigned char *first_part(const struct run *run, size_t offset, size_t *bytes)
{
    const struct workload *workload = run->guest_state;

    *bytes = min_u64(*bytes, LINUX_PIECE_BYTES - offset % LINUX_PIECE_BYTES);
    return workload->pieces[offset / LINUX_PIECE_BYTES] + offset % LINUX_PIECE_BYTES;
}

static void read_block(const struct run *run, size_t offset, void *into, size_t bytes)
{
    for (size_t done = 0, part; (part = bytes - done) > 0; done += part) {
        const unsigned char *from = first_part(run, offset + done, &part);

        memcpy((char *)into + done, from, part);
    }
}

static void write_block(const struct run *run, size_t offset, const void *from, size_t bytes)
{
    for (size_t done = 0, part; (part = bytes - done) > 0; done += part) {
        unsigned char *into = first_part(run, offset + done, &part);

        memcpy(into, (const char *)from + done, part);
    }
}

/* Copies a text from the block, without the characters that would steer a terminal. */
static void read_line(const struct run *run, char *line, size_t size)
{
    read_block(run, AT(text), line, size - 1);
    line[size - 1] = '\0';
    for (; *line; line++)
        if ((unsigned char)*line < ' ' || *line == '\177')
            *line = '?';
}

int workload_check_command(struct run *run, char **output, struct error *error)
{
    const struct workload *workload = run->guest_state;
    size_t bytes = min_u64(workload->reply.count, LINUX_OUTPUT_BYTES);

    if (!(*output = calloc(bytes + 1, 1)))
        return error_no_memory(error);
    read_block(run, AT(text), *output, bytes);
    for (size_t i = 0; i < bytes; i++)
        if (!(*output)[i])
            (*output)[i] = '?';
    return command_check(run->job, &workload->reply, *output, error);
}

static int read_reply(struct run *run, struct error *error)
{
    struct workload *workload = run->guest_state;
    char reason[sizeof(error->message) / 2];

    read_block(run, AT(reply), &workload->reply, sizeof(workload->reply));
    if (!workload->reply.failed)
        return 0;
    if (workload->reply.failed != FAILURE_OF_WORKLOAD && run->job->command) {
        char *output;
        int status = workload_check_command(run, &output, error);

        free(output);
        return status;
    }
    read_line(run, reason, sizeof(reason));
    return error_failed(error, EIO, "the workload failed: %s", reason);
}

int workload_greet(struct run *run, struct error *error)
{
    TRY(((struct workload *)run->guest_state)->exchange(run, error));
    return read_reply(run, error);
}

int workload_ask(struct run *run, enum linux_order order, uint32_t cpu, struct error *error)
{
    const struct workload *workload = run->guest_state;
    const struct linux_request request = {order, cpu};

    write_block(run, AT(request), &request, sizeof(request));
    TRY(workload->exchange(run, error));
    return read_reply(run, error);
}

static void read_huge_page_mode(char *mode, size_t size, const char *name)
{
    char line[128];

    if (text_read_file(line, sizeof(line), "/sys/kernel/mm/transparent_hugepage/%s", name) &&
        strchr(line, '['))
        snprintf(mode, size, "%.*s", (int)strcspn(strchr(line, '[') + 1, "]"),
                 strchr(line, '[') + 1);
}

static int write_command(const struct run *run, struct error *error)
{
    const struct workload *workload = run->guest_state;
    struct linux_command *command = malloc(sizeof(*command));

    if (!command)
        return error_no_memory(error);
    command_describe(run->job->command, workload->root, command);
    write_block(run, AT(command), command, sizeof(*command));
    free(command);
    return 0;
}

int workload_prepare(struct run *run, struct error *error)
{
    const struct job *job = run->job;
    struct workload *workload = run->guest_state;
    struct linux_setup *setup = &workload->setup;

    snprintf(setup->workload, sizeof(setup->workload), "%s", job->probe->name);
    setup->counter_hz = run->statistics->counter_hz;
    setup->cpu_count = job->busy;
    if (!strstr(job->settings.append, "transparent_hugepage="))
        read_huge_page_mode(setup->thp[0], sizeof(setup->thp[0]), "enabled");
    read_huge_page_mode(setup->thp[1], sizeof(setup->thp[1]), "defrag");
    write_block(run, AT(setup), setup, sizeof(*setup));
    if (job->command)
        TRY(write_command(run, error));
    TRY(workload_ask(run, ORDER_PREPARE, 0, error));
    read_block(run, AT(text), workload->kernel, sizeof(workload->kernel) - 1);
    /* Only now is there a process that removes them, should we be killed. */
    if (*workload->root)
        TRY(parcel_unpack(&job->command->parcel, workload->root, error));
    if (job->command && !job->settings.timeout_ns)
        run->watchdog.stall_ns = COMMAND_STALL_NS;
    return workload_mark_counts(run, error);
}

/*
 * A phase begins with the workload stopped, so its first operation would include the time that the
 * other CPUs take to resume. That one is counted but not recorded. The user's program, which may
 * be long, runs only when it is timed or a warm-up was asked for.
 */
bool workload_request_batch(struct run *run)
{
    const struct job *job = run->job;
    bool is_program = job->command;
    struct batch batch = sampling_next_batch(run, 0);
    const struct linux_request request = {
        .order = ORDER_SAMPLE,
        .unrecorded = job->targets && !is_program && !run->vcpus[0].taken,
        .samples = batch.samples,
        .ticks = ns_to_ticks(batch.ns, run->statistics->counter_hz),
        .repeat = max_u64(run->repeat, 1),
    };

    if (!batch.samples || (is_program && !run->phase.timed && !job->settings.warm_up_ns))
        return false;
    write_block(run, AT(request), &request, sizeof(request));
    if (request.unrecorded)
        run->vcpus[0].unsampled = request.repeat;
    return true;
}

int workload_take_batch(struct run *run, struct error *error)
{
    struct workload *workload = run->guest_state;
    struct abi_cpu *batch = &workload->batch;

    TRY(read_reply(run, error));

    uint64_t count = workload->reply.count;
    if (!count)
        return error_failed(error, EPROTO,
                            "the workload reported 0 samples, and was asked for more");
    batch->called_at = workload->reply.called_at;
    batch->resumed_at = workload->reply.resumed_at;
    read_block(run, AT(samples), batch->samples,
               min_u64(count, ABI_BATCH_SAMPLES) * sizeof(*batch->samples));
    TRY(sampling_take(run, 0, batch->samples, count, error));
    return (int)count;
}

int workload_mark_counts(struct run *run, struct error *error)
{
    struct workload *workload = run->guest_state;

    TRY(workload_ask(run, ORDER_COUNT, 0, error));
    workload->counted = workload->reply;
    return 0;
}

int workload_add_counts(struct run *run, struct error *error)
{
    struct workload *workload = run->guest_state;
    const struct linux_reply before = workload->counted, *after = &workload->counted;

    TRY(workload_mark_counts(run, error));
    for (size_t i = 0; i < GUEST_COUNTERS; i++) {
        uint64_t change = after->counters[i] - before.counters[i];

        /* The kernel's counts of interrupts wrap at 32 bits. */
        run->statistics->guest[i] =
            after->counters[i] < before.counters[i] ? (uint32_t)change : change;
    }
    workload->figure =
        (after->figures - before.figures) / (double)run->statistics->guest[COUNTER_PROGRAMS_PASSED];
    if (run->vm)
        return 0;

    /* With no vCPU threads to ask, the first target stands for all the other tasks. */
    uint64_t all = after->cpu_ns - before.cpu_ns;
    uint64_t own = min_u64(after->own_cpu_ns - before.own_cpu_ns, all);
    run->statistics->vcpus[0].cpu_ns = own;
    run->statistics->vcpus[run->job->targets ? 1 : 0].cpu_ns += all - own;
    return 0;
}
