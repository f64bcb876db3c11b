/* The probes whose work is mostly the host's: eventfds, flushes, dirty logging and new VMs. */
#include <stdio.h>

#include "tests/support/measure.h"

static bool on_x86(void)
{
    return !strcmp(test_host()->kind.arch, "x86_64");
}

TEST(paths_every_kind_of_doorbell_signals_its_eventfd)
{
    static const char *const kinds[] = {"match=wildcard senders=2", "match=data", "bus=port",
                                        "bus=port match=data"};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!on_x86() && strstr(kinds[i], "port")) {
            assert_contains(text_at(measure("exit.eventfd", kinds[i]), "reason"), "only x86");
            continue;
        }
        assert_true(
            per_operation(measure_ok("exit.eventfd", kinds[i]), "guest/host_eventfd_signals") == 1);
    }
}

TEST(paths_the_steps_of_a_new_vm_add_up)
{
    static const char *const steps[] = {"series/create_vm", "series/memory", "series/platform",
                                        "series/vcpus", "series/first_run"};
    const json_t *result = measure_ok("vm.create", "smp=3 samples=2");
    double sum = 0, total = number_at(result, "mean");

    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const json_t *step = member_at(result, steps[i]);

        assert_true(number_at(step, "samples") == 2 && number_at(step, "min") > 0);
        sum += number_at(step, "mean");
    }
    assert_between(sum, 0.99 * total, 1.01 * total);
    assert_true(number_at(result, "series/teardown/min") > 0);
    assert_true(number_at(result, "guest/host_vms_booted") == 2);
}

/* The probe itself fails unless unmapping, and only that, loses the pages' contents. */
TEST(paths_unmapping_and_protecting_make_each_page_fault_but_ageing_does_not)
{
    only_in_lab();

    static const char *const actions[] = {"samples=4 action=unmap", "samples=4 action=protect",
                                          "samples=4 action=age"};
    const char *faults = on_x86() ? "counters/pf_taken" : "metrics/exits_per_op";

    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        const json_t *result = measure_ok("tlb.host-flush", actions[i]);
        double each = on_x86() ? per_operation(result, faults) : number_at(result, faults);

        assert_true(per_operation(result, "guest/translations_checked") == 16);
        assert_true(number_at(result, "series/refill/samples") == 4);
        if (!strstr(actions[i], "age"))
            assert_between(each, 16, INFINITY);
        else
            assert_true(number_at(result, "counters/remote_tlb_flush") == 0);
    }
}

TEST(paths_the_dirty_log_holds_just_the_written_pages)
{
    only_in_lab();
    assert_true(
        number_at(measure_ok("exit.dirty", "samples=3 pages=1"), "guest/host_dirty_pages") == 3);

    const json_t *result = measure_ok("exit.dirty", "samples=3 pages=70");
    assert_true(number_at(result, "guest/host_dirty_pages") == 210);
    assert_true(number_at(result, "series/fetch/min") > 0 &&
                number_at(result, "series/clear/min") > 0);
}

TEST(paths_an_interpreter_is_spared_the_untried_operations)
{
    static const char *const probes[] = {"exit.dirty",       "tlb.host-flush", "ipi.multicast",
                                         "ipi.nmi",          "exit.eoi-pv",    "exit.fastpath",
                                         "ipi.timer-oneshot"};
    const size_t on_both = 3;
    struct host host = *test_host();
    struct settings settings = test_settings("");

    host.kind.interprets_kernel_mode = true;
    for (size_t i = 0; i < (on_x86() ? COUNT_OF(probes) : on_both); i++) {
        struct choice choice = {catalogue_find(probes[i])};
        struct error error;
        struct job job;

        assert_true(job_configure(&job, &host, &choice, &settings, &error) < 0);
        job_free(&job);
        assert_contains(error.message, "interpret kernel mode");
    }
}

static void reserve_huge_pages(const char *count)
{
    FILE *file = fopen("/proc/sys/vm/nr_hugepages", "w");

    require(file && fputs(count, file) >= 0 && !fclose(file), "cannot reserve huge pages");
}

/* A mapping that fails with the pool empty, and works with it filled, comes from the pool. */
TEST(paths_hugetlbfs_backs_a_guest_only_where_pages_are_reserved)
{
    only_in_lab();

    static const char *const probes[] = {"tlb.host-flush", "mem.chase"};
    static const char *const settings[] = {"samples=2 host-page=hugetlb",
                                           "samples=2 host-page=hugetlb chain=64K"};

    for (size_t i = 0; i < COUNT_OF(probes); i++) {
        assert_contains(text_at(measure(probes[i], settings[i]), "reason"), "nr_hugepages");
        reserve_huge_pages("1");

        const json_t *result = measure(probes[i], settings[i]);
        reserve_huge_pages("0");
        require(!strcmp(text_at(result, "status"), "ok"), "%s", text_at(result, "reason"));
        assert_true(number_at(result, "metrics/huge_page_fraction") == 1);
    }
}
