/* The host's name for its cores, against sysfs trees that the test writes. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bench/host/arm64/cores.h"
#include "tests/support/test.h"
#include "vmm/text.h"

#define A55 "Cortex-A55 (implementer 0x41, part 0xd05, r2p0)"
#define A76 "Cortex-A76 (implementer 0x41, part 0xd0b, r4p1)"

static void write_midr(const char *root, size_t cpu, const char *midr)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/cpu%zu", root, cpu);
    mkdir(path, S_IRWXU);
    text_append(path, sizeof(path), "/regs");
    mkdir(path, S_IRWXU);
    text_append(path, sizeof(path), "/identification");
    mkdir(path, S_IRWXU);
    text_append(path, sizeof(path), "/midr_el1");

    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    fprintf(file, "%s\n", midr);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

/* `cores` has a letter for each CPU: l for little, B for big, or - for offline. */
static void assert_named(const char *cores, const char *expected)
{
    char root[] = P_tmpdir "/exitlab-sysfs-XXXXXX", name[256];

    require(mkdtemp(root), "cannot make %s", root);
    for (size_t cpu = 0; cores[cpu]; cpu++)
        if (cores[cpu] != '-')
            write_midr(root, cpu, cores[cpu] == 'B' ? "0x00000000414fd0b1" : "0x00000000412fd050");
    arm64_name_cpus(root, name, sizeof(name));
    assert_int_equal(nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    assert_string_equal(name, expected);
}

TEST(arm64_each_kind_of_core_is_named_with_its_cpus)
{
    assert_named("llllBBBB", A55 " on CPU 0-3; " A76 " on CPU 4-7");
    assert_named("BBl-llB", A76 " on CPU 0-1,6; " A55 " on CPU 2,4-5");
    assert_named("-BB-B", A76);
    assert_named("", "unknown");
}
