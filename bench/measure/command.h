/* The user's own command, as linux.exec runs it: from the settings to its words and files. */
#pragma once

#include "bench/command/parcel.h"
#include "bench/measure/job.h"
#include "bench/measure/metrics.h"
#include "guest/linux/abi.h"

struct user_command {
    struct parcel parcel;
    struct linux_command shared; /* but for what depends on the side: `root`, `folder` and HOME */
    size_t used;                 /* of its words */
    bool has_home;               /* from --env */
    json_t *words;               /* as typed */
};

extern const struct parameter parameter_program, parameter_args;

bool settings_have_command(const struct settings *settings);

/* Sets job->command, or refuses a command that could not start. The job frees it. */
int command_configure(struct job *job, struct error *error);
void command_free(struct user_command *command);

/* What the workload is told. `root` is the host's copy of the files, or "" in a guest. */
void command_describe(const struct user_command *command, const char *root,
                      struct linux_command *into);

/* Makes a folder for that copy. It is in RAM if a tmpfs has room, and may hold programs. */
bool command_fits_in_ram(const struct user_command *command);
int command_make_root(const struct user_command *command, char *root, size_t size,
                      struct error *error);

/*
 * Fails with what went wrong and the last lines of `output`. If the reply has no failure, it fails
 * only if the output of a guest shows that a program was left behind.
 */
int command_check(const struct job *job, const struct linux_reply *reply, const char *output,
                  struct error *error);

/* The command's own figure. Over several VMs, a score is summed and a cost averaged. */
const struct metric *command_metric(const struct job *job);
