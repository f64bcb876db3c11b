/*
 * The yardstick: the least that a program can do to take exits from a guest.
 * usage: bare EXITS [threaded]. Prints the mean nanoseconds for one.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "vmm/clock.h"

#define RAM_BYTES (2 * MIB)

static int checked(int result, const char *what)
{
    if (result < 0)
        err(EXIT_FAILURE, "%s", what);
    return result;
}

#define KVM(fd, request, argument) checked(ioctl(fd, request, argument), #request)

/* Defines prepare_guest(), BARE_VM_TYPE and BARE_EXIT_REASON. */
#include BARE_GUEST

/* While threads share their descriptors, each ioctl takes and drops a reference to its file. */
static void *only_exist(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    long exits = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    int kvm = checked(open(getenv("EXITLAB_DEVICE") ?: "/dev/kvm", O_RDWR), "/dev/kvm");
    int vm = KVM(kvm, KVM_CREATE_VM, BARE_VM_TYPE);
    char *ram = mmap(NULL, RAM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct kvm_userspace_memory_region region = {.memory_size = RAM_BYTES,
                                                 .userspace_addr = (uintptr_t)ram};

    KVM(vm, KVM_SET_USER_MEMORY_REGION, &region);

    int vcpu = KVM(vm, KVM_CREATE_VCPU, 0);
    struct kvm_run *run = mmap(NULL, (size_t)KVM(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
                               PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
    uint64_t start = 0;
    pthread_t second;

    if (argc > 2 && pthread_create(&second, NULL, only_exist, NULL))
        errx(EXIT_FAILURE, "cannot start a thread");
    prepare_guest(kvm, vm, vcpu, ram);
    for (long i = 0; i < exits; i++) {
        KVM(vcpu, KVM_RUN, 0);
        if (run->exit_reason != BARE_EXIT_REASON)
            errx(EXIT_FAILURE, "exit reason %u", run->exit_reason);
        if (i == 0)
            start = monotonic_ns();
    }
    if (exits > 1)
        printf("%.1f\n", (double)(monotonic_ns() - start) / (double)(exits - 1));
    return 0;
}
