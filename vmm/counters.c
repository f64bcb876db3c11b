#include "vmm/counters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int read_exactly(int fd, void *buffer, size_t bytes, uint32_t offset, struct error *error)
{
    errno = EIO;
    if (pread(fd, buffer, bytes, offset) != (ssize_t)bytes)
        return error_errno(error, "cannot read KVM's counters");
    return 0;
}

static int list_counters(struct counters *counters, const char *descriptors, size_t count,
                         size_t stride, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct kvm_stats_desc *descriptor = (const void *)(descriptors + i * stride);

        if (!strcmp(descriptor->name, "blocking"))
            counters->blocking_offset = counters->data_offset + descriptor->offset;
        if ((descriptor->flags & KVM_STATS_TYPE_MASK) != KVM_STATS_TYPE_CUMULATIVE ||
            descriptor->size != 1)
            continue;

        struct counter *counter = &counters->list[counters->count++];
        snprintf(counter->name, sizeof(counter->name), "%s", descriptor->name);
        counter->slot = descriptor->offset / sizeof(uint64_t);
        counters->slots = max_u64(counters->slots, counter->slot + 1);
    }
    counters->values = calloc(counters->slots + 1, sizeof(uint64_t));
    return counters->values ? 0 : error_no_memory(error);
}

int counters_open(struct counters *counters, const struct kvm *kvm, int owner_fd,
                  struct error *error)
{
    if (!kvm->has_counters)
        return 0;

    int fd = kvm_ioctl(kvm, owner_fd, KVM_GET_STATS_FD, 0, error);

    return fd < 0 ? fd : counters_adopt(counters, fd, error);
}

int counters_adopt(struct counters *counters, int fd, struct error *error)
{
    struct kvm_stats_header header;

    counters->fd = fd;
    TRY(read_exactly(counters->fd, &header, sizeof(header), 0, error));
    counters->data_offset = header.data_offset;

    size_t stride = sizeof(struct kvm_stats_desc) + header.name_size;
    char *descriptors = calloc(header.num_desc, stride);
    int status;

    counters->list = calloc(header.num_desc, sizeof(struct counter));
    if (!descriptors || !counters->list)
        status = error_no_memory(error);
    else
        status = read_exactly(counters->fd, descriptors, header.num_desc * stride,
                              header.desc_offset, error);
    if (status == 0)
        status = list_counters(counters, descriptors, header.num_desc, stride, error);
    free(descriptors);
    return status;
}

void counters_close(struct counters *counters)
{
    close_if_open(counters->fd);
    free(counters->list);
    free(counters->values);
    *counters = (struct counters){.fd = -1};
}

int counters_read(struct counters *counters, struct error *error)
{
    if (!counters->count)
        return 0;
    return read_exactly(counters->fd, counters->values, counters->slots * sizeof(uint64_t),
                        counters->data_offset, error);
}

int counters_blocking(const struct counters *counters, struct error *error)
{
    uint64_t blocking;

    TRY(read_exactly(counters->fd, &blocking, sizeof(blocking), counters->blocking_offset, error));
    return blocking != 0;
}

int counters_mark(struct counters *counters, struct error *error)
{
    TRY(counters_read(counters, error));
    for (size_t i = 0; i < counters->count; i++)
        counters->list[i].marked = counters->values[counters->list[i].slot];
    return 0;
}

uint64_t counters_since_mark(const struct counters *counters, size_t index)
{
    return counters->values[counters->list[index].slot] - counters->list[index].marked;
}

int counters_find(const struct counters *counters, const char *name)
{
    for (size_t i = 0; i < counters->count; i++)
        if (!strcmp(counters->list[i].name, name))
            return (int)i;
    return -ENOENT;
}
