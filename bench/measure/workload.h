/* exitlab's side of guest/linux/abi.h: what a Linux guest and a process on the host have in common.
 */
#pragma once

#include "bench/measure/run.h"
#include "guest/linux/abi.h"
#include "vmm/linux/kernel.h"

enum workload_place {
    ON_GUEST,
    ON_HOST
};
extern const struct parameter parameter_on;

/* The first member of run->guest_state, for both kinds. */
struct workload {
    /* Set by the kind: the block in LINUX_BLOCK_PIECES parts, and what lets the program answer. */
    unsigned char *const *pieces;
    int (*exchange)(struct run *run, struct error *error);

    struct linux_setup setup; /* the kind fills in the CPUs, and the probe its parameters */
    struct linux_reply reply, counted; /* the latest, and the latest to ORDER_COUNT */
    char kernel[LINUX_PIECE_BYTES];    /* as it describes itself: its release, then further lines */
    char root[sizeof(((struct linux_command *)0)->root)]; /* on the host, of the command's files */
    double figure;        /* the command's own: the mean over the timed phase */
    struct abi_cpu batch; /* the latest samples, where observers look for them */
};

/* The program's ELF file. */
struct span workload_program(void);

/* A guest_kind's `configure` begins with this. */
int workload_configure(struct job *job, struct error *error);

/* Warns of each of these settings that the user gave. The list ends with NULL. */
void workload_ignore(struct job *job, const char *const *keys, const char *why);

/* Sets run->guest_state to `bytes` of zeroes, aligned for a struct workload. */
int workload_allocate(struct run *run, size_t bytes, struct error *error);

/* Waits for the program to start. */
int workload_greet(struct run *run, struct error *error);
/* Any order but ORDER_SAMPLE. It leaves the answer in `reply`. */
int workload_ask(struct run *run, enum linux_order order, uint32_t cpu, struct error *error);
/* Starts the workload that `setup` describes. */
int workload_prepare(struct run *run, struct error *error);

/* Writes the request for the phase's next batch; false if the phase is done. */
bool workload_request_batch(struct run *run);
/* Takes the samples of the batch that has been answered, and returns their number. */
int workload_take_batch(struct run *run, struct error *error);

/*
 * Reading the kernel's counts takes long, so it is done outside the timed phase: once after each
 * untimed phase, and again by the second function, which adds the change to the statistics.
 */
int workload_mark_counts(struct run *run, struct error *error);
int workload_add_counts(struct run *run, struct error *error);

/* Takes the command's output from the latest reply, for the caller to free, and checks it. */
int workload_check_command(struct run *run, char **output, struct error *error);
