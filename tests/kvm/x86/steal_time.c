#include "bench/measure/run.h"
#include "tests/support/measure.h"

/* KVM raises the version, which is in the second word, each time that it updates the record. */
static bool kvm_writes_the_record(const char *assignments)
{

    struct run *run = test_run("control.empty", assignments);

    bool written = run->vm->vcpus[0].shared->steal_time.times[1] != 0;
    test_run_close(run);
    return written;
}

TEST(x86_kvm_keeps_steal_time_only_once_it_is_registered)
{
    measure_ok("control.empty", "vcpu-state=steal-time");
    assert_true(kvm_writes_the_record("vcpu-state=steal-time"));
    assert_false(kvm_writes_the_record("vcpu-state=registered"));
}
