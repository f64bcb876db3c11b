#include "bench/measure/session.h"
#include "tests/support/measure.h"

/* KVM raises the version, which is in the second word, each time that it updates the record. */
static bool kvm_writes_the_record(const char *assignments)
{
    const struct settings settings = test_settings(assignments);
    const struct choice choice = {catalogue_find("control.empty")};
    struct session *session = NULL;
    struct error error;
    struct job job;

    assert_ok(job_init(&job, test_host(), &choice, &settings, &error));
    assert_ok(session_open(&job, &session, &error));

    bool written = session->vm->vcpus[0].shared->steal_time.times[1] != 0;
    session_close(session);
    job_free(&job);
    return written;
}

TEST(x86_kvm_keeps_steal_time_only_once_it_is_registered)
{
    measure_ok("control.empty", "vcpu-state=steal-time");
    assert_true(kvm_writes_the_record("vcpu-state=steal-time"));
    assert_false(kvm_writes_the_record("vcpu-state=registered"));
}
