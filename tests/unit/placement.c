/* Host CPUs and placement, against sysfs trees that the tests write. */
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "bench/host/placement.h"
#include "tests/unit/shapes.h"
#include "vmm/text.h"

#define MAX_VCPUS 512
#define NO_SYSFS "/dev/null"

/* Firmware numbers a core's threads together (arm64, most VMs) or far apart (most x86 servers). */
struct made_up_host {
    struct topology topology;
    bool threads_apart;
    char root[64];
};

static enum relation true_relation(const struct made_up_host *host, uint32_t a, uint32_t b)
{
    uint32_t threads = host->topology.threads;
    uint32_t cores = topology_vcpus(&host->topology) / threads;

    if (!host->threads_apart)
        return topology_relation(&host->topology, a, b);
    return topology_relation(&host->topology, a % cores * threads + a / cores,
                             b % cores * threads + b / cores);
}

static void write_group(const struct made_up_host *host, uint32_t cpu, const char *name,
                        enum relation within)
{
    const char *separator = "";
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/cpu%u", host->root, cpu);
    mkdir(path, S_IRWXU);
    text_append(path, sizeof(path), "/topology");
    mkdir(path, S_IRWXU);
    text_append(path, sizeof(path), "/%s", name);
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    for (uint32_t other = 0; other < topology_vcpus(&host->topology); other++) {
        if (true_relation(host, cpu, other) <= within) {
            fprintf(file, "%s%u", separator, other);
            separator = ",";
        }
    }
    fputc('\n', file);
    fclose(file);
}

static struct made_up_host make_host(const char *smp, bool threads_apart)
{
    struct made_up_host host = {shape(smp), threads_apart, P_tmpdir "/exitlab-sysfs-XXXXXX"};

