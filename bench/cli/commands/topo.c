/* exitlab topo: a topology as the guest will see it, without a VM. */
#include "bench/cli/topo/topo.h"

#include <inttypes.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/host/placement.h"
#include "bench/report/table.h"
#include "bench/util/smp.h"
#include "vmm/text.h"

#define MAX_CORES_IN_FULL 32
#define LEADING_SIBLINGS 3 /* what an abridged level shows before its last member */

struct level {
    const char *name; /* NULL ends a list */
    uint32_t count;
    const char *caches;
};

struct tree {
    struct table table;
    const struct topo_view *view;
    bool abridged;
};

static const struct option_spec options[] = {
    {"smp", "SHAPE", "the guest's topology, as for QEMU (default 2)"},
    {"numa", "LEVEL", "its memory nodes: none (default), or one for each socket or die"},
    {"l3", "on|off", "whether it sees a shared L3 (default on)"},
    {"arch", "ARCH", "x86_64 or arm64 (default: this host's)"},
    {"vendor", "VENDOR", "intel or amd: whose CPUID leaves (default: this host's)"},
    {"pin", "POLICY", "also show each vCPU's host CPU: spread, mirror, none or a list"},
    {"sysroot", "DIR", "place on the host whose sys/ is in DIR (default: this host)"},
    {"explain", NULL, "show how an APIC ID, CPUID leaf or MPIDR is put together"},
    {"vcpu", "N", "the vCPU to explain (default: the last)"},
    {"cpuid-dump", "DIR", "write each vCPU's CPUID table there, for hwloc"},
    {"dtb", "FILE", "write the arm64 device tree"},
    {"format", "FORMAT", "table or json"},
    {"output", "FILE", "write there, not to standard output", 'o'},
    {NULL},
};

/* An option that only one architecture has chooses that architecture. */
static int choose_arch(const struct invocation *call, struct topo_view *view, struct error *error)
{
    static const char *const names[] = {"x86_64", "x86", "arm64", "aarch64", NULL};
    static const struct topo_arch *const arches[] = {&topo_x86, &topo_x86, &topo_arm64,
                                                     &topo_arm64};
    bool x86_only = option_given(call, "vendor") || option_given(call, "cpuid-dump");
    bool arm64_only = option_given(call, "dtb");
    const char *implied = x86_only ? "x86_64" : arm64_only ? "arm64" : host_identify().arch;
    int choice = parse_choice("--arch", option_value(call, "arch", implied), names, error);

    TRY(choice);
    view->arch = arches[choice];
    if (x86_only && view->arch != &topo_x86)
        return error_input(error,
                           "--vendor and --cpuid-dump are for --arch x86_64; arm64 has --dtb");
    if (arm64_only && view->arch != &topo_arm64)
        return error_input(error, "--dtb is for --arch arm64; x86_64 has --cpuid-dump");
    return 0;
}

static const char *host_vendor(void)
{
    char first_lines[128];

    text_read_file(first_lines, sizeof(first_lines), "/proc/cpuinfo");
    return strstr(first_lines, "AuthenticAMD") || strstr(first_lines, "Hygon") ? "amd" : "intel";
}

static int read_view(const struct invocation *call, struct topo_view *view, struct error *error)
{
    static const char *const vendors[] = {[VENDOR_INTEL] = "intel", [VENDOR_AMD] = "amd", NULL};
    int vendor =
        parse_choice("--vendor", option_value(call, "vendor", host_vendor()), vendors, error);

    TRY(vendor);
    view->vendor = (enum x86_vendor)vendor;
    TRY(choose_arch(call, view, error));
    TRY(topology_parse(option_value(call, "smp", "2"), &view->topology, error));

    int numa = option_choice(call, "numa", numa_names, error);

    TRY(numa);

    int l3 = option_choice(call, "l3", l3_names, error);

    TRY(l3);
    view->topology.numa = (enum numa)numa;
    view->topology.hides_l3 = (uint32_t)l3;
    if (topology_nodes(&view->topology) > TOPOLOGY_MAX_NODES)
        return error_input(error, "--numa takes at most %d nodes; use a smaller --smp",
                           TOPOLOGY_MAX_NODES);
    return view->arch->check(view, error);
}

