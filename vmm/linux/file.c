#include "vmm/linux/file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "vmm/linux/arch.h"

#define MAX_PACKINGS 2 /* a zboot image that has been packed again */

static int map_open_file(int fd, const char *what, const char *path, struct span *file,
                         struct error *error)
{
    struct stat status;

    if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size == 0)
        return error_input(error, "%s %s is empty or not a regular file; name another", what, path);
    if ((uint64_t)status.st_size > FILE_MAX_BYTES)
        return error_input(error, "%s %s is over the limit of %llu GiB; strip it", what, path,
                           FILE_MAX_BYTES / GIB);

    void *start = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED)
        return error_errno(error, "cannot map %s %s", what, path);
    *file = (struct span){start, (size_t)status.st_size};
    return 0;
}

int file_map(const char *what, const char *path, struct span *file, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
        return error_input(error, "%s %s does not exist; name another", what, path);
    if (fd < 0 && errno == EACCES)
        return error_input(
            error, "no permission to read %s %s; name a copy, from 'sudo install -m 644 %s copy'",
            what, path, path);
    if (fd < 0)
        return error_errno(error, "cannot open %s %s", what, path);

    int status = map_open_file(fd, what, path, file, error);
    close(fd);
    return status;
}

void file_unmap(struct span *file)
{
    if (file->start)
        munmap((void *)file->start, file->bytes);
    *file = (struct span){0};
}

__attribute__((weak)) ssize_t kernel_unpack(struct span packed, void *into, size_t capacity,
                                            struct error *error)
{
    (void)packed, (void)into, (void)capacity;
    return error_set(error, ERROR_INPUT, ENOSYS,
                     "is packed, and only the exitlab command unpacks kernels; name an "
                     "unpacked copy");
}

/* Replaces the mapping with the image that it holds. Only the pages that are written cost. */
static int unpack(struct kernel_file *file, struct span packed, struct error *error)
{
    void *room = mmap(NULL, KERNEL_MAX_END, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (room == MAP_FAILED)
        return error_errno(error, "cannot be unpacked");

    ssize_t bytes = kernel_unpack(packed, room, KERNEL_MAX_END, error);
    if (bytes < 0) {
        munmap(room, KERNEL_MAX_END);
        return (int)bytes;
    }
    file_unmap(&file->mapping);
    file->mapping = (struct span){room, KERNEL_MAX_END};
    return kernel_parse((struct span){room, (size_t)bytes}, &file->kernel, error);
}

static const char *machine_name(uint16_t machine)
{
    return machine == EM_X86_64 ? "x86-64" : "arm64";
}

/* Only a bzImage's own stub turns five-level paging on, so it must not be skipped on such a host.
 */
static bool host_has_five_levels(void)
{
    void *high = (void *)(1ULL << 50); /* NOLINT(performance-no-int-to-ptr) */
    void *page = mmap(high, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    munmap(page, 1);
    return page == high;
}

static int examine(struct kernel_file *file, bool to_boot, struct error *error)
{
    TRY(kernel_parse(file->mapping, &file->kernel, error));
    for (int packings = 0; file->kernel.packed.bytes; packings++) {
        if (packings == MAX_PACKINGS)
            return error_input(error, "is packed many times over; name an unpacked copy");
        TRY(unpack(file, file->kernel.packed, error));
    }
    if (file->kernel.machine != arch_linux.machine)
        return error_input(error, "is for %s; name a kernel for %s",
                           machine_name(file->kernel.machine), machine_name(arch_linux.machine));
    if (!to_boot || !file->kernel.payload.bytes || host_has_five_levels())
        return 0;

    /* A bzImage can unpack itself from any format, but that is slower. */
    int status = unpack(file, file->kernel.payload, error);
    if (status == 0 && (file->kernel.packed.bytes || file->kernel.machine != arch_linux.machine))
        return error_input(error, "holds no vmlinux; name another");
    return status == -ENOSYS ? 0 : status;
}

int kernel_file_open(struct kernel_file *file, const char *path, bool to_boot, struct error *error)
{
    *file = (struct kernel_file){0};
    TRY(file_map("the kernel", path, &file->mapping, error));
    if (examine(file, to_boot, error) == 0)
        return 0;
    kernel_file_close(file);

    const struct error cause = *error;
    return error_set(error, cause.kind, -cause.code, "the kernel %s %s", path, cause.message);
}

void kernel_file_close(struct kernel_file *file)
{
    file_unmap(&file->mapping);
}
