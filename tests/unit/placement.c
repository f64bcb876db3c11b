/* The model of the host, and placement on it, against sysfs trees that the tests write. */
#include "bench/host/placement.h"

#include "bench/measure/configure.h"
#include "bench/measure/pinning.h"
#include "tests/unit/hosts.h"
#include "tests/unit/shapes.h"

static struct made_up_host host;

static struct host_topology *open_model(const char *allowed)
{
    struct host_topology *model = NULL;
    struct error error;

    assert_ok(host_topology_open(host.root, &model, &error));
    if (allowed)
        assert_ok(cpu_list_parse("allowed", allowed, &model->allowed, &error));
    return model;
}

static uint32_t helpers_asked(const struct job *job)
{
    const char *count = settings_parameter(&job->settings, "helpers");

    return count ? (uint32_t)strtoul(count, NULL, 10) : 0;
}

struct outcome {
    int status, cpus[2 * MAX_MADE_UP_CPUS];
    struct error error;
    /* The CPUs of the vCPUs and helpers, then the warnings; or the error's message. */
    char text[4 * KIB];
    unsigned cpus_read;
};

static void describe(const struct job *job, struct outcome *out)
{
    uint32_t threads = job->vms * (topology_vcpus(&job->vm.topology) + job->helpers);

    assert_true(threads <= COUNT_OF(out->cpus));
    for (uint32_t i = 0; i < threads; i++) {
        out->cpus[i] = job->host_cpus[i];
        text_append(out->text, sizeof(out->text), "%s%d", i ? " " : "", out->cpus[i]);
    }
    for (size_t i = 0; i < job->warnings.count; i++)
        text_append(out->text, sizeof(out->text), "; %s: %s", job->warnings.list[i].code,
                    job->warnings.list[i].text);
}

/* `allowed` is NULL for every CPU. `idle` has a bit for each of the first vCPUs that take no part.
 */
static struct outcome place(const char *allowed, const char *assignments, uint32_t idle)
{
    static const struct probe probe = {.helpers = helpers_asked};
    static const struct guest_kind guest;
    struct host on = {.topology = open_model(allowed)};
    struct job job = {&on, &probe, .guest = &guest, .settings = settings_default()};
    struct outcome out = {0};
    struct error error;

    on.allowed = on.topology->allowed;
    assert_ok(settings_add_defaults(&job.settings, assignments, &error));
    job.vm.topology = job.settings.topology;
    job.roles = calloc(TOPOLOGY_MAX_VCPUS, sizeof(*job.roles));
    require(job.roles, "out of memory");
    for (uint32_t vcpu = 0; vcpu < topology_vcpus(&job.vm.topology); vcpu++)
        if (vcpu >= 32 || !(idle >> vcpu & 1))
            job.roles[job.busy++].vcpu = vcpu;
    out.status = pinning_choose(&job, &out.error);
    if (out.status < 0)
        text_append(out.text, sizeof(out.text), "%s", out.error.message);
    else
        describe(&job, &out);
    for (int cpu = 0; cpu < host.count; cpu++)
        out.cpus_read += on.topology->cpus[cpu].read;
    job_free(&job);
    host_topology_close(on.topology);
    return out;
}

/* With "; " and the start of a warning, there must be that warning; without, there must be none. */
static void assert_placed(const char *allowed, const char *assignments, const char *expected)
{
    struct outcome out = place(allowed, assignments, 0);

    if (strchr(expected, ';'))
        out.text[strlen(expected)] = '\0';
    assert_string_equal(out.text, expected);
}

static void assert_refused(const char *allowed, const char *assignments, enum error_kind kind,
                           const char *reason)
{
    struct outcome out = place(allowed, assignments, 0);

    assert_true(out.status < 0 && out.error.kind == kind);
    assert_contains(out.text, reason);
}

static void assert_shares(int a, int b, const char *shares, const char *relation)
{
    struct host_topology *model = open_model(NULL);

    assert_string_equal(host_shares(model, a, b), shares);
    assert_string_equal(host_shares(model, b, a), shares);
    assert_string_equal(host_relation(model, a, b), relation);
    host_topology_close(model);
}

static void assert_cover(uint32_t fewest, uint32_t most, const char *expected)
{
    struct host_topology *model = open_model(NULL);
    uint16_t cpus[HOST_MAX_CPUS];
    struct cpu_list chosen = {0, cpus};
    struct error error;
    char text[128] = "";

    assert_ok(placement_cover(model, fewest, most, &chosen, &error));
    cpu_list_append(text, sizeof(text), &chosen);
    assert_string_equal(text, expected);
    host_topology_close(model);
}

