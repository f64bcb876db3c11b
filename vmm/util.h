/* Small things that every layer of the host side uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Runs at every exit. The linker keeps such code together, since an exit leaves the TLB cold. */
#define HOT __attribute__((hot))

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define NS_PER_US 1000ULL
#define NS_PER_MS (1000 * NS_PER_US)
#define NS_PER_S (1000 * NS_PER_MS)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return divide_up(value, alignment) * alignment;
}

static inline void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

/* Defines `name` as the bytes of a file, then a zero. The Makefile must know of the dependency. */
#define EMBED_FILE(name, path)                                                             \
    extern const unsigned char name[];                                                     \
    __asm__(".pushsection .rodata; .balign 8; .globl " #name "; .hidden " #name "\n" #name \
            ": .incbin \"" path "\"; .byte 0; .popsection")

/* For qsort(). */
static inline int compare_u64(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}
