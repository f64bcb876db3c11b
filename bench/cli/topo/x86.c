/* `exitlab topo` for x86: APIC IDs and CPUID leaves, on a model processor. */
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/x86/topology/leaves.h"
#include "bench/cli/topo/topo.h"
#include "bench/report/table.h"
#include "vmm/text.h"

#define HIGHEST_XAPIC_ID 254
#define NEW_FOLDER_MODE 0777 /* before the umask */

/* Which input registers select a line of an hwloc dump. */
#define HWLOC_MATCH_EAX 0x1U
#define HWLOC_MATCH_ECX 0x4U

static uint64_t hw_id(const struct topology *topology, uint32_t vcpu)
{
    return x86_apic_id(topology, vcpu);
}

static int check(const struct topo_view *view, struct error *error)
{
    return x86_topology_check(&view->topology, view->vendor, error);
}

static int build_table(const struct topo_view *view, uint32_t vcpu, struct cpuid_table *table,
                       struct error *error)
{
    cpuid_model_processor(view->vendor, table);
    return cpuid_apply_topology(table, &view->topology, vcpu, error);
}

static void add_field(struct table *table, const char *name, uint32_t index, uint32_t count,
                      uint32_t shift)
{
    uint32_t width = bits_to_number(count);
    char binary[32] = "";

    if (width == 0)
        return;
    for (uint32_t bit = width; bit-- > 0;)
        text_append(binary, sizeof(binary), "%u", index >> bit & 1);
    table_cell(table, name);
    table_cell(table, phrase_whole(count).text);
    table_cell(table, phrase_whole(index).text);
    table_cell(table, phrase_of("%u:%u", shift + width - 1, shift).text);
    table_cell(table, binary);
    table_cell(table, phrase_of("%u << %u = %u", index, shift, index << shift).text);
    table_end_row(table);
}

static void explain_apic_id(FILE *out, const struct topology *topology, uint32_t vcpu)
{
    struct apic_shifts shifts = x86_apic_shifts(topology);
    struct position at = topology_position(topology, vcpu);
    uint32_t highest = x86_apic_id(topology, topology_vcpus(topology) - 1);
    struct column columns[] = {
        {"level", COLUMN_TEXT, 8},   {"count", COLUMN_NUMBER, 5},
        {"index", COLUMN_NUMBER, 5}, {"bits", COLUMN_TEXT, 6, .gap = "  "},
        {"binary", COLUMN_TEXT, 12}, {"adds", COLUMN_TEXT},
    };
    struct table table = {&(struct printer){out}, columns, COUNT_OF(columns), .indent = "  "};

    fprintf(out,
            "\nvCPU %u has APIC ID %u. Each level takes the bits that its count needs, so a\n"
            "count that is no power of two leaves gaps, and a count of 1 takes none:\n\n",
            vcpu, x86_apic_id(topology, vcpu));
    while (table_pass(&table)) {
        add_field(&table, "socket", at.socket, topology->sockets, shifts.socket);
        add_field(&table, "die", at.die, topology->dies, shifts.die);
        add_field(&table, "cluster", at.cluster, topology->clusters, shifts.cluster);
        add_field(&table, "core", at.core, topology->cores, shifts.core);
        add_field(&table, "thread", at.thread, topology->threads, 0);
    }
    fprintf(out, "\nThe highest ID is %u, so %s.\n", highest,
            highest > HIGHEST_XAPIC_ID ? "the guest needs x2APIC" : "xAPIC's 8 bits are enough");
}

static struct phrase describe_cache(const struct cpuid_leaf *leaf)
{
    static const char *const suffixes[] = {"", "d", "i", ""};
    uint32_t type = field_get(CACHE_EAX_TYPE, leaf->eax);

    if (type == CACHE_NONE || type >= COUNT_OF(suffixes))
        return (struct phrase){""};
    return phrase_of("L%u%s: EAX[25:14] + 1 = a span of %u in APIC IDs",
                     field_get(CACHE_EAX_LEVEL, leaf->eax), suffixes[type],
                     field_get(CACHE_EAX_SHARING, leaf->eax) + 1);
}

static struct phrase describe_level(const struct cpuid_leaf *leaf)
{
    static const char *const names[][2] = {
        [LEVEL_THREAD] = {"thread", "core"}, [LEVEL_CORE] = {"core", "complex"},
        [LEVEL_MODULE] = {"module", "die"},  [AMD_LEVEL_SOCKET] = {NULL, "socket"},
        [LEVEL_DIE] = {"die", NULL},
    };
    uint32_t type = field_get(LEVEL_ECX_TYPE, leaf->ecx);

    if (type == LEVEL_NONE || type >= COUNT_OF(names))
        return phrase_of("no more levels; EDX is still the APIC ID");
    return phrase_of("%s level: EAX = shift by %u, EBX = vCPUs %u, EDX = ID %u",
                     names[type][leaf->function == LEAF_AMD_TOPOLOGY],
                     field_get(LEVEL_EAX_SHIFT, leaf->eax), leaf->ebx, leaf->edx);
}