TEST(placement_on_a_xeon_whose_numbers_alternate_between_sockets)
{
    make_host(&host, 80, xeon_6230);
    assert_placed(NULL, "smp=2", "1 5");
    assert_placed(NULL, "smp=2 pin=mirror", "1 5");
    assert_placed(NULL, "smp=2x2x2 pin=mirror", "1 41 5 45 2 42 6 46");
    assert_placed(NULL, "smp=12", "1 5 9 13 17 21 25 29 33 37 3 7");
    assert_placed(NULL, "smp=2 vms=2", "1 5 9 13");
    assert_placed(NULL, "smp=1 helpers=2", "1 5 9");
    assert_placed("0-3", "smp=2", "1 3");
    assert_shares(0, 40, "core", "smt-sibling");
    assert_shares(0, 2, "llc", "same-socket");
    assert_shares(0, 1, "none", "other-socket");
    assert_cover(4, 100, "1-3,5,41");
    remove_tree(host.root);
}

TEST(placement_on_an_epyc_with_three_cores_to_a_cache)
{
    make_host(&host, 96, epyc_7451);
    assert_placed(NULL, "smp=2", "1 2");
    assert_placed(NULL, "smp=3", "3 4 5");
    assert_placed(NULL, "smp=6", "6 7 8 9 10 11");
    assert_placed(NULL, "smp=2 vms=3", "1 2 3 4 6 7");
    assert_placed(NULL, "smp=1 vms=2 helpers=1", "1 3 2 4");
    assert_placed("0-1,30", "smp=2", "0 1");
    assert_shares(0, 0, "cpu", "same-cpu");
    assert_shares(0, 1, "llc", "same-socket");
    assert_shares(0, 3, "node", "same-socket");
    assert_shares(0, 6, "socket", "same-socket");
    assert_shares(0, 24, "none", "other-socket");
    assert_cover(4, 100, "1-3,6,24,49");
    assert_cover(2, 2, "1-2");
    assert_cover(8, 8, "0-4,6,24,49");
    remove_tree(host.root);
}

TEST(placement_on_p_cores_and_e_cores)
{
    make_host(&host, 20, core_i7_1370p);
    assert_placed(NULL, "smp=2", "2 4");
    assert_placed(NULL, "smp=6", "0 2 4 6 8 10");
    assert_placed(NULL, "smp=8", "0 2 4 6 8 10 12 13; mixed-cores");
    assert_placed(NULL, "smp=2 pin=2,12", "2 12; mixed-cores");
    assert_placed(NULL, "smp=1x2x2 pin=mirror", "2 3 4 5");
    assert_placed("2,12-19", "smp=2", "12 13");
    assert_cover(4, 100, "2-4,12-13");
    remove_tree(host.root);
}

TEST(placement_knows_e_cores_by_their_pmu_too)
{
    make_host(&host, 4, epyc_7451);
    put(host.root, "sys/devices/cpu_atom/cpus", "1-2");
    assert_placed(NULL, "smp=2", "0 3");
    remove_tree(host.root);
}

TEST(placement_with_cpu_0_offline)
{
    make_host(&host, 21, xeon_cpu0_offline);
    assert_placed(NULL, "smp=2", "4 6");
    assert_placed(NULL, "smp=2x2x1 pin=mirror", "4 6 5 7");
    assert_shares(4, 5, "none", "other-socket");
    assert_refused(NULL, "smp=1 pin=4,0", ERROR_INPUT, "CPU 0 is offline");
    assert_refused(NULL, "smp=1 pin=3", ERROR_INPUT, "among 4-20");
    remove_tree(host.root);
}

TEST(placement_on_arm_hosts_with_fast_and_slow_cores)
{
    make_host(&host, 20, arm_gb10);
    assert_placed(NULL, "smp=2", "5 6");
    assert_placed(NULL, "smp=10", "5 6 7 8 9 15 16 17 18 19");
    assert_placed(NULL, "smp=11", "5 6 7 8 9 15 16 17 18 19 1; mixed-cores");
    remove_tree(host.root);

    make_host(&host, 8, arm_big_little);
    assert_placed(NULL, "smp=1", "7");
    assert_placed(NULL, "smp=2", "3 4");
    assert_placed(NULL, "smp=2 pin=mirror", "3 4");
    assert_placed(NULL, "smp=1 helpers=1", "3 4");
    assert_placed(NULL, "smp=5", "3 4 5 6 7; mixed-cores");
    assert_shares(0, 7, "llc", "same-socket");
    assert_refused(NULL, "smp=2x1x1 pin=mirror", ERROR_UNSUPPORTED, "can hold only 1");
    remove_tree(host.root);
}