    require(mkdtemp(host.root), "cannot make %s", host.root);
    for (uint32_t cpu = 0; cpu < topology_vcpus(&host.topology); cpu++) {
        write_group(&host, cpu, "thread_siblings_list", RELATION_SMT_SIBLING);
        write_group(&host, cpu, "core_siblings_list", RELATION_SAME_SOCKET);
    }
    return host;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_host(const struct made_up_host *host)
{
    assert_int_equal(nftw(host->root, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

struct outcome {
    int status;
    int cpus[MAX_VCPUS];
    struct error error;
    char text[sizeof(struct error)]; /* the CPUs, or the error's message */
};

/* `idle` has a bit for each of the first vCPUs that take no part. */
static struct outcome place(const char *root, const char *allowed_text, const char *policy,
                            struct topology topology, uint32_t idle)
{
    struct outcome out = {0};
    struct cpu_list allowed;
    struct error error;
    bool busy[MAX_VCPUS];
    struct placement_request request = {policy, &topology, busy, &allowed, root};

    for (uint32_t vcpu = 0; vcpu < MAX_VCPUS; vcpu++)
        busy[vcpu] = vcpu >= 32 || !(idle >> vcpu & 1);
    assert_ok(cpu_list_parse("allowed", allowed_text, &allowed, &error));
    out.status = placement_choose(&request, out.cpus, &out.error);
    cpu_list_free(&allowed);
    if (out.status < 0)
        text_append(out.text, sizeof(out.text), "%s", out.error.message);
    for (uint32_t vcpu = 0; out.status == 0 && vcpu < topology_vcpus(&topology); vcpu++)
        text_append(out.text, sizeof(out.text), "%s%d", vcpu ? " " : "", out.cpus[vcpu]);
    return out;
}

static void assert_placed(struct outcome outcome, const char *cpus)
{
    assert_string_equal(outcome.text, cpus);
}

static void assert_refused(struct outcome outcome, enum error_kind kind, const char *reason)
{
    assert_true(outcome.status < 0 && outcome.error.kind == kind);
    assert_contains(outcome.text, reason);
}

TEST(placement_lists_read_as_taskset_reads_them_and_wrap_around)
{
    assert_placed(place(NO_SYSFS, "0-8191", "7,2-4, 8191,7", shape("8"), 0), "7 2 3 4 8191 7 7 2");
    assert_placed(place(NO_SYSFS, "0-15", "1-14:4", shape("5"), 0), "1 5 9 13 1");
    assert_placed(place(NO_SYSFS, "0-15", "3-9:99999999999999999999", shape("2"), 0), "3 3");
    assert_placed(place(NO_SYSFS, "0-15", "None", shape("2"), 0), "-1 -1");
    assert_refused(place(NO_SYSFS, "4-7,9", "4,8", shape("1"), 0), ERROR_INPUT, "CPU 8 is");
    assert_refused(place(NO_SYSFS, "4-7,9", "0", shape("1"), 0), ERROR_INPUT, "among 4-7,9");
}

TEST(placement_bad_policies_are_refused)
{
    static const char *const cases[][2] = {
        {"", "not a CPU list"},       {"1,", "not a CPU list"},
        {"-1", "not a CPU list"},     {"3-1", "not a CPU list"},
        {"0-4:0", "not a CPU list"},  {"1 2", "not a CPU list"},
        {"8192", "limit of 8191"},    {"0-99999999999999999999", "limit of 8191"},
        {"0-8191,0", "8192 entries"}, {"miror", "did you mean 'mirror'"},
    };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require(placement_check(cases[i][0], &error) < 0, "'%s' passed", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
    assert_ok(placement_check("spread", &error));
    assert_ok(placement_check("0,2-5", &error));
}

TEST(placement_allowed_cpus_include_the_one_we_run_on)
{
    struct cpu_list allowed;
    struct error error;

    assert_ok(cpu_list_allowed(&allowed, &error));
    assert_true(cpu_list_has(&allowed, (uint32_t)sched_getcpu()));
    assert_false(cpu_list_has(&allowed, HOST_MAX_CPUS - 1));
    cpu_list_free(&allowed);
}

TEST(placement_host_relations_come_from_sysfs)
{
    struct made_up_host host = make_host("2x3x2", true);
    enum relation relation;

    for (uint32_t a = 0; a < 12; a++) {
        for (uint32_t b = 0; b < 12; b++) {
            assert_true(host_cpu_relation(host.root, a, b, &relation));
            assert_int_equal(relation, true_relation(&host, a, b));
        }
    }
    assert_false(host_cpu_relation(host.root, 0, 12, &relation));
    assert_false(host_cpu_relation(host.root, 12, 0, &relation));
    remove_host(&host);
}

TEST(placement_spread_takes_cores_then_siblings_then_shares)
{
    struct made_up_host host = make_host("1x3x4", false);

    assert_placed(place(host.root, "0-11", "spread", shape("7"), 0), "0 4 8 1 5 9 2");
    assert_placed(place(host.root, "5-8", "spread", shape("6"), 0), "5 8 6 7 5 8");
    assert_placed(place(host.root, "3-6", "spread", shape("5"), 0x0b), "5 6 3 5 4");
    assert_placed(place(host.root, "6", "spread", shape("3"), 0x2), "6 6 6");
    assert_placed(place(NO_SYSFS, "2-4", "spread", shape("3"), 0), "2 3 4");
    remove_host(&host);
}

TEST(placement_mirror_says_why_it_cannot)
{
    struct made_up_host host = make_host("2x4x2", true);

    assert_placed(place(host.root, "1-15", "mirror", shape("2x2x2"), 0), "1 9 2 10 4 12 5 13");
    assert_placed(place(host.root, "2-7", "mirror", shape("3"), 0), "4 5 6");
    assert_refused(place(host.root, "0-7", "mirror", shape("1x1x2"), 0), ERROR_UNSUPPORTED,
                   "SMT siblings");
    assert_refused(place(host.root, "0-15", "mirror", shape("5"), 0), ERROR_UNSUPPORTED,
                   "more than 4");
    assert_refused(place(host.root, "0-15", "mirror", shape("3x1x1"), 0), ERROR_UNSUPPORTED,
                   "can hold only 2");
    assert_refused(place(NO_SYSFS, "0-15", "mirror", shape("2"), 0), ERROR_UNSUPPORTED,
                   "does not describe");
    remove_host(&host);
}

/* The cpuset lacks the first `skipped` cores, so the first socket is the short one. */
static void check_on_large_host(const struct made_up_host *host, uint32_t skipped,
                                struct topology guest)
{
    uint32_t vcpus = topology_vcpus(&guest);
    bool fits = guest.threads <= 2 && (guest.sockets < 3 || guest.cores <= 48 - skipped);
    char allowed[32];

    snprintf(allowed, sizeof(allowed), "%u-143,%u-287", skipped, 144 + skipped);
    struct outcome mirror = place(host->root, allowed, "mirror", guest, 0);
    struct outcome spread = place(host->root, allowed, "spread", guest, 0);
    assert_int_equal(mirror.status == 0, fits);
    assert_int_equal(spread.status, 0);
    for (uint32_t a = 0; a < vcpus; a++) {
        assert_true((uint32_t)spread.cpus[a] % 144 >= skipped);
        assert_true(!fits || (uint32_t)mirror.cpus[a] % 144 >= skipped);
        for (uint32_t b = 0; b < a; b++) {
            if (fits)
                assert_int_equal(
                    true_relation(host, (uint32_t)mirror.cpus[a], (uint32_t)mirror.cpus[b]),
                    topology_relation(&guest, a, b));
            if (a < 144 - skipped)
                assert_true(true_relation(host, (uint32_t)spread.cpus[a],
                                          (uint32_t)spread.cpus[b]) > RELATION_SMT_SIBLING);
        }
    }
}

TEST(placement_keeps_its_promises_on_a_large_host_with_any_cpuset)
{
    struct made_up_host host = make_host("3x48x2", true);
    uint64_t seed = 6;

    for (int round = 0; round < 60; round++) {
        struct topology guest = random_shape(&seed);

        guest.dies = guest.clusters = 1;
        guest.cores *= 3;
        check_on_large_host(&host, (uint32_t)test_random(&seed, 48), guest);
    }
    remove_host(&host);
}

static int next_core(const char *root, const char *allowed_text, int cpu)
{
    struct cpu_list allowed;
    struct error error;

    assert_ok(cpu_list_parse("allowed", allowed_text, &allowed, &error));
    int next = placement_next_core(root, &allowed, cpu);
    cpu_list_free(&allowed);
    return next;
}

TEST(placement_a_worker_shares_a_core_only_if_it_must)
{
    struct made_up_host host = make_host("1x2x2", false);

    assert_int_equal(next_core(host.root, "0-3", 0), 2);
    assert_int_equal(next_core(host.root, "0-3", 2), 0);
    assert_int_equal(next_core(host.root, "2-3", 2), 3);
    assert_int_equal(next_core(host.root, "2", 2), 2);
    assert_int_equal(next_core(host.root, "0-3", NOT_PINNED), NOT_PINNED);
    assert_int_equal(next_core(NO_SYSFS, "0-3", 0), 1);
    remove_host(&host);
}
