/* Placement and memory on a host with two nodes, such as the lab svm-numa. */
#include "bench/host/numa.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "bench/measure/pinning.h"
#include "tests/support/measure.h"

static int node_of(int cpu)
{
    return host_group(test_host()->topology, cpu, HOST_NODE);
}

/* Two allowed CPUs on different nodes. */
static void find_far_cpus(int *near, int *far)
{
    const struct cpu_list *allowed = &test_host()->allowed;

    *near = *far = allowed->cpus[0];
    for (uint32_t i = 0; i < allowed->count; i++)
        if (node_of(allowed->cpus[i]) != node_of(*near))
            *far = allowed->cpus[i];
    if (*near == *far)
        skip();
}

static int node_of_page(const void *address)
{
    int node = HOST_UNKNOWN;

    assert_int_equal(
        syscall(SYS_get_mempolicy, &node, NULL, 0L, address, (long)(MPOL_F_NODE | MPOL_F_ADDR)), 0);
    return node;
}

static int policy_of_page(const void *address)
{
    int policy = -1;

    assert_int_equal(syscall(SYS_get_mempolicy, &policy, NULL, 0L, address, (long)MPOL_F_ADDR), 0);
    return policy;
}

struct caller {
    pid_t thread;
    int cpu;
    unsigned looks, moves;
};

static void look_at_caller(void *context, const struct kvm_call *call)
{
    struct caller *caller = context;
    cpu_set_t now;

    (void)call;
    caller->looks++;
    caller->moves += sched_getaffinity(caller->thread, sizeof(now), &now) || CPU_COUNT(&now) != 1 ||
                     !CPU_ISSET((size_t)caller->cpu, &now);
}

/* Opens a VM from a thread that is confined to `cpu`, and checks that it is so at every ioctl. */
static struct run *open_from(int cpu, const char *probe, const char *assignments)
{
    struct caller caller = {gettid(), cpu};
    cpu_set_t own;

    assert_int_equal(sched_getaffinity(0, sizeof(own), &own), 0);
    numa_move_to(cpu);
    test_host()->kvm.observer = (struct kvm_observer){look_at_caller, &caller};
    struct run *run = test_run(probe, assignments);
    test_host()->kvm.observer = (struct kvm_observer){0};
    assert_int_equal(sched_setaffinity(0, sizeof(own), &own), 0);
    assert_true(caller.looks > 0 && caller.moves == 0);
    return run;
}

TEST(numa_a_vm_is_made_on_its_node_wherever_we_run)
{
    struct cpu_set own = {0}, other = {0};
    struct error error;
    int near, far;

    find_far_cpus(&near, &far);
    cpu_set_add(&own, node_of(far));
    cpu_set_add(&other, node_of(near));

    struct run *run =
        open_from(near, "mem.chase", phrase_of("pin=%d chain=4M samples=2", far).text);
    assert_ok(run_sample(run, &error));
    assert_int_equal(node_of_page(run->vm->vcpus[0].run), node_of(far));
    assert_int_equal(policy_of_page(run->vm->arena.host), MPOL_PREFERRED);
    assert_true(numa_share_on(run->vm, &own) == 1 && numa_share_on(run->vm, &other) == 0);
    test_run_close(run);
}

TEST(numa_each_vcpu_is_made_on_its_own_node)
{
    struct error error;
    int cpus[2];

    find_far_cpus(&cpus[0], &cpus[1]);

    struct run *run =
        open_from(cpus[0], "ipi.halted", phrase_of("pin=%d,%d samples=2", cpus[0], cpus[1]).text);
    assert_ok(run_sample(run, &error));
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        assert_int_equal(node_of_page(run->vm->vcpus[i].run), node_of(cpus[i]));
        assert_int_equal(node_of_page(run->vm->vcpus[i].shared), node_of(cpus[i]));
    }
    test_run_close(run);
}

TEST(numa_results_record_the_nodes_and_what_a_pair_shares)
{
    int near, far;

    find_far_cpus(&near, &far);

    const json_t *pair = measure_ok("ipi.halted", "samples=2");
    assert_true(number_at(pair, "config/host_nodes/0") == number_at(pair, "config/host_nodes/1"));
    assert_string_equal(text_at(pair, "config/host_relation"), "same-socket");

    pair = measure_ok("ipi.halted", phrase_of("pin=%d,%d samples=2", near, far).text);
    assert_int_equal(number_at(pair, "config/host_nodes/1"), node_of(far));
    assert_string_not_equal(text_at(pair, "config/host_shares"), "node");

    const json_t *group =
        measure_ok("exit.mmio", phrase_of("vms=2 pin=%d,%d samples=2", near, far).text);
    assert_true(number_at(group, "metrics/local_memory_share") == 1);
}

TEST(numa_mirror_gives_the_guests_relations)
{
    static const char *const cases[][3] = {{"1x1x2", "smt-sibling", "core"},
                                           {"1x2x1", "same-socket", "llc"},
                                           {"2x1x1", "other-socket", "none"}};
    int near, far;

    find_far_cpus(&near, &far);
    only_in_lab(); /* elsewhere the host's shape is unknown */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const json_t *result =
            measure_ok("ipi.halted", phrase_of("smp=%s pin=mirror samples=2", cases[i][0]).text);

        assert_string_equal(text_at(result, "config/host_relation"), cases[i][1]);
        assert_string_equal(text_at(result, "config/host_shares"), cases[i][2]);
    }
}

/* No other lab has the two sockets that the checks of skew need. */
TEST(numa_the_selftest_makes_each_check_of_the_hardware)
{
    static const char script[] =
        "exitlab doctor --selftest >selftest && [ $(grep -cE "
        "'^ok +(one-page-flush|exitless-flush|ipi-path|skew-outward|skew-back) +p50' selftest) = 5 "
        "] "
        "|| { cat selftest; exit 1; }";
    int near, far;

    find_far_cpus(&near, &far);
    only_in_lab();
    assert_int_equal(system(script), 0);
}