static struct phrase spell_range(bool hex, uint64_t first, uint64_t last)
{
    if (first == last)
        return phrase_of(hex ? "0x%" PRIx64 : "%" PRIu64, first);
    return phrase_of(hex ? "0x%" PRIx64 "-0x%" PRIx64 : "%" PRIu64 "-%" PRIu64, first, last);
}

/* Adds a row for each member of a level. Together they hold `vcpus` vCPUs from `first` on. */
static void add_level(struct tree *tree, const struct level *level, const char *indent,
                      uint32_t first, uint32_t vcpus)
{
    const struct topology *topology = &tree->view->topology;
    const struct topo_arch *arch = tree->view->arch;
    uint32_t each = vcpus / level->count;

    for (uint32_t i = 0; i < level->count; i++) {
        uint32_t following = level->count - 1 - i, low = first + i * each, high = low + each - 1;
        const char *branch = !indent ? "" : following ? "|-- " : "`-- ";
        struct phrase inner = phrase_of("%s%s", indent ?: "",
                                        !indent     ? ""
                                        : following ? "|   "
                                                    : "    ");

        if (tree->abridged && i == LEADING_SIBLINGS && following > 1) {
            emit(tree->table.out, "%s... %u more %ss\n", inner.text, following, level->name);
            i += following - 1;
            continue;
        }
        table_cell(&tree->table, phrase_of("%s%s%s %u", indent ?: "", branch, level->name, i).text);
        table_cell(&tree->table, level->caches);
        table_cell(
            &tree->table,
            spell_range(false, topology_node(topology, low), topology_node(topology, high)).text);
        table_cell(&tree->table, spell_range(false, low, high).text);
        table_cell(&tree->table, spell_range(arch->id_in_hex, arch->hw_id(topology, low),
                                             arch->hw_id(topology, high))
                                     .text);
        table_end_row(&tree->table);
        if (level[1].name && (i == 0 || !tree->abridged))
            add_level(tree, level + 1, inner.text, low, each);
    }
}

static struct phrase counted(uint32_t count, const char *noun)
{
    return phrase_of("%u %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_tree(struct printer *out, const struct topo_view *view)
{
    const struct topology *topology = &view->topology;
    uint32_t vcpus = topology_vcpus(topology);
    struct column columns[] = {{"", .width = 32},
                               {"caches", .width = 8},
                               {"node", .width = 5, .hidden = !topology->numa},
                               {"vCPUs", .width = 11},
                               {view->arch->id_name}};
    struct tree tree = {
        {out, columns, COUNT_OF(columns)}, view, vcpus / topology->threads > MAX_CORES_IN_FULL};
    const char *l3 = topology->hides_l3 ? "" : "L3";
    struct level levels[5] = {{"socket", topology->sockets, topology->dies > 1 ? "" : l3}};
    size_t depth = 1;

    if (topology->dies > 1)
        levels[depth++] = (struct level){"die", topology->dies, l3};
    if (topology->clusters > 1)
        levels[depth++] = (struct level){"cluster", topology->clusters, ""};
    levels[depth++] = (struct level){"core", topology->cores, "L1 L2"};
    emit(out, "%s, %s: ", view->arch->name, counted(vcpus, "vCPU").text);
    for (size_t i = 0; i < depth; i++)
        emit(out, "%s x ", counted(levels[i].count, levels[i].name).text);
    emit(out, "%s\n\n", counted(topology->threads, "thread").text);
    while (table_pass(&tree.table))
        add_level(&tree, levels, NULL, 0, vcpus);
    if (tree.abridged)
        emit(out, "\nAbridged: each branch is like the first. --format json lists every vCPU.\n");
}

/* Written by hand to get one vCPU a line. It holds only numbers and our own words. */
static void print_json(FILE *out, const struct topo_view *view, const struct job *placed)
{
    const struct topology *topology = &view->topology;

    fprintf(out,
            "{\"arch\": \"%s\", \"sockets\": %u, \"dies\": %u, \"clusters\": %u, \"cores\": %u, "
            "\"threads\": %u, \"numa\": \"%s\", \"l3\": \"%s\",\n \"vcpus\": [",
            view->arch->name, topology->sockets, topology->dies, topology->clusters,
            topology->cores, topology->threads, numa_names[topology->numa],
            l3_names[topology->hides_l3]);
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(topology); vcpu++) {
        struct position at = topology_position(topology, vcpu);

        fprintf(out,
                "%s\n  {\"index\": %u, \"socket\": %u, \"die\": %u, \"cluster\": %u, \"core\": %u, "
                "\"thread\": %u, \"node\": %u, \"hw_id\": %" PRIu64,
                vcpu ? "," : "", vcpu, at.socket, at.die, at.cluster, at.core, at.thread,
                topology_node(topology, vcpu), view->arch->hw_id(topology, vcpu));
        if (placed) {
            int cpu = placed->host_cpus[vcpu];

            fprintf(out, ", \"host_cpu\": %s",
                    cpu == NOT_PINNED ? "null" : phrase_of("%d", cpu).text);
            if (cpu != NOT_PINNED && host_llc_kib(placed->host->topology, cpu))
                fprintf(out, ", \"host_llc_kib\": %u", host_llc_kib(placed->host->topology, cpu));
        }
        fputs("}", out);
    }
    fputs(placed ? "\n], \"warnings\": [" : "\n", out);
    for (size_t i = 0; placed && i < placed->warnings.count; i++)
        fprintf(out, "%s\"%s\"", i ? ", " : "", placed->warnings.list[i].text);
    fputs("]}\n", out);
}

/* `placed` is NULL without --pin. */
static int show(struct invocation *call, const struct topo_view *view, const struct job *placed,
                struct error *error)
{
    static const char *const formats[] = {"table", "json", NULL};
    const char *dump = option_value(call, "dtb", option_value(call, "cpuid-dump", NULL));
    const char *asked = option_value(call, "vcpu", NULL);
    bool explain = asked || option_given(call, "explain");
    uint64_t vcpu = topology_vcpus(&view->topology) - 1;
    int json = option_choice(call, "format", formats, error);