/* 16 CPUs, of which n and n + 8 are siblings. */
static struct made_up_cpu two_small_sockets(int cpu)
{
    return (struct made_up_cpu){{cpu % 8, cpu % 8 / 4, 0, cpu % 8 / 4}};
}

TEST(placement_spread_takes_cores_then_siblings_then_shares)
{
    make_host(&host, 16, two_small_sockets);
    assert_placed("0-3,8-11", "smp=6", "0 1 2 3 9 10");
    assert_placed("0-1", "smp=1", "1");
    assert_placed("0-1", "smp=2", "0 1");
    assert_placed("0-1", "smp=3", "0 1 0; shared-cpu");
    assert_placed("0-1", "smp=2 vms=2", "0 1 0 1");
    assert_contains(place("4-7", "smp=5", 0x0b).text, "6 7 4 6 5; more-vcpus-than-cpus");
    assert_contains(place("6", "smp=3", 0x2).text, "6 6 6; shared-cpu");
    put(host.root, CPU "isolated", "1-7");
    assert_placed(NULL, "smp=2", "9 10");
    remove_tree(host.root);
}

TEST(placement_a_helper_shares_a_core_or_a_cpu_only_if_it_must)
{
    make_host(&host, 16, two_small_sockets);
    assert_placed(NULL, "smp=1 pin=5 helpers=1", "5 4");
    assert_placed("2,10", "smp=1 helpers=1", "2 10");
    assert_placed("0-1", "smp=1 helpers=1", "0 1");
    assert_placed("2-3", "smp=1 helpers=2", "2 3 3; shared-cpu: 3 threads share 2");
    assert_placed("2-3", "smp=1 vms=2 helpers=1", "2 3 3 2; shared-cpu: 4 threads share 2");
    assert_placed("2", "smp=1 helpers=1", "2 2; shared-cpu");
    assert_placed(NULL, "smp=1 pin=none helpers=1", "-1 -1");
    remove_tree(host.root);
}

TEST(placement_mirror_says_why_it_cannot)
{
    make_host(&host, 16, two_small_sockets);
    assert_placed("2-7", "smp=3 pin=mirror", "4 5 6");
    assert_refused("0-7", "smp=1x1x2 pin=mirror", ERROR_UNSUPPORTED, "SMT siblings");
    assert_refused(NULL, "smp=5 pin=mirror", ERROR_UNSUPPORTED, "more than 4");
    assert_refused(NULL, "smp=3x1x1 pin=mirror", ERROR_UNSUPPORTED, "can hold only 2");
    assert_refused("0-16", "smp=2 pin=mirror", ERROR_UNSUPPORTED, "does not describe CPU 16");
    assert_placed("20-22", "smp=3", "20 21 22");
    remove_tree(host.root);
}

TEST(placement_warns_of_guest_siblings_on_different_host_cores)
{
    make_host(&host, 16, two_small_sockets);
    assert_placed(NULL, "smp=1x2x2 pin=3,4,11,12",
                  "3 4 11 12; split-siblings: --pin: guest SMT siblings are on different host "
                  "cores; --pin 3,11,4,12 would match");
    assert_contains(place(NULL, "smp=1x1x2 pin=3,4", 0).text, "--pin 3,11 would");
    assert_placed(NULL, "smp=1x2x2 pin=3,11,4,12", "3 11 4 12");
    assert_placed(NULL, "smp=1x1x4 pin=0-3", "0 1 2 3");
    remove_tree(host.root);
}

TEST(placement_lists_read_as_taskset_and_libvirt_read_them)
{
    make_host(&host, 1, two_small_sockets);
    put(host.root, CPU "online", "0-8191");
    assert_contains(place(NULL, "smp=8 pin=7,2-4,8191,7", 0).text, "7 2 3 4 8191 7 7 2;");
    assert_placed(NULL, "smp=4 pin=1-14:4", "1 5 9 13");
    assert_placed(NULL, "smp=1 pin=3-9:99999999999999999999", "3");
    assert_placed(NULL, "smp=2 pin=25-27,^26", "25 27");
    assert_placed(NULL, "smp=2 pin=^2-4,1-5", "1 5");
    assert_placed(NULL, "smp=2 pin=None", "-1 -1");
    /* As with isolcpus: these CPUs are outside the affinity mask. */
    assert_placed("0", "smp=3 pin=4-6", "4 5 6");
    assert_placed("0", "smp=1 vms=2 pin=4,4,6", "4 6");
    remove_tree(host.root);
}

