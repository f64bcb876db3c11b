/* The fingerprint and the doctor's checks, on made-up copies of /sys. */
#include <math.h>

#include "bench/host/checks.h"
#include "bench/host/limits.h"
#include "tests/unit/sysroot.h"
#include "vmm/text.h"

#define PMUS "sys/bus/event_source/devices/"

static const struct host_kind bare_metal = {"x86_64", "vmx", "kvm_intel"};

static void put_server(const char *root)
{
    put(root, CPU "smt/control", "on");
    put(root, CPU "cpu4/microcode/version", "0x2b000590");
    put(root, CPU "cpu4/cpufreq/scaling_governor", "powersave");
    put(root, CPU "cpu4/cpuidle/state0/name", "C1");
    put(root, CPU "cpu4/cpuidle/state0/latency", "2");
    put(root, CPU "cpu4/cpuidle/state0/disable", "0");
    put(root, CPU "cpu4/cpuidle/state1/name", "C6");
    put(root, CPU "cpu4/cpuidle/state1/latency", "170");
    put(root, CPU "cpu4/cpuidle/state1/disable", "0");
    put(root, CPU "vulnerabilities/mds", "Mitigation: Clear CPU buffers");
    put(root, "sys/devices/system/clocksource/clocksource0/current_clocksource", "hpet");
    put(root, "sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]");
    put(root, "sys/module/kvm/parameters/halt_poll_ns", "0");
    put(root, "sys/module/kvm_intel/parameters/ept", "Y");
}

static void assert_field(const json_t *host, const char *key, const char *expected)
{
    char *found = json_dumps(json_object_get(host, key), JSON_COMPACT | JSON_ENCODE_ANY);
    require(found, "no field %s", key);
    assert_string_equal(found, expected);
    free(found);
}

TEST(fingerprint_reads_sysfs_whatever_bytes_it_holds)
{
    char root[] = TEMPLATE;
    assert_non_null(mkdtemp(root));
    put_server(root);
    put(root, "sys/module/kvm/parameters/odd\xff", "a\xc3\x1b[2J");
    put(root, PMUS "cpu_core/cpus", "0-15");
    put(root, PMUS "cpu_atom/cpus", "16-23");
    put(root, "sys/devices/system/node/node0/cpulist", "0,2,4");
    put(root, "sys/devices/system/node/node2/cpulist", "");
    put(root, "sys/devices/system/node/node10/cpulist", "1,3");
    put(root, "proc/sys/kernel/numa_balancing", "1");
    put(root, PMUS "power/cpumask", "0");
    json_t *host = host_with_cpu(host_fingerprint(root, &bare_metal), root, 4);
    remove_tree(root);

    assert_field(host, "backend", "\"vmx\"");
    assert_field(host, "settings_cpu", "4");
    assert_field(host, "node_cpus", "{\"node0\":\"0,2,4\",\"node10\":\"1,3\"}");
    assert_field(host, "numa_balancing", "\"1\"");
    assert_field(host, "microcode", "\"0x2b000590\"");
    assert_field(host, "core_types", "{\"cpu_atom\":\"16-23\",\"cpu_core\":\"0-15\"}");
    assert_field(host, "thp", "\"never\"");
    assert_field(host, "mitigations", "{\"mds\":\"Mitigation: Clear CPU buffers\"}");
    assert_field(host, "idle_states",
                 "[{\"name\":\"C1\",\"latency_us\":2,\"enabled\":true},"
                 "{\"name\":\"C6\",\"latency_us\":170,\"enabled\":true}]");
    assert_field(host, "module_parameters",
                 "{\"kvm\":{\"halt_poll_ns\":\"0\",\"odd?\":\"a??[2J\"},"
                 "\"kvm_intel\":{\"ept\":\"Y\"}}");
    json_decref(host);
}

TEST(fingerprint_keeps_only_the_command_lines_words_that_bear_on_speed)
{
    char root[] = TEMPLATE;
    assert_non_null(mkdtemp(root));
    put(root, "proc/cmdline",
        "root=UUID=secret kvm-arm.mode=protected  isolcpus=domain,2-5 ip=10.0.0.2 idle_x=1 nosmt "
        "note=\"a idle=secret\" kvm-intel.ept=0 kvmx.y=1 mitigations=off -- nohz_full=1");
    json_t *host = host_with_cpu(host_fingerprint(root, &bare_metal), root, 0);
    remove_tree(root);
    assert_field(host, "cmdline",
                 "\"kvm-arm.mode=protected isolcpus=domain,2-5 nosmt kvm-intel.ept=0 "
                 "mitigations=off\"");
    json_decref(host);
}

TEST(fingerprint_needs_no_sysfs)
{
    json_t *host = host_with_cpu(host_fingerprint("/nonexistent", &bare_metal), "/nonexistent", 0);
    assert_field(host, "arch", "\"x86_64\"");
    assert_field(host, "governor", "null");
    assert_field(host, "counter_resolution_ns", "null");
    assert_field(host, "mitigations", "{}");
    json_decref(host);
}

static size_t banners_for(const char *fingerprint, const char **banners)
{
    json_t *host = json_loads(fingerprint, 0, NULL);
    size_t count = host_banners(host, banners);
    json_decref(host);
    return count;
}

