#include "guest/linux/doorbell.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "guest/arch.h"

#define BLOCK_BYTES (LINUX_BLOCK_PIECES * LINUX_PIECE_BYTES)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)
#define MEMORY_DEVICES 1 /* their major number */
#define MINOR_KMSG 11

struct linux_block *block;

static int host_socket = -1, lifeline;
static uint64_t devices; /* in a guest, where ABI_DEVICE_BASE is mapped once the block is known */

/* Before there is a doorbell, only the kernel's console leads out of a guest. */
static void tell_console(const char *prefix, const char *message)
{
    mknod("/kmsg", S_IFCHR | S_IWUSR, makedev(MEMORY_DEVICES, MINOR_KMSG));

    /* dprintf() would seek first, which the device refuses. */
    char line[LINUX_TEXT_BYTES / 2];

    snprintf(line, sizeof(line), "<0>%s%.400s\n", prefix, message);
    if (write(open("/kmsg", O_WRONLY | O_CLOEXEC), line, strlen(line)) < 0)
        _exit(EXIT_FAILURE);
}

void fail(const char *format, ...)
{
    char message[LINUX_TEXT_BYTES];
    va_list values;

    va_start(values, format);
    vsnprintf(message, sizeof(message), format, values);
    va_end(values);
    if (block) {
        memcpy(block->text, message, sizeof(message));
        block->reply.failed = FAILURE_OF_WORKLOAD;
        doorbell_ring();
    } else if (host_socket < 0) {
        tell_console("/init ", message);
        pause(); /* the lines of a panic would push it out of sight */
    }
    _exit(EXIT_FAILURE);
}

static void mount_as(const char *type, const char *folder)
{
    mkdir(folder, ACCESSPERMS);
    if (mount(type, folder, type, 0, NULL))
        fail("cannot mount %s: %m; use a kernel that has it", type);
}

/* A kernel without networking has none, and needs none. */
static void start_loopback(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP});
    close(fd);
}

static void set_up_system(void)
{
    mount_as("proc", "/proc");
    mount_as("sysfs", "/sys");
    mount_as("devtmpfs", "/dev");
    mkdir("/dev/shm", ACCESSPERMS);
    mkdir("/tmp", ACCESSPERMS);
    /* Programs expect these links, which udev would make, and room for their files. */
    check(!symlink("/proc/self/fd", "/dev/fd") && !symlink("fd/0", "/dev/stdin") &&
              !symlink("fd/1", "/dev/stdout") && !symlink("fd/2", "/dev/stderr"),
          "make the links in /dev");
    mount(NULL, "/", NULL, MS_REMOUNT, "size=90%");
    start_loopback();

    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        check(dup2(null, fd) == fd, "open /dev/null");

    /* Locking keeps a page in memory, and this keeps it in place. Without the file none moves. */
    int setting = open("/proc/sys/vm/compact_unevictable_allowed", O_WRONLY | O_CLOEXEC);
    check(setting < 0 || write(setting, "0", 1) == 1, "keep compaction off locked pages");
}

static uint64_t physical_address(int pagemap, uintptr_t address)
{
    uint64_t page = (uint64_t)getpagesize(), entry = 0;

    check(pread(pagemap, &entry, sizeof(entry), (off_t)(address / page * sizeof(entry))) > 0,
          "read /proc/self/pagemap (CONFIG_PROC_PAGE_MONITOR)");
    return (entry & PAGEMAP_FRAME) * page + address % page;
}

/* It is shared memory, so that a fork does not move it. */
static void *map_locked(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    check(memory != MAP_FAILED && mlock(memory, bytes) == 0, "lock the block in memory");
    return memory;
}

/* Some kernels have no /dev/mem, and lockdown denies it. A page that is no longer RAM reads as
 * ones. */
static void *map_registers(int pagemap)
{
    void *page = mmap(NULL, LINUX_PIECE_BYTES, PROT_WRITE, MAP_SHARED,
                      open("/dev/mem", O_RDWR | O_SYNC | O_CLOEXEC), ABI_DEVICE_BASE);
    char address[32];

    if (page != MAP_FAILED)
        return page;
    page = map_locked(LINUX_PIECE_BYTES);
    snprintf(address, sizeof(address), "%" PRIx64, physical_address(pagemap, (uintptr_t)page));
    tell_console(LINUX_WINDOW_REQUEST, address);
    while (!*(volatile unsigned char *)page)
        sched_yield();
    return page;
}

static void open_in_guest(void)
{
    set_up_system();

    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    void *registers = map_registers(pagemap), *memory = map_locked(BLOCK_BYTES);

    for (uintptr_t offset = 0; offset < BLOCK_BYTES; offset += LINUX_PIECE_BYTES)
        mmio_write(
            (uintptr_t)registers + (LINUX_MMIO_PIECE - ABI_DEVICE_BASE),
            (uint32_t)(physical_address(pagemap, (uintptr_t)memory + offset) / LINUX_PIECE_BYTES));
    block = memory;
    devices = (uintptr_t)registers;
}

static int inherited_descriptor(const char *number)
{
    int fd = (int)strtol(number, NULL, 10);

    fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* However exitlab ends, its end of the pipe closes, and the kernel then kills our whole group. */
static bool die_with_exitlab(void)
{
    return fcntl(lifeline, F_SETOWN, -getpid()) == 0 && fcntl(lifeline, F_SETSIG, SIGKILL) == 0 &&
           fcntl(lifeline, F_SETFL, O_ASYNC) == 0;
}

static void open_on_host(char **argv)
{
    host_socket = inherited_descriptor(argv[1]);

    void *memory = mmap(NULL, sizeof(*block), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                        inherited_descriptor(argv[2]), 0);
    check(memory != MAP_FAILED, "map the block");
    block = memory;
    lifeline = inherited_descriptor(argv[3]);
    check(die_with_exitlab(), "arrange to end with exitlab");
}

void doorbell_open(int argc, char **argv)
{
    if (argc == 4 && !strcmp(argv[0], LINUX_HOST_NAME))
        open_on_host(argv);
    else if (getpid() == 1)
        open_in_guest();
    else
        exit(EXIT_FAILURE);
}

void doorbell_ring(void)
{
    char byte = 0;

    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (devices)
        mmio_write(devices + (LINUX_MMIO_DOORBELL - ABI_DEVICE_BASE), 0);
    else if (write(host_socket, &byte, 1) != 1 || read(host_socket, &byte, 1) != 1)
        _exit(EXIT_FAILURE);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void doorbell_await_end(void)
{
    char byte;

    fcntl(lifeline, F_SETFL, 0);
    close(host_socket);
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
}
