/*
 * Prints the median ns that a sender's thread needs between two batches, while all the senders of
 * a job do the same. No guest runs. usage: drain SENDERS
 */
#include <stdio.h>
#include <stdlib.h>

#include "bench/measure/measurement.h"
#include "bench/measure/sampling.h"
#include "bench/probes/catalogue.h"
#include "vmm/clock.h"

#define MAX_SENDERS 64
#define BATCHES 2000
#define MEDIAN 50

static struct run *run;
static pthread_barrier_t start;
static struct sender {
    _Alignas(ABI_CACHE_LINE) struct abi_sample samples[ABI_BATCH_SAMPLES];
    struct histogram times;
    struct error error;
    pthread_t thread;
} senders[MAX_SENDERS];

static void check(int status, const struct error *error)
{
    if (status < 0) {
        fprintf(stderr, "drain: %s\n", error->message);
        exit(1);
    }
}

static void *drain(void *argument)
{
    struct sender *own = argument;
    uint32_t role = (uint32_t)(own - senders);

    for (size_t i = 0; i < ABI_BATCH_SAMPLES; i++)
        own->samples[i].ticks[0] = 1000 + i;
    run->vcpus[role].quota = UINT64_MAX;
    pthread_barrier_wait(&start);
    for (size_t batch = 0; batch < BATCHES; batch++) {
        uint64_t began = monotonic_ns();

        check(sampling_take(run, role, own->samples, ABI_BATCH_SAMPLES, &own->error), &own->error);
        sampling_show_batch(run, run_vcpu(run, role), ABI_BATCH_SAMPLES);
        sampling_next_batch(run, role);
        histogram_add(&own->times, monotonic_ns() - began);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    unsigned count = argc == 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    struct settings settings = settings_default();
    struct histogram all = {0};
    struct measurement *measurement;
    struct error error;
    struct host host;
    char wanted[64];

    if (count < 1 || count > MAX_SENDERS)
        return 2;
    snprintf(wanted, sizeof(wanted), "smp=%u senders=all pin=none", count);
    check(settings_require(&settings, wanted, NULL, &error), &error);
    check(host_open(&host, &(struct host_options){0}, &error), &error);
    check(measurement_create(&host, &(struct choice){catalogue_find("exit.mmio")}, &settings,
                             &measurement, &error),
          &error);
    check(measurement->status == RESULT_OK ? 0 : -1, &measurement->reason);
    check(run_open(&(struct run){.job = &measurement->job}, &run, NULL, &error), &error);
    run->phase.timed = true;

    pthread_barrier_init(&start, NULL, count);
    for (unsigned i = 0; i < count; i++)
        if (pthread_create(&senders[i].thread, NULL, drain, &senders[i]))
            return 1;
    for (unsigned i = 0; i < count; i++) {
        pthread_join(senders[i].thread, NULL);
        histogram_merge(&all, &senders[i].times);
    }
    printf("%g\n", histogram_percentile(&all, MEDIAN));
    histogram_free(&all);
    run_close(run, NULL);
    measurement_destroy(measurement);
    host_close(&host);
    return 0;
}
