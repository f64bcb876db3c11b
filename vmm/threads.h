/* vCPU threads: starting, parking and stopping them without a race. */
#pragma once

#include <signal.h>

#include "vmm/state.h"

/* Linux never raises it, programs do not use it, and unlike a real-time signal it needs no queue.
 */
#define KICK_SIGNAL_DEFAULT SIGSTKFLT

/*
 * A running vCPU can be stopped only by a signal, so one signal gets a handler that does nothing,
 * for the rest of the process's life. Refuses a signal that already has another handler.
 */
int kick_signal_install(int signal, struct error *error);

/* A thread that takes none of the process's signals; pinned unless `host_cpu` is negative. Returns
 * a positive errno. */
int thread_start(pthread_t *thread, int host_cpu, int kick_signal, void *(*function)(void *),
                 void *argument);

int threads_create(struct vm *vm, struct error *error);
/* From here on the threads touch nothing of KVM's, so the VM can be closed while they exit. */
void threads_end(struct vm *vm);
void threads_join(struct vm *vm);

/* Lets a parked vCPU run. If `awaited`, vm_wait() will wait for it to park again. */
void vcpu_resume(struct vcpu *vcpu, bool awaited);

/* Lets every vCPU run. vm_wait() will wait for whichever of them parks first. */
void vm_resume_until_one_parks(struct vm *vm);

/* Returns with every vCPU parked. Each can be resumed where it stopped. */
void vm_stop(struct vm *vm);

/* The host CPU time that the vCPU's thread has used. */
uint64_t vcpu_cpu_ns(const struct vcpu *vcpu);
