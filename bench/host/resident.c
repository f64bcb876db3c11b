#include "bench/host/resident.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A line "Name: 12 kB" of smaps, and the mapping that it is about. */
struct field {
    uintptr_t start, end;
    char line[512];
    uint64_t kib;
};

/* Accepts NULL for a file that did not open. */
static bool next_field(FILE *smaps, struct field *field)
{
    while (smaps && fgets(field->line, sizeof(field->line), smaps)) {
        char *rest;
        uintptr_t start = strtoull(field->line, &rest, 16);

        if (*rest != '-') {
            field->kib = strtoull(field->line + strcspn(field->line, " "), NULL, 10);
            return true;
        }
        field->start = start;
        field->end = strtoull(rest + 1, NULL, 16);
    }
    return false;
}

static bool is_named(const struct field *field, const char *prefix)
{
    return !strncmp(field->line, prefix, strlen(prefix));
}

double resident_huge_fraction(const struct vm *vm)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    uintptr_t memory = (uintptr_t)(vm->arena.host ? vm->arena.host : vm->ram.host);
    double resident = 0, huge = -1;
    struct field field = {0};

    while (huge < 0 && next_field(smaps, &field)) {
        if (memory - field.start >= field.end - field.start)
            continue;
        if (is_named(&field, "Rss:"))
            resident = (double)field.kib;
        if (is_named(&field, "AnonHugePages:"))
            huge = (double)field.kib;
    }
    if (smaps)
        fclose(smaps);
    return resident > 0 && huge >= 0 ? huge / resident : -1;
}

uint64_t resident_private_bytes(const struct vm *vm)
{
    FILE *smaps = fopen("/proc/self/smaps", "re");
    struct field field = {0};
    uint64_t kib = 0;

    while (next_field(smaps, &field)) {
        bool is_guest = field.start - (uintptr_t)vm->ram.host < vm->ram.bytes ||
                        field.start - (uintptr_t)vm->arena.host < vm->arena.bytes;

        if (!is_guest && (is_named(&field, "Private_") || is_named(&field, "Swap:")))
            kib += field.kib;
    }
    if (smaps)
        fclose(smaps);
    return kib * KIB;
}
