#include "bench/trace/tracepoints.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vmm/arch.h"
#include "vmm/text.h"

#define TRACEFS "/sys/kernel/tracing"
#define OLD_TRACEFS "/sys/kernel/debug/tracing"

/* Looking under debugfs makes the kernel mount tracefs there, so only a listed mount is used. */
static int find_tracefs(const char **root, struct error *error)
{
    FILE *mounts = fopen("/proc/self/mounts", "re");
    char line[512];

    *root = TRACEFS;
    if (access(TRACEFS "/events", X_OK) != 0 && errno == ENOENT) {
        *root = NULL;
        while (mounts && fgets(line, sizeof(line), mounts))
            if (strstr(line, " " OLD_TRACEFS " tracefs "))
                *root = OLD_TRACEFS;
    }
    if (mounts)
        fclose(mounts);
    if (!*root)
        return error_unsupported(error, "tracefs is not mounted; as root, mount it on " TRACEFS);
    return 0;
}

int tracepoint_describe(const char *name, char *text, uint64_t *id,
                        const struct wanted_field *wanted, struct error *error)
{
    const char *root;

    TRY(find_tracefs(&root, error));
    errno = 0;
    if (!text_read_file(text, FORMAT_BYTES, "%s/events/kvm/%s/format", root, name))
        return errno == ENOENT
                   ? error_unsupported(error, "this kernel lacks the tracepoint kvm:%s", name)
                   : error_unsupported(error, "no permission to read %s; run as root", root);

    if (!format_id(text, id))
        return error_unsupported(error, "the format of kvm:%s has no ID", name);
    for (; wanted->name; wanted++)
        if (!format_field(text, wanted->name, wanted->field))
            return error_unsupported(error, "kvm:%s lacks the field %s", name, wanted->name);
    return 0;
}

int tracepoints_load(struct tracepoints *tracepoints, struct error *error)
{
    const struct tracepoint_names *arch = &arch_tracepoints;
    const struct wanted_field entry[] = {{"common_type", &tracepoints->type}, {0}};
    const struct wanted_field wake_up[] = {{"waited", &tracepoints->waited}, {0}};
    const struct wanted_field interrupt[] = {{arch->interrupt_vcpu, &tracepoints->interrupt_vcpu},
                                             {arch->interrupt_level, &tracepoints->interrupt_level},
                                             {0}};
    const struct wanted_field exit[] = {{arch->exit_class, &tracepoints->exit_class},
                                        {arch->exit_code, &tracepoints->exit_code},
                                        {arch->exit_pc, &tracepoints->exit_pc},
                                        {0}};
    char *text = tracepoints->exit_format;

    TRY(tracepoint_describe("kvm_entry", text, &tracepoints->ids[TRACE_ENTRY], entry, error));
    TRY(tracepoint_describe("kvm_vcpu_wakeup", text, &tracepoints->ids[TRACE_WAKE_UP], wake_up,
                            error));
    TRY(tracepoint_describe(arch->interrupt, text, &tracepoints->ids[TRACE_INTERRUPT], interrupt,
                            error));
    /* Last, so that its text is the one that stays. */
    return tracepoint_describe("kvm_exit", text, &tracepoints->ids[TRACE_EXIT], exit, error);
}

const char *tracepoints_reason(struct tracepoints *tracepoints, const unsigned char *record,
                               size_t bytes)
{
    struct exit_symbol symbol = arch_exit_symbol(field_read(tracepoints->exit_class, record, bytes),
                                                 field_read(tracepoints->exit_code, record, bytes));

    for (size_t i = 0; i < tracepoints->reason_count; i++)
        if (tracepoints->reasons[i].symbol.table == symbol.table &&
            tracepoints->reasons[i].symbol.value == symbol.value)
            return tracepoints->reasons[i].name;
    if (tracepoints->reason_count == MAX_REASONS)
        return "other";

    char *name = tracepoints->reasons[tracepoints->reason_count].name;

    tracepoints->reasons[tracepoints->reason_count++].symbol = symbol;
    if (!format_symbol(tracepoints->exit_format, symbol.table, symbol.value, name, REASON_BYTES))
        snprintf(name, REASON_BYTES, "0x%" PRIx64, symbol.value);
    return name;
}

static bool find_vcpu(const struct vm *vm, uint64_t id, uint32_t *index)
{
    for (*index = 0; *index < vm->vcpu_count; ++*index)
        if (arch_vcpu_id(vm, *index) == id)
            return true;
    return false;
}

bool tracepoints_decode(struct tracepoints *tracepoints, const struct vm *vm,
                        const unsigned char *record, size_t bytes, struct event *event)
{
    uint64_t id = field_read(tracepoints->type, record, bytes);

    if (id == tracepoints->ids[TRACE_EXIT]) {
        event->kind = EVENT_EXIT;
        event->exit.pc = field_read(tracepoints->exit_pc, record, bytes);
        event->exit.reason = tracepoints_reason(tracepoints, record, bytes);
        return true;
    }
    if (id == tracepoints->ids[TRACE_WAKE_UP]) {
        event->kind = EVENT_WAKE_UP;
        event->slept = field_read(tracepoints->waited, record, bytes);
        return true;
    }
    if (id == tracepoints->ids[TRACE_INTERRUPT]) {
        event->kind = EVENT_INTERRUPT;
        return (!arch_tracepoints.interrupt_level ||
                field_read(tracepoints->interrupt_level, record, bytes)) &&
               find_vcpu(vm, field_read(tracepoints->interrupt_vcpu, record, bytes),
                         &event->interrupted);
    }
    event->kind = EVENT_ENTRY;
    return id == tracepoints->ids[TRACE_ENTRY];
}

int tracepoints_count_exits(pid_t thread, const char *filter)
{
    struct perf_event_attr event = {PERF_TYPE_TRACEPOINT, sizeof(event), .disabled = 1};
    struct error ignored;
    const char *root;
    char id[32];

    if (find_tracefs(&root, &ignored) < 0 ||
        !text_read_file(id, sizeof(id), "%s/events/kvm/kvm_exit/id", root))
        return -1;
    event.config = strtoull(id, NULL, 10);

    int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0)
        return fd;
    close(fd);
    return -1;
}
