/* The parts of linux.exec, which runs the user's own command. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "guest/linux/abi.h"

/* exec.c: adds the command's figures to the answer to ORDER_COUNT. */
void exec_count(struct linux_reply *reply);

/* output.c: the latest few MiB of what the command printed. */

/* Returns the descriptor that the command writes to, and in *from the one to wait on. */
int output_open(int *from);
void output_clear(void);
/* Takes what has been written, and returns how many bytes that was. */
size_t output_drain(void);
/* Answers ORDER_OUTPUT. */
void output_report(void);
/* Reads the first group of the last match. Returns zero, or an enum linux_failure. */
int output_figure(const char *pattern, double *figure);

/* reaper.c: nothing that the command starts may outlive it. */

/* Kills every descendant. Returns how many there were, and names one in name[size]. */
uint64_t reap_all(char *name, size_t size);
/* On the host: goes on in a child. The parent cleans up when exitlab ends, however that happens. */
void reaper_supervise(const char *root);
