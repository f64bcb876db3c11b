/* IPIs to many vCPUs. The probe fails unless each target takes exactly one for each operation. */
#include "bench/util/phrase.h"
#include "tests/support/measure.h"

static const json_t *send(const char *assignments)
{
    return measure("ipi.multicast",
                   phrase_of("samples=2 state=halted idle=0 %s", assignments).text);
}

static void assert_commands(const char *assignments, double commands)
{
    const json_t *result = send(assignments);

    require(!strcmp(text_at(result, "status"), "ok"), "%s: %s", assignments,
            text_at(result, "reason"));
    assert_between(number_at(result, "metrics/commands_per_op"), commands, commands);
}

TEST(paths_each_method_of_multicast_takes_its_number_of_commands)
{
    only_in_lab();
    assert_commands("smp=4 method=each", 3);
    assert_commands("smp=4 method=cluster sender=2", 1);
    assert_commands("smp=4 method=shorthand", 1);
    assert_contains(text_at(send("smp=4 targets=2 method=shorthand"), "reason"), "targets=all");
    if (host_has_shape("smp=17"))
        assert_commands("smp=17 sender=14 targets=2 method=cluster", 2);
    if (strcmp(test_host()->kind.arch, "x86_64") != 0) {
        assert_contains(text_at(send("method=hypercall"), "reason"), "no send-IPI hypercall");
        return;
    }
    assert_true(per_operation(send("smp=4 method=hypercall"), "counters/hypercalls") == 1);
    assert_contains(text_at(send("method=cluster apic=xapic"), "reason"), "x2APIC");
}
