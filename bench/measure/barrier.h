/*
 * Keeps the VMs of a group in step. It uses only shared memory and eventfds, so each VM can be a
 * thread or a forked process. A lone VM has a NULL barrier, which never makes it wait.
 */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

enum stage {
    STAGE_BOOTED,
    STAGE_WARM,    /* opens the window in which all sample */
    STAGE_SAMPLED, /* so that no VM's final checks or teardown disturb another's last samples */
    STAGES
};

struct barrier {
    uint32_t parties, arrivals[STAGES];
    uint64_t reached_ns[STAGES];
    int reached_fds[STAGES]; /* each becomes readable when the last VM arrives */
    int failed_fd;
    int cancel_fd; /* readable once a VM has failed or the host is cancelled */
    bool failed;
    struct error error; /* the first */
};

/* Close it after a failure too. */
int barrier_open(struct barrier *barrier, uint32_t parties, int host_cancel_fd,
                 struct error *error);
void barrier_close(struct barrier *barrier);

/* Arrives at a stage, and waits for the other VMs. */
int barrier_reach(struct barrier *barrier, enum stage stage, struct error *error);

/* Waits without arriving. */
int barrier_await(const struct barrier *barrier, enum stage stage, struct error *error);

/* Ends every VM's run. Returns whether this error is the first, which becomes the group's. */
bool barrier_fail(struct barrier *barrier, const struct error *error);