TEST(placement_bad_policies_are_refused)
{
    static const char *const cases[][2] = {
        {"", "not a CPU list"},       {"1,", "not a CPU list"},
        {"-1", "not a CPU list"},     {"3-1", "not a CPU list"},
        {"0-4:0", "not a CPU list"},  {"1 2", "not a CPU list"},
        {"8192", "limit of 8191"},    {"0-99999999999999999999", "limit of 8191"},
        {"0-8191,0", "8192 entries"}, {"miror", "did you mean 'mirror'"},
        {"^3", "no CPU is left"},     {"1,^^2", "not a CPU list"},
    };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require(placement_check(cases[i][0], &error) < 0, "'%s' passed", cases[i][0]);
        assert_contains(error.message, cases[i][1]);
    }
    assert_ok(placement_check("spread", &error));
    assert_ok(placement_check("0, 2-5, ^3", &error));
}

static struct made_up_cpu large_epyc(int cpu)
{
    return (struct made_up_cpu){{cpu % 128, cpu % 128 / 8, cpu % 128 / 64, cpu % 128 / 64}};
}

/* Ampere's servers list only each core's own L2. */
static struct made_up_cpu no_shared_cache(int cpu)
{
    return (struct made_up_cpu){{cpu, HOST_UNKNOWN}};
}

TEST(placement_reads_little_of_a_large_host)
{
    make_host(&host, 256, large_epyc);
    assert_placed(NULL, "smp=2", "1 2");
    assert_between(place(NULL, "smp=2", 0).cpus_read, 1, 4);
    remove_tree(host.root);

    make_host(&host, 96, no_shared_cache);
    assert_placed(NULL, "smp=2", "1 2");
    assert_between(place(NULL, "smp=2", 0).cpus_read, 1, 20);
    remove_tree(host.root);
}

/* Five CPUs make 20 pairs, where all 256 would make 65,280. */
TEST(placement_covers_a_large_host_with_few_cpus)
{
    make_host(&host, 256, large_epyc);
    assert_cover(4, 100, "1-2,8,64,129");
    remove_tree(host.root);
}

/* Caches and nodes nest either way, firmware numbers CPUs in one of three ways, and some are off.
 */
static void make_random_host(uint64_t *seed)
{
    int sockets = 1 + (int)test_random(seed, 3), threads = 1 + (int)test_random(seed, 2);
    int part = 1 + (int)test_random(seed, 3), per_socket = part << test_random(seed, 3);
    int per_llc = test_random(seed, 2) ? part : per_socket;
    int per_node = test_random(seed, 2) ? part : per_socket;
    int slow = test_random(seed, 3) ? 0 : (int)test_random(seed, (uint64_t)per_socket);
    int cores = sockets * per_socket, numbering = (int)test_random(seed, 3);

    host.count = cores * threads;
    for (int cpu = 0; cpu < host.count; cpu++) {
        int turn = cpu % cores;
        int core = numbering == 0   ? cpu / threads
                   : numbering == 1 ? turn
                                    : turn % sockets * per_socket + turn / sockets;

        host.cpus[cpu] =
            (struct made_up_cpu){{core, core / per_llc, 2 * (core / per_node), core / per_socket},
                                 .max_khz = (core % per_socket < slow ? 3000000 : 4000000) +
                                            (int)test_random(seed, 99000),
                                 .offline = cpu + 1 < host.count && !test_random(seed, 12)};
    }
    write_host(&host);
}

static bool share(int a, int b, enum host_level level)
{
    return host.cpus[a].group[level] == host.cpus[b].group[level];
}

static bool is_slow(int cpu)
{
    return host.cpus[cpu].max_khz < 4000000;
}

/* What the default pair must avoid, the worst first. */
static int flaws_of(int a, int b)
{
    bool cpu0 = !host.cpus[0].offline && (share(0, a, HOST_CORE) || share(0, b, HOST_CORE));
    int distance = !share(a, b, HOST_SOCKET) ? 3
                   : !share(a, b, HOST_LLC)  ? 2
                                             : !share(a, b, HOST_NODE);

    if (!share(a, b, HOST_LLC) && !share(a, b, HOST_NODE))
        distance += 2;
    if (share(a, b, HOST_CORE) || is_slow(a) != is_slow(b))
        return share(a, b, HOST_CORE) ? 1000 : 100;
    return 50 * is_slow(a) + 2 * distance + cpu0;
}

static uint64_t relations_among(const struct cpu_list *list)
{
    uint64_t relations = 0;

    for (const uint16_t *a = list->cpus; a < list->cpus + list->count; a++) {
        for (const uint16_t *b = list->cpus; b < a; b++) {
            int relation = is_slow(*a) + is_slow(*b);

            for (enum host_level level = 0; level < HOST_LEVELS; level++)
                relation = 2 * relation + share(*a, *b, level);
            relations |= 1ULL << relation;
        }
    }
    return relations;
}

