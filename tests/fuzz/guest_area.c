/*
 * The input becomes a parked vCPU's shared area, and the monitor reads it as after a doorbell. No
 * guest ever runs with these bytes.
 */
#include "bench/measure/lifecycle.h"
#include "bench/probes/catalogue.h"
#include "tests/fuzz/fuzz.h"
#include "vmm/diagnose.h"

static struct run *open_run(void)
{
    static struct host host;
    static struct job job;
    struct settings settings = settings_default();
    struct run *run = NULL;
    struct error error;

    if (host_open(&host, &(struct host_options){0}, &error) < 0 ||
        host_check_kvm(&host, &error) < 0) {
        fprintf(stderr, "skipped: %s\n", error.message);
        _Exit(EXIT_SUCCESS);
    }
    must(job_configure(&job, &host, &(struct choice){catalogue_find("ipi.self")}, &settings,
                       &error) == 0);
    must(run_open(&(struct run){&job}, &run, NULL, &error) == 0);
    return run;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct run *run;

    if (!run)
        run = open_run();

    struct vcpu *vcpu = &run->vm->vcpus[0];
    size_t head = min_u64(size, sizeof(uint64_t));

    /* The count comes first, so that short inputs reach it. */
    memset(vcpu->shared, 0, sizeof(*vcpu->shared));
    memcpy(vcpu->shared, data + head, min_u64(size - head, sizeof(*vcpu->shared)));
    vcpu->shared->count = 0;
    memcpy(&vcpu->shared->count, data, head);

    run->vcpus[0].quota = ABI_BATCH_SAMPLES;
    run->vcpus[0].taken = 0;
    vcpu->error.message[0] = '\0';
    must(run->vm->hooks.batch_done(run, vcpu) != ACTION_FAULT || *vcpu->error.message);
    must(run->vcpus[0].taken <= ABI_BATCH_SAMPLES);

    diagnose_call(vcpu);
    for (const char *next = vcpu->error.message; *next; next++)
        must(*next >= ' ' && *next <= '~');
    return 0;
}
