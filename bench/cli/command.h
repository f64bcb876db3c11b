/* What a command is, and how its arguments reach it. One file in commands/ is one command. */
#pragma once

#include "bench/measure/options.h"

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_NO_KVM = 3,
    STATUS_REGRESSION = 4,
    STATUS_UNDECIDED = 125, /* what git bisect takes as "skip this commit" */
    STATUS_INTERRUPTED = 130,
};

struct given_option {
    const struct option_spec *spec;
    const char *value;   /* "" for a flag */
    size_t words_before; /* the operands that came earlier on the line */
};

struct arguments {
    char *const *line; /* the command's name and all that follows, NULL-terminated */
    const char **words;
    size_t word_count;
    struct given_option *options; /* in the order given */
    size_t option_count;
};

#define MAX_OPTION_GROUPS 4

/* commands/NAME.c defines `const struct command NAME_command`; the Makefile lists the files. */
struct command {
    const char *name;
    const char *operands; /* as in the usage line; NULL if the command takes none */
    const char *summary;
    const char *details; /* the help's closing text, with examples */
    const struct option_spec *options[MAX_OPTION_GROUPS];
    /* Returns an exit status, or a negative errno with *error filled for main() to print. */
    int (*run)(const struct arguments *arguments, struct error *error);
};

extern const struct command *const commands[]; /* NULL-terminated */

/* `line` is as in struct arguments. Release the result with arguments_free(), also on failure. */
int arguments_parse(const struct command *command, char *const *line, struct arguments *arguments,
                    struct error *error);
void arguments_free(struct arguments *arguments);

/* The last value given for an option, or `fallback`. */
const char *option_value(const struct arguments *arguments, const char *name, const char *fallback);
bool option_given(const struct arguments *arguments, const char *name);
