/* exitlab topo: a topology as the guest will see it, without a VM. */
#include <inttypes.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/cli/topo/topo.h"
#include "bench/host/fingerprint.h"
#include "bench/report/output.h"
#include "bench/util/parse.h"
#include "bench/util/smp.h"
#include "vmm/text.h"

struct request {
    struct topo_view view;
    bool json, explain;
    uint32_t explained_vcpu;
};

static const struct option_spec options[] = {
    {"smp", "SHAPE", "the guest's topology, as for QEMU (default 2)"},
    {"arch", "ARCH", "x86_64 or arm64 (default: this host's)"},
    {"vendor", "VENDOR", "intel or amd: whose CPUID leaves (default: this host's)"},
    {"explain", NULL, "show how an APIC ID, CPUID leaf or MPIDR is put together"},
    {"vcpu", "N", "the vCPU to explain (default: the last)"},
    {"cpuid-dump", "DIR", "write each vCPU's CPUID table there, for hwloc"},
    {"dtb", "FILE", "write the arm64 device tree"},
    {"format", "FORMAT", "table or json"},
    {"output", "FILE", "write there, not to standard output", 'o'},
    {NULL},
};

/* An option that only one architecture has chooses that architecture. */
static int choose_arch(const struct arguments *arguments, struct topo_view *view,
                       struct error *error)
{
    static const char *const names[] = {"x86_64", "x86", "arm64", "aarch64", NULL};
    static const struct topo_arch *const arches[] = {&topo_x86, &topo_x86, &topo_arm64,
                                                     &topo_arm64};
    bool x86_only = option_given(arguments, "vendor") || option_given(arguments, "cpuid-dump");
    bool arm64_only = option_given(arguments, "dtb");
    const char *implied = x86_only ? "x86_64" : arm64_only ? "arm64" : host_identify().arch;
    int choice = parse_choice("--arch", option_value(arguments, "arch", implied), names, error);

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

static int read_view(const struct arguments *arguments, struct topo_view *view, struct error *error)
{
    static const char *const vendors[] = {[VENDOR_INTEL] = "intel", [VENDOR_AMD] = "amd", NULL};
    int vendor =
        parse_choice("--vendor", option_value(arguments, "vendor", host_vendor()), vendors, error);

    TRY(vendor);
    view->vendor = (enum x86_vendor)vendor;
    TRY(choose_arch(arguments, view, error));
    TRY(topology_parse(option_value(arguments, "smp", "2"), &view->topology, error));
    return view->arch->check(view, error);
}

static int read_request(const struct arguments *arguments, struct request *request,
                        struct error *error)
{
    static const char *const formats[] = {"table", "json", NULL};
    int format =
        parse_choice("--format", option_value(arguments, "format", "table"), formats, error);

    TRY(format);
    TRY(read_view(arguments, &request->view, error));

    const char *vcpu_text = option_value(arguments, "vcpu", NULL);
    uint64_t vcpu = topology_vcpus(&request->view.topology) - 1;
    if (vcpu_text)
        TRY(parse_quantity("--vcpu", vcpu_text, QUANTITY_COUNT, 0, vcpu, &vcpu, error));
    request->explained_vcpu = (uint32_t)vcpu;
    request->explain = vcpu_text || option_given(arguments, "explain");
    request->json = !strcmp(formats[format], "json");
    if (request->json && request->explain)
        return error_input(error, "--explain is prose; leave out --format json");
    return 0;
}

/* Only numbers and our own names, so nothing needs escaping; one vCPU a line reads well. */
static void print_json(FILE *out, const struct topo_view *view)
{
    const struct topology *topology = &view->topology;

    fprintf(out,
            "{\"arch\": \"%s\", \"sockets\": %u, \"dies\": %u, \"clusters\": %u, \"cores\": %u, "
            "\"threads\": %u,\n \"vcpus\": [",
            view->arch->name, topology->sockets, topology->dies, topology->clusters,
            topology->cores, topology->threads);
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(topology); vcpu++) {
        struct position at = topology_position(topology, vcpu);

        fprintf(out,
                "%s\n  {\"index\": %u, \"socket\": %u, \"die\": %u, \"cluster\": %u, \"core\": %u, "
                "\"thread\": %u, \"hw_id\": %" PRIu64 "}",
                vcpu ? "," : "", vcpu, at.socket, at.die, at.cluster, at.core, at.thread,
                view->arch->hw_id(topology, vcpu));
    }
    fputs("\n]}\n", out);
}

static int print(FILE *out, const struct request *request, struct error *error)
{
    const struct topo_view *view = &request->view;

    if (request->json)
        print_json(out, view);
    else
        topo_draw(out, view);
    return request->explain ? view->arch->explain(out, view, request->explained_vcpu, error) : 0;
}

static int run(const struct arguments *arguments, struct error *error)
{
    const char *path = option_value(arguments, "output", NULL);
    const char *dump = option_value(arguments, "dtb", option_value(arguments, "cpuid-dump", NULL));
    struct request request = {0};
    struct output output;

    TRY(read_request(arguments, &request, error));
    TRY(output_check(path, error));
    if (dump)
        TRY(request.view.arch->dump(dump, &request.view, error));
    /* A drawing would spoil a device tree on its way down a pipe. */
    if (dump && !path && (!strcmp(dump, "-") || !strcmp(dump, "/dev/stdout")))
        return STATUS_DONE;
    TRY(output_open(&output, path, error));
    return output_close(&output, print(output.stream, &request, error), error);
}

const struct command topo_command = {
    .name = "topo",
    .summary = "show a topology as the guest will see it; needs no /dev/kvm",
    .details = "Examples:\n"
               "  exitlab topo --smp sockets=2,cores=12 --explain\n"
               "  exitlab topo --smp 2x3x2 --vendor amd --cpuid-dump dump\n"
               "  HWLOC_COMPONENTS=x86,stop HWLOC_CPUID_PATH=dump lstopo\n"
               "  exitlab topo --smp 17 --arch arm64 --dtb - | dtc -I dtb\n",
    .options = {options},
    .run = run,
};
