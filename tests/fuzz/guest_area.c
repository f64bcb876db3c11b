/*
 * The input becomes a parked vCPU's shared area, and the monitor reads it as after a doorbell. No
 * guest ever runs with these bytes.
 */
#include "bench/measure/session.h"
#include "bench/probes/catalogue.h"
#include "tests/fuzz/fuzz.h"
#include "vmm/diagnose.h"

static struct session *open_session(void)
{
    static struct host host;
    static struct job job;
    struct settings settings = settings_default();
    struct session *session = NULL;
    struct error error;

    if (host_open(&host, &(struct host_options){0}, &error) < 0) {
        fprintf(stderr, "skipped: %s\n", error.message);
        _Exit(EXIT_SUCCESS);
    }
    must(job_init(&job, &host, &(struct choice){catalogue_find("ipi.self")}, &settings, &error) ==
         0);
    must(session_open(&job, &session, &error) == 0);
    return session;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct session *session;

    if (!session)
        session = open_session();

    struct vcpu *vcpu = &session->vm->vcpus[0];
    size_t head = min_u64(size, sizeof(uint64_t));

    /* The count comes first, so that short inputs reach it. */
    memset(vcpu->shared, 0, sizeof(*vcpu->shared));
    memcpy(vcpu->shared, data + head, min_u64(size - head, sizeof(*vcpu->shared)));
    vcpu->shared->count = 0;
    memcpy(&vcpu->shared->count, data, head);

    session->seats[0].quota = ABI_BATCH_SAMPLES;
    session->seats[0].taken = 0;
    vcpu->error.message[0] = '\0';
    must(on_batch_done(session, vcpu) != ACTION_FAULT || *vcpu->error.message);
    must(session->seats[0].taken <= ABI_BATCH_SAMPLES);

    diagnose_call(vcpu);
    for (const char *next = vcpu->error.message; *next; next++)
        must(*next >= ' ' && *next <= '~');
    return 0;
}