TEST(banners_say_what_distorts_the_figures)
{
    const char *banners[HOST_MAX_BANNERS];
    assert_int_equal(banners_for("{\"nested\": false, \"emulated\": false}", banners), 0);
    assert_int_equal(banners_for("[]", banners), 0);
    assert_int_equal(banners_for("{\"nested\": true, \"emulated\": true}", banners), 1);
    assert_contains(banners[0], "emulated");
    assert_int_equal(banners_for("{\"nested\": true, \"interprets_kernel_mode\": true}", banners),
                     2);
    assert_contains(banners[0], "nested");
    assert_contains(banners[1], "guest kernel code");
}

/* The checks that are not OK, each followed by a space. */
static void assert_complaints(const char *root, const char *expected)
{
    struct checkup checkup = {0};
    char complaints[256] = "";
    json_t *host = host_with_cpu(host_fingerprint(root, &bare_metal), root, 4);
    check_settings(&checkup, host);
    json_decref(host);
    for (size_t i = 0; i < checkup.count; i++) {
        assert_int_equal(checkup.list[i].level != SEVERITY_OK, checkup.list[i].remedy != NULL);
        if (checkup.list[i].level != SEVERITY_OK)
            text_append(complaints, sizeof(complaints), "%s ", checkup.list[i].check);
    }
    assert_string_equal(complaints, expected);
}

TEST(checks_complain_until_the_host_is_tuned)
{
    char root[] = TEMPLATE;
    assert_non_null(mkdtemp(root));
    put_server(root);
    assert_complaints(root, "governor idle-states smt clocksource halt-polling huge-pages ");
    put(root, CPU "cpu4/cpufreq/scaling_governor", "performance");
    put(root, CPU "cpu4/cpuidle/state1/disable", "1");
    put(root, CPU "smt/control", "off");
    put(root, "sys/devices/system/clocksource/clocksource0/current_clocksource", "tsc");
    put(root, "sys/module/kvm/parameters/halt_poll_ns", "200000");
    put(root, "sys/kernel/mm/transparent_hugepage/enabled", "always [madvise] never");
    put(root, PMUS "cpu_core/cpus", "0-15");
    assert_complaints(root, "");
    put(root, PMUS "cpu_atom/cpus", "16-23");
    assert_complaints(root, "core-types ");
    remove_tree(root);
}

TEST(cpu_quota_is_the_tightest_up_the_hierarchy)
{
    char root[] = TEMPLATE, membership[PATH_MAX];
    assert_non_null(mkdtemp(root));
    snprintf(membership, sizeof(membership), "%s/membership", root);
    assert_true(isinf(cgroup_cpu_quota(membership, root)));

    put(root, "membership", "0::/outer/inner");
    put(root, "outer/inner/cpu.max", "max 100000");
    assert_true(isinf(cgroup_cpu_quota(membership, root)));
    put(root, "outer/cpu.max", "150000 100000");
    assert_between(cgroup_cpu_quota(membership, root), 1.5, 1.5);

    put(root, "membership", "4:memory:/\nnonsense\n2:cpu,cpuacct:/outside/the/container");
    put(root, "cpu,cpuacct/cpu.cfs_period_us", "100000");
    put(root, "cpu,cpuacct/cpu.cfs_quota_us", "-1");
    assert_true(isinf(cgroup_cpu_quota(membership, root)));
    put(root, "cpu,cpuacct/cpu.cfs_quota_us", "50000");
    assert_between(cgroup_cpu_quota(membership, root), 0.5, 0.5);

    put(root, "membership", "3:cpuset:/\n2:cpuacct,cpu:/");
    put(root, "cpuset/cpu.max", "10000 100000");
    put(root, "cpuacct,cpu/cpu.max", "200000 100000");
    assert_between(cgroup_cpu_quota(membership, root), 2, 2);
    remove_tree(root);
}

TEST(a_cgroups_free_memory_is_its_limit_less_what_it_cannot_drop)
{
    char root[] = TEMPLATE, membership[PATH_MAX];
    assert_non_null(mkdtemp(root));
    snprintf(membership, sizeof(membership), "%s/membership", root);

    put(root, "membership", "0::/outer/inner");
    put(root, "outer/inner/memory.max", "max");
    assert_true(isinf(cgroup_tightest(membership, root, "memory", cgroup_free_memory)));
    put(root, "outer/memory.max", "1000");
    put(root, "outer/memory.current", "700");
    put(root, "outer/memory.stat", "anon 400\ninactive_file 200\nactive_file 100");
    assert_between(cgroup_tightest(membership, root, "memory", cgroup_free_memory), 600, 600);
    put(root, "outer/memory.high", "300");
    assert_between(cgroup_tightest(membership, root, "memory", cgroup_free_memory), 0, 0);

    put(root, "membership", "4:memory:/job");
    put(root, "memory/job/memory.limit_in_bytes", "5000");
    put(root, "memory/job/memory.usage_in_bytes", "1000");
    put(root, "memory/job/memory.stat", "total_inactive_file 30\ntotal_active_file 20");
    assert_between(cgroup_tightest(membership, root, "memory", cgroup_free_memory), 4050, 4050);
    remove_tree(root);
    assert_true(free_memory() > 0 && isfinite(free_memory()));
}
