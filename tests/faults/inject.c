#include "tests/faults/inject.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>

static long countdown;
static const char *failed;

static bool fails_now(const char *name)
{
    if (__atomic_sub_fetch(&countdown, 1, __ATOMIC_SEQ_CST) != 0)
        return false;
    failed = name;
    errno = ENOMEM;
    return true;
}

void inject_at(long call)
{
    json_set_alloc_funcs(malloc, free); /* the wrapped one */
    failed = NULL;
    __atomic_store_n(&countdown, call, __ATOMIC_SEQ_CST);
}

const char *inject_end(void)
{
    __atomic_store_n(&countdown, 0, __ATOMIC_SEQ_CST);
    return failed;
}

/* Each name here is also in WRAPPED, in tests/faults/faults.mk. */
#define WRAP(type, name, failure, parameters, arguments)               \
    type __real_##name parameters;                                     \
    type __wrap_##name parameters;                                     \
    type __wrap_##name parameters                                      \
    {                                                                  \
        return fails_now(#name) ? (failure) : __real_##name arguments; \
    }

WRAP(int, ioctl, -1, (int fd, unsigned long request, void *argument), (fd, request, argument))
WRAP(void *, mmap, MAP_FAILED,
     (void *at, size_t bytes, int access, int flags, int fd, off_t offset),
     (at, bytes, access, flags, fd, offset))
WRAP(void *, malloc, NULL, (size_t bytes), (bytes))
WRAP(void *, calloc, NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, NULL, (void *old, size_t bytes), (old, bytes))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t bytes), (old, count, bytes))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(int, eventfd, -1, (unsigned value, int flags), (value, flags))
WRAP(ssize_t, pread, -1, (int fd, void *buffer, size_t bytes, off_t offset),
     (fd, buffer, bytes, offset))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*function)(void *),
      void *argument),
     (thread, attributes, function, argument))
WRAP(int, socketpair, -1, (int domain, int type, int protocol, int *ends),
     (domain, type, protocol, ends))
WRAP(int, pipe2, -1, (int *ends, int flags), (ends, flags))
WRAP(int, memfd_create, -1, (const char *name, unsigned flags), (name, flags))
WRAP(int, ftruncate, -1, (int fd, off_t bytes), (fd, bytes))
WRAP(int, posix_spawn, EAGAIN,
     (pid_t * pid, const char *path, const posix_spawn_file_actions_t *actions,
      const posix_spawnattr_t *attributes, char *const *words, char *const *environment),
     (pid, path, actions, attributes, words, environment))
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *bytes), (text, bytes))