    TRY(json);
    if (asked)
        TRY(parse_quantity("--vcpu", asked, QUANTITY_COUNT, 0, vcpu, &vcpu, error));
    if (json && explain)
        return error_input(error, "--explain is prose; leave out --format json");
    TRY(output_check(call->path, error));
    if (dump)
        TRY(view->arch->dump(dump, view, error));
    /* When the device tree goes to standard output, nothing else may. */
    if (dump && !call->path && (!strcmp(dump, "-") || !strcmp(dump, "/dev/stdout")))
        return STATUS_DONE;
    TRY(output_open(&call->output, call->path, error));

    FILE *out = call->output.stream;
    if (json) {
        print_json(out, view, placed);
        return STATUS_DONE;
    }
    print_tree(&(struct printer){out}, view);
    if (placed)
        preview_print(out, placed);
    return explain ? view->arch->explain(out, view, (uint32_t)vcpu, error) : STATUS_DONE;
}

static int run(struct invocation *call, struct error *error)
{
    const char *sysroot = option_value(call, "sysroot", NULL);
    const char *policy = option_value(call, "pin", sysroot ? "spread" : NULL);
    struct topo_view view;
    struct preview preview;

    TRY(read_view(call, &view, error));
    if (!policy)
        return show(call, &view, NULL, error);

    int status = preview_place(&preview, &view.topology, policy, sysroot, error);
    if (status == 0)
        status = show(call, &view, &preview.job, error);
    preview_free(&preview);
    return status;
}

const struct command topo_command = {
    .name = "topo",
    .purpose = FOR_LEARNING,
    .summary = "show a topology as the guest will see it; needs no /dev/kvm",
    .details = "Examples:\n"
               "  exitlab topo --smp sockets=2,cores=12 --explain\n"
               "  exitlab topo --smp 2x2x2 --pin mirror\n"
               "  exitlab topo --smp 2x3x2 --vendor amd --cpuid-dump dump\n"
               "  HWLOC_COMPONENTS=x86,stop HWLOC_CPUID_PATH=dump lstopo\n"
               "  exitlab topo --smp 17 --arch arm64 --dtb - | dtc -I dtb\n",
    .options = {options},
    .everyday = "smp numa l3 pin explain",
    .run = run,
};