/* The phrase is empty for a leaf that says nothing of topology. */
static struct phrase describe_leaf(const struct cpuid_leaf *leaf)
{
    switch (leaf->function) {
    case LEAF_FEATURES:
        return phrase_of("EBX[31:24] = low ID bits %u, EBX[23:16] = per socket %u",
                         field_get(FEATURES_EBX_APIC_ID, leaf->ebx),
                         field_get(FEATURES_EBX_LOGICAL_COUNT, leaf->ebx));
    case LEAF_INTEL_CACHES:
    case LEAF_AMD_CACHES:
        return describe_cache(leaf);
    case LEAF_TOPOLOGY:
    case LEAF_TOPOLOGY_V2:
    case LEAF_AMD_TOPOLOGY:
        return describe_level(leaf);
    case LEAF_EXTENDED_FEATURES:
        if (!(leaf->ecx & EXTENDED_ECX_TOPOEXT))
            return (struct phrase){""};
        return phrase_of("ECX[22] = TOPOEXT: leaves 0x8000001d and 0x8000001e");
    case LEAF_SIZES:
        return phrase_of("socket: ECX[7:0] + 1 = vCPUs %u, ECX[15:12] = ID bits %u",
                         field_get(SIZES_ECX_THREADS, leaf->ecx) + 1,
                         field_get(SIZES_ECX_APIC_ID_SIZE, leaf->ecx));
    case LEAF_AMD_IDS:
        return phrase_of("EAX = ID %u, EBX[7:0] = core %u, ECX[7:0] = node (die) %u", leaf->eax,
                         field_get(IDS_EBX_CORE_ID, leaf->ebx),
                         field_get(IDS_ECX_NODE_ID, leaf->ecx));
    default:
        return (struct phrase){""};
    }
}

static int compare_leaves(const void *first, const void *second)
{
    const struct cpuid_leaf *a = first, *b = second;

    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (int)a->index - (int)b->index;
}

static int explain(FILE *out, const struct topo_view *view, uint32_t vcpu, struct error *error)
{
    struct column columns[] = {
        {"leaf", COLUMN_TEXT, 11}, {"sub", COLUMN_NUMBER, 3}, {"says", .gap = "  "}};
    struct table table = {&(struct printer){out}, columns, COUNT_OF(columns), .indent = "  "};
    struct cpuid_table cpuid;

    TRY(build_table(view, vcpu, &cpuid, error));
    qsort(cpuid.leaves, cpuid.count, sizeof(cpuid.leaves[0]), compare_leaves);
    explain_apic_id(out, &view->topology, vcpu);
    fprintf(out,
            "\nThe guest learns this from CPUID (%s). Shifting an APIC ID right by a level's\n"
            "shift gives a number that is the same for all the vCPUs which that level counts.\n\n",
            view->vendor == VENDOR_AMD ? "AMD" : "Intel");
    while (table_pass(&table)) {
        for (const struct cpuid_leaf *leaf = cpuid.leaves; leaf < cpuid.leaves + cpuid.count;
             leaf++) {
            if (!*describe_leaf(leaf).text)
                continue;
            table_cell(&table, phrase_of("%#x", leaf->function).text);
            table_cell(&table, phrase_whole(leaf->index).text);
            table_cell(&table, describe_leaf(leaf).text);
            table_end_row(&table);
        }
    }
    return 0;
}

/* hwloc needs a line for every leaf. Like KVM, this gives zeros for those the table lacks. */
static void print_range(FILE *file, struct cpuid_table *table, uint32_t first)
{
    uint32_t highest = cpuid_find(table, first, 0)->eax;

    for (uint32_t function = first; function <= highest; function++) {
        const struct cpuid_leaf zeros = {function};
        const struct cpuid_leaf *leaf = cpuid_find(table, function, 0);

        for (leaf = leaf ? leaf : &zeros; leaf;
             leaf = leaf->indexed ? cpuid_find(table, function, leaf->index + 1) : NULL)
            fprintf(file, "%x %x 0 %x 0 => %x %x %x %x\n",
                    HWLOC_MATCH_EAX | (leaf->indexed ? HWLOC_MATCH_ECX : 0), function, leaf->index,
                    leaf->eax, leaf->ebx, leaf->ecx, leaf->edx);
    }
}

/* Writes one vCPU's table, or with no table the file that marks a folder as a dump. */
static int write_dump_file(const char *path, struct cpuid_table *table, struct error *error)
{
    FILE *file = fopen(path, "we");

    if (!file)
        return error_errno(error, "cannot write '%s'", path);
    if (table) {
        fputs("# mask e[abcd]x => e[abcd]x\n", file);
        print_range(file, table, LEAF_VENDOR);
        print_range(file, table, LEAF_EXTENDED);
    } else {
        fputs("Architecture: x86\n", file);
    }
    bool failed = ferror(file);
    return fclose(file) || failed ? error_errno(error, "cannot write '%s'", path) : 0;
}

static int dump(const char *folder, const struct topo_view *view, struct error *error)
{
    uint32_t vcpu = 0;
    char path[PATH_MAX + 32];
    struct cpuid_table table;

    snprintf(path, sizeof(path), "%s/.", folder);
    if ((mkdir(folder, NEW_FOLDER_MODE) < 0 && errno != EEXIST) || access(path, W_OK) < 0)
        return error_input(error, "--cpuid-dump: cannot use '%s' as a folder: %m; choose another",
                           folder);
    for (; vcpu < topology_vcpus(&view->topology); vcpu++) {
        snprintf(path, sizeof(path), "%s/pu%u", folder, vcpu);
        TRY(build_table(view, vcpu, &table, error));
        TRY(write_dump_file(path, &table, error));
    }
    /* hwloc would take the rest of an earlier, larger dump for more vCPUs. */
    do
        snprintf(path, sizeof(path), "%s/pu%u", folder, vcpu++);
    while (unlink(path) == 0);
    snprintf(path, sizeof(path), "%s/hwloc-cpuid-info", folder);
    return write_dump_file(path, NULL, error);
}

const struct topo_arch topo_x86 = {"x86_64", "APIC IDs", false, hw_id, check, explain, dump};
