/*
 * A device that answers each request with an interrupt, as a virtio back end does:
 * guest doorbell -> ioeventfd -> worker thread -> irqfd -> guest interrupt.
 */
#pragma once

#include "vmm/state.h"

enum worker_kind {
    WORKER_IO_URING,
    WORKER_SQPOLL, /* io_uring, with a kernel thread polling for submissions */
    WORKER_READ,   /* a blocking read() */
    WORKER_SYNC,   /* no thread: the doorbell exits to the monitor, which raises the interrupt */
};

struct worker;

struct worker_cpus {
    int thread; /* negative for any that we may use */
    int poller; /* always a CPU: left alone, the kernel's poller ignores our affinity */
};

/* ERROR_UNSUPPORTED, with the reason, if this host cannot run such a worker. */
int worker_check(const struct kvm *kvm, enum worker_kind kind, struct worker_cpus cpus,
                 struct error *error);

/* Interrupts go to `vcpu`. Whatever the outcome, stop the VM and call worker_stop(*started). */
int worker_start(struct vcpu *vcpu, enum worker_kind kind, struct worker_cpus cpus,
                 struct worker **started, struct error *error);
void worker_stop(struct worker *worker);
