/* The pure parts of a Linux boot. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "arch/x86/topology/acpi.h"
#include "arch/x86/topology/cpuid.h"
#include "bench/measure/sysfs.h"
#include "tests/support/test.h"
#include "vmm/linux/console.h"
#include "vmm/linux/initramfs.h"

#define ACPI_ADDRESS 0xe0000

/* Runs a shell command with `input` on its standard input, in a folder that it then removes. */
static int feed(const char *command, const void *input, size_t bytes)
{
    char script[1024];

    snprintf(script, sizeof(script),
             "folder=$(mktemp -d) && cd \"$folder\" && trap 'rm -r \"$folder\"' EXIT && %s",
             command);

    FILE *shell = popen(script, "w"); /* NOLINT(cert-env33-c): the commands are this file's */
    require(shell, "cannot start a shell");
    fwrite(input, 1, bytes, shell);
    return pclose(shell);
}

static uint64_t little_endian(const unsigned char *at, size_t bytes)
{
    uint64_t value = 0;

    memcpy(&value, at, bytes);
    return value;
}

static uint8_t sum_of(const unsigned char *at, size_t bytes)
{
    uint8_t sum = 0;

    while (bytes--)
        sum += *at++;
    return sum;
}

/* Follows a pointer, and has iasl take the table apart and build it again without a complaint. */
static const unsigned char *accepted_table(const unsigned char *tables,
                                           const unsigned char *pointer, const char *signature,
                                           const char *check)
{
    const unsigned char *table = tables + little_endian(pointer, 8) - ACPI_ADDRESS;
    char command[512];

    assert_memory_equal(table, signature, 4);
    snprintf(command, sizeof(command),
             "cat >t.dat && iasl -d t.dat >log 2>&1 && iasl -we t.dsl >>log 2>&1 && "
             "! grep -iE 'incorrect|invalid|unknown|warning [^s]' log t.dsl && %s || { cat log; "
             "false; }",
             check);
    assert_int_equal(feed(command, table, little_endian(table + 4, 4)), 0);
    return table;
}

TEST(acpi_tables_are_accepted_by_iasl)
{
    static const struct topology shapes[] = {{2, 1, 1, 3, 2}, {1, 1, 1, 17, 1}, {3, 1, 1, 65, 2}};

    if (feed("command -v iasl >/dev/null", "", 0))
        skip();
    for (const struct topology *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        static unsigned char tables[ACPI_MAX_BYTES];
        uint32_t vcpus = topology_vcpus(shape);
        char cpus[256];

        acpi_build(shape, GIB, NULL, ACPI_ADDRESS, memset(tables, 0, sizeof(tables)));
        assert_memory_equal(tables, "RSD PTR ", 8);
        assert_int_equal(sum_of(tables, 20) | sum_of(tables, 36), 0);
        snprintf(cpus, sizeof(cpus),
                 "[ $(grep -c 'Processor Enabled : 1' t.dsl) = %u ] && "
                 "grep -iE '(Local |x2)Apic ID' t.dsl | tail -n 1 | grep -qE ': 0*%X$'",
                 vcpus, x86_apic_id(shape, vcpus - 1));

        const unsigned char *xsdt = accepted_table(tables, tables + 24, "XSDT", "true");
        const unsigned char *fadt =
            accepted_table(tables, xsdt + 36, "FACP", "grep -q 'Hardware Reduced (V5) : 1' t.dsl");
        accepted_table(tables, fadt + 140, "DSDT", "true");
        accepted_table(tables, xsdt + 44, "APIC", cpus);
    }
}

