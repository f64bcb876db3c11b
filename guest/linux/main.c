/* The workload program: it carries out exitlab's requests, one at a time, until it is ended. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "guest/linux/exec.h"
#include "guest/linux/kernel.h"
#include "guest/linux/workload.h"

static const struct workload *const workloads[] = {
    &pipe_workload,  &futex_workload, &sleep_workload, &membarrier_workload, &shootdown_workload,
    &yield_workload, &lock_workload,  &chase_workload, &exec_workload,       NULL};

static const struct workload *prepare(void)
{
    const struct workload *const *workload = workloads;

    setup = block->setup;
    while (*workload && strcmp((*workload)->name, setup.workload) != 0)
        workload++;
    if (!*workload)
        fail("there is no workload %s", setup.workload);
    if (getpid() == 1)
        kernel_set_huge_pages();
    run_on(0, 1);
    (*workload)->prepare();
    memset(block->text, 0, sizeof(block->text)); /* takes the page faults of the samples now */
    kernel_describe(block->text, LINUX_PIECE_BYTES);
    return *workload;
}

static void take_samples(const struct workload *workload, const struct linux_request *request)
{
    uint64_t start = counter_read(), count = 0;

    for (uint64_t i = 0; i < request->unrecorded; i++)
        workload->sample(&block->samples[0], request->repeat);
    while (count < request->samples && (count == 0 || counter_read() - start < request->ticks))
        workload->sample(&block->samples[count++], request->repeat);
    block->reply.count = count;
    block->reply.resumed_at = start;
    block->reply.called_at = counter_read();
}

int main(int argc, char **argv)
{
    const struct workload *workload = NULL;

    doorbell_open(argc, argv);
    for (;;) {
        doorbell_ring();

        const struct linux_request request = block->request;
        block->reply = (struct linux_reply){0};
        if (request.order == ORDER_DESCRIBE) {
            kernel_describe_cpu(request.cpu, &block->reply);
        } else if (request.order == ORDER_PREPARE) {
            workload = prepare();
        } else if (request.order == ORDER_SAMPLE && workload) {
            take_samples(workload, &request);
        } else if (request.order == ORDER_COUNT) {
            memcpy(block->reply.counters, counters, sizeof(counters));
            kernel_count(&block->reply);
            exec_count(&block->reply);
        } else if (request.order == ORDER_OUTPUT) {
            output_report();
        } else {
            fail("order %u is unknown or comes too early", request.order);
        }
    }
}
