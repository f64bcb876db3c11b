#include "bench/trace/ring.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(const char *what, struct error *error)
{
    if (errno == EACCES || errno == EPERM)
        return error_unsupported(error,
                                 "no permission to %s; run as root, or with CAP_PERFMON and "
                                 "the sysctl kernel.perf_event_paranoid at 2 or less; and "
                                 "with no seccomp rule against perf_event_open",
                                 what);
    return error_unsupported(error, "cannot %s: %m", what);
}

static int open_event(struct ring *ring, pid_t thread, struct perf_event_attr event)
{
    event.size = sizeof(event);
    event.sample_period = 1;
    event.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    if (event.type == PERF_TYPE_TRACEPOINT)
        event.sample_type |= PERF_SAMPLE_RAW;
    event.sample_id_all = 1;
    event.use_clockid = 1;
    event.clockid = RING_CLOCK;
    event.watermark = 1; /* nobody waits on the ring, so wake-ups would only disturb */
    event.wakeup_watermark = UINT32_MAX;

    int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1,
                          ring->fd_count ? ring->fds[0] : -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        ring->fds[ring->fd_count++] = fd;
    return fd;
}

/* The buffer counts as locked memory, so a smaller one may be all that is allowed. */
static int map_buffer(struct ring *ring, size_t pages, struct error *error)
{
    for (; pages; pages /= 2) {
        size_t bytes = (pages + 1) * (size_t)getpagesize();
        void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fds[0], 0);

        if (mapped != MAP_FAILED) {
            ring->control = mapped;
            ring->mapped_bytes = bytes;
            return 0;
        }
    }
    return error_unsupported(error, "cannot map a perf buffer (%m); raise ulimit -l");
}

int ring_open(struct ring *ring, pid_t thread, const uint64_t *ids, size_t count, size_t pages,
              struct error *error)
{
    const struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_DUMMY,
                                             .disabled = 1,
                                             .context_switch = 1,
                                             .exclude_kernel = 1};

    if (open_event(ring, thread, switches) < 0)
        return refuse("open perf events", error);
    TRY(map_buffer(ring, pages, error));
    for (size_t i = 0; i < count; i++) {
        int fd = open_event(
            ring, thread, (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = ids[i]});

        if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds[0]))
            return refuse("record KVM's tracepoints", error);
    }
    return 0;
}

void ring_switch(const struct ring *ring, bool on)
{
    if (ring->fd_count)
        ioctl(ring->fds[0], on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void ring_close(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, ring->mapped_bytes);
    while (ring->fd_count)
        close(ring->fds[--ring->fd_count]);
    *ring = (struct ring){0};
}

bool ring_refresh(struct ring *ring)
{
    if (!ring->control)
        return true;
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    return ring->head - ring->control->data_tail + RING_RECORD_BYTES <= ring->control->data_size;
}

/* A record may wrap around the buffer's end. */
static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t bytes)
{
    const char *data = (const char *)ring->control + ring->control->data_offset;
    size_t start = position % ring->control->data_size;
    size_t first = min_u64(bytes, ring->control->data_size - start);

    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, bytes - first);
}

bool ring_next(struct ring *ring, struct ring_record *record)
{
    while (ring->control && ring->control->data_tail < ring->head) {
        uint64_t tail = ring->control->data_tail;

        copy_out(ring, tail, &record->header, sizeof(record->header));

        size_t bytes = max_u64(record->header.size, sizeof(record->header));
        copy_out(ring, tail, record, min_u64(bytes, sizeof(*record)));
        __atomic_store_n(&ring->control->data_tail, tail + bytes, __ATOMIC_RELEASE);

        uint32_t type = record->header.type;
        ring->reported_lost += type == PERF_RECORD_LOST ? record->lost : 0;
        ring->hits_read += type == PERF_RECORD_SAMPLE;
        if (type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH)
            return true;
    }
    return false;
}

/* The kernel reports a loss only with the next record that fits, but it counts every hit. */
uint64_t ring_finish(struct ring *ring)
{
    uint64_t hits = 0, count;
    struct ring_record unread;

    ring_refresh(ring);
    while (ring_next(ring, &unread))
        continue;
    for (size_t i = 1; i < ring->fd_count; i++)
        if (read(ring->fds[i], &count, sizeof(count)) == sizeof(count))
            hits += count;
    return max_u64(ring->reported_lost, hits - min_u64(hits, ring->hits_read));
}