TEST(acpi_divides_ram_among_three_nodes_around_the_devices)
{
    static const struct distances distances = {{{10, 21, 32}, {21, 10, 21}, {32, 21, 10}}};
    static unsigned char tables[ACPI_MAX_BYTES];
    const struct topology shape = {3, 1, 1, 100, 1, NUMA_SOCKET};

    if (feed("command -v iasl >/dev/null", "", 0))
        skip();
    acpi_build(&shape, 6 * GIB, &distances, ACPI_ADDRESS, tables);

    const unsigned char *xsdt = accepted_table(tables, tables + 24, "XSDT", "true");

    accepted_table(tables, xsdt + 52, "SRAT",
                   "[ $(grep -c ' Enabled : 1' t.dsl) = 304 ] && [ \"$(sed -n 's/.*Base Address : "
                   "0000000//p' t.dsl | xargs)\" = "
                   "'000000000 080000000 100000000 140000000' ]");
    accepted_table(tables, xsdt + 60, "SLIT", "grep -q '2 : 20 15 0A' t.dsl");
}

TEST(acpi_tables_of_the_largest_vm_fit)
{
    static unsigned char tables[2 * ACPI_MAX_BYTES];
    const struct topology largest = topology_flat(TOPOLOGY_MAX_VCPUS);

    assert_true(acpi_build(&largest, GIB, NULL, ACPI_ADDRESS, tables) <= ACPI_MAX_BYTES);
}

TEST(initramfs_is_a_cpio_archive)
{
    const struct span init = {(const unsigned char *)"12345", 5};
    const struct initramfs_file files[] = {
        {"etc", "", S_IFDIR | 0755},
        {"etc/kind", "/proc/sys/kernel/ostype", S_IFREG | 0644, 0, 6},
        {"link", "etc/kind", S_IFLNK | 0777, 0, 8}};
    const struct initramfs contents = {init, files, COUNT_OF(files)};
    unsigned char archive[1024] = {0};
    size_t bytes = initramfs_bytes(&contents);
    struct error error;

    assert_ok(initramfs_write(&contents, archive, &error));
    if (feed("command -v cpio >/dev/null", "", 0))
        skip();
    assert_int_equal(
        feed("cpio -i --quiet && [ -x init ] && [ $(cat init link) = 12345Linux ]", archive, bytes),
        0);
}

static void print(struct console *console, const char *text)
{
    while (*text)
        console_write(console, 0, (uint8_t)*text++);
}

TEST(console_is_quoted_with_its_panic_and_its_last_whole_lines)
{
    static struct console console;
    char text[128] = "";

    console_quote(&console, text, sizeof(text));
    assert_non_null(strstr(text, "the console is empty"));
    for (int i = 0; i < 5000; i++)
        print(&console, "an old line\r\n");
    print(&console, "[ 1.0] Kernel panic - not syncing: why\r\n");
    for (int i = 0; i < 50; i++)
        print(&console, "a long line of the stack trace\r\n");
    print(&console, "last but one\r\n\033[2Jlast\r\n");
    *text = '\0';
    console_quote(&console, text, sizeof(text));
    assert_string_equal(text, "; Kernel panic - not syncing: why; the console ends: a long line of "
                              "the stack trace | last but one | ?[2Jlast");
}

TEST(sysfs_check_notices_each_kind_of_sharing)
{
    const struct topology shape = {
        .sockets = 2, .dies = 2, .clusters = 2, .cores = 3, .threads = 2, .numa = NUMA_DIE};
    const struct linux_reply right = {
        .sharing = {"44-45", "42-47", "24-47", "44-45", "36-47", "36-47"}};
    const struct topology lone = topology_flat(1);
    struct error error;

    assert_ok(sysfs_check(&shape, 45, &right, true, &error));
    assert_ok(sysfs_check(&lone, 0, &(struct linux_reply){.sharing = {"0", "", "0", "0", "0"}},
                          true, &error));
    for (size_t kind = 0; kind < SHARING_KINDS; kind++) {
        struct linux_reply wrong = right;

        memset(wrong.sharing[kind], '7', sizeof(wrong.sharing[kind]));
        assert_int_equal(sysfs_check(&shape, 45, &wrong, true, &error), -EPROTO);
        assert_non_null(strstr(error.message, right.sharing[kind]));
        assert_int_equal(sysfs_check(&shape, 45, &wrong, false, &error) == 0,
                         kind == SHARES_CLUSTER);
    }
}
