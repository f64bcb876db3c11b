/* A KVM that refuses APIC IDs below the limit that it announces, as it does under AVIC. */
#include <sys/ioctl.h>

#include "tests/support/measure.h"

#define IDS_ALLOWED 4

static void lower_limit(void *lowered, const struct kvm_call *call)
{
    struct kvm_enable_cap limit = {.cap = KVM_CAP_MAX_VCPU_ID, .args = {IDS_ALLOWED}};

    if (call->request == KVM_CREATE_VM)
        *(bool *)lowered = ioctl(call->result, KVM_ENABLE_CAP, &limit) == 0;
}

TEST(x86_an_apic_id_that_kvm_refuses_skips_the_probe)
{
    struct kvm_observer *observer = &test_host()->kvm.observer;
    bool lowered = false;

    *observer = (struct kvm_observer){lower_limit, &lowered};
    const json_t *result = measure("ipi.self", "smp=2x3x1");
    *observer = (struct kvm_observer){0};

    if (!lowered)
        skip();
    assert_string_equal(text_at(result, "status"), "skipped");
    assert_contains(text_at(result, "reason"), "took 3 vCPUs but refuses one with ID 4");
}