static void check_pair_and_cover(const char *text, struct host_topology *model)
{
    const struct cpu_list *allowed = &model->allowed;
    struct outcome pair = place(text, "smp=2", 0);
    uint16_t cpus[HOST_MAX_CPUS];
    struct cpu_list chosen = {0, cpus};
    struct error error;

    for (uint32_t a = 0; a < allowed->count; a++)
        for (uint32_t b = 0; b < a; b++)
            require(flaws_of(pair.cpus[0], pair.cpus[1]) <=
                        flaws_of(allowed->cpus[a], allowed->cpus[b]),
                    "%s of %s in %s is worse than %d %d", pair.text, text, host.root,
                    allowed->cpus[a], allowed->cpus[b]);
    assert_ok(placement_cover(model, 1, MAX_MADE_UP_CPUS, &chosen, &error));
    assert_int_equal(relations_among(&chosen), relations_among(allowed));
}

/* The allowed cores that have `threads` allowed CPUs, in one socket or with -1 in any. */
static uint32_t cores_with(const struct cpu_list *allowed, uint32_t threads, int socket)
{
    uint32_t seen[MAX_MADE_UP_CPUS] = {0}, cores = 0;

    for (uint32_t i = 0; i < allowed->count; i++) {
        const int *group = host.cpus[allowed->cpus[i]].group;

        cores +=
            ++seen[group[HOST_CORE]] == threads && (socket < 0 || group[HOST_SOCKET] == socket);
    }
    return cores;
}

static void check_guest(const char *text, const struct cpu_list *allowed, struct topology guest)
{
    struct phrase smp = phrase_of("smp=%ux%ux%u", guest.sockets, guest.cores, guest.threads);
    struct outcome spread = place(text, smp.text, 0);
    struct outcome mirror = place(text, phrase_of("%s pin=mirror", smp.text).text, 0);
    uint32_t sockets = 0, cores = cores_with(allowed, 1, -1);
    bool mixed = false;

    for (int socket = 0; socket < 3; socket++)
        sockets += cores_with(allowed, guest.threads, socket) >= guest.cores;
    assert_int_equal(mirror.status == 0, sockets >= guest.sockets);
    for (uint32_t a = 0; a < topology_vcpus(&guest); a++) {
        assert_true(cpu_list_has(allowed, (uint32_t)spread.cpus[a]));
        assert_true(mirror.status < 0 || cpu_list_has(allowed, (uint32_t)mirror.cpus[a]));
        mixed |= is_slow(spread.cpus[a]) != is_slow(spread.cpus[0]);
        for (uint32_t b = 0; b < a; b++) {
            enum relation relation = topology_relation(&guest, a, b);

            assert_true(a >= cores || !share(spread.cpus[a], spread.cpus[b], HOST_CORE));
            assert_true(a >= allowed->count || spread.cpus[a] != spread.cpus[b]);
            if (mirror.status < 0)
                continue;
            assert_int_not_equal(mirror.cpus[a], mirror.cpus[b]);
            assert_int_equal(share(mirror.cpus[a], mirror.cpus[b], HOST_CORE),
                             relation == RELATION_SMT_SIBLING);
            assert_int_equal(share(mirror.cpus[a], mirror.cpus[b], HOST_SOCKET),
                             relation != RELATION_OTHER_SOCKET);
        }
    }
    assert_int_equal(strstr(spread.text, "mixed-cores") != NULL, mixed);
}

TEST(placement_keeps_its_promises_on_random_hosts_with_any_cpuset)
{
    uint64_t seed = 6;

    for (int round = 0; round < 30; round++) {
        make_random_host(&seed);
        for (uint64_t sparseness = 1; sparseness <= 4; sparseness++) {
            struct topology guest = topology_flat(1 + (uint32_t)test_random(&seed, 4));
            char text[4 * MAX_MADE_UP_CPUS] = "";

            for (int cpu = 0; cpu + 1 < host.count; cpu++)
                if (!host.cpus[cpu].offline && !test_random(&seed, sparseness))
                    text_append(text, sizeof(text), "%d,", cpu);
            text_append(text, sizeof(text), "%d", host.count - 1);
            guest.sockets += (uint32_t)test_random(&seed, 2);
            guest.threads += (uint32_t)test_random(&seed, 2);

            struct host_topology *model = open_model(text);
            check_pair_and_cover(text, model);
            check_guest(text, &model->allowed, guest);
            host_topology_close(model);
        }
        remove_tree(host.root);
    }
}
