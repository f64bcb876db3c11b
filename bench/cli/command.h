/* What a command is, and what it is given to work with. One file in commands/ is one command. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/report/formats.h"
#include "bench/report/output.h"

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

/* One call of a command. It owns what the command takes up, so that the command can just return. */
struct invocation {
    char *const *line; /* the command's name and all that follows, NULL-terminated */
    const char **words;
    size_t word_count;
    char *const *command;         /* what follows "--", if the command takes one; or NULL */
    struct given_option *options; /* in the order given */
    size_t option_count;
    const char *path;            /* of -o, or NULL */
    const struct format *format; /* set by check_output() */

    struct host host;
    struct plan plan;     /* plan.host is NULL until open_host() */
    struct output output; /* once opened, it is kept unless the command returns an error */
    json_t *document;     /* what the command has measured, loaded or compared */
    json_t *kept;         /* by keep() */
    void *memory;         /* from malloc(), for state that a small stack would not hold */
};

#define MAX_OPTION_GROUPS 5

/* What a user has come to do. The overview groups the commands by it. */
enum purpose {
    FOR_YOUR_WORKLOAD,
    FOR_MEASURING,
    FOR_RESULTS,
    FOR_LEARNING,
    PURPOSES
};

/* commands/NAME.c defines `const struct command NAME_command`; the Makefile lists the files. */
struct command {
    const char *name;
    const char *operands; /* as in the usage line; NULL if the command takes none */
    bool takes_command;
    enum purpose purpose;
    const char *summary;
    const char *details; /* the help's closing text, with examples */
    const struct option_spec *options[MAX_OPTION_GROUPS];
    /* Options' names, between spaces. The help puts the first list first, and hides the others. */
    const char *everyday, *no_use_for, *refuses;
    const char *defaults[2][2]; /* for the help: options whose default it changes, and to what */
    /* Returns an exit status, or a negative errno with *error filled for main() to print. */
    int (*run)(struct invocation *call, struct error *error);
};

extern const struct command *const commands[]; /* NULL-terminated */

/* Call invocation_close() afterwards, also on failure. */
int arguments_parse(const struct command *command, char *const *line, struct invocation *call,
                    struct error *error);

/* Whether a list such as `everyday`, which may be NULL, names the option. */
bool option_is_in(const char *names, const struct option_spec *spec);

/* The last value given for an option, or `fallback`. */
const char *option_value(const struct invocation *call, const char *name, const char *fallback);
bool option_given(const struct invocation *call, const char *name);

/* The index of an option's value in a NULL-terminated list, whose first is the default. */
int option_choice(const struct invocation *call, const char *name, const char *const *choices,
                  struct error *error);

/* Takes over a new value until the command ends, and returns it. */
json_t *keep(struct invocation *call, json_t *value);

/* Opens --device for call->plan; SIGINT, SIGTERM and SIGHUP cancel it. */
int open_host(struct invocation *call, struct host_options options, struct error *error);

/* Takes the command's status, and returns the final one. */
int invocation_close(struct invocation *call, int status, struct error *error);
