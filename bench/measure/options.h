/* Options, and the settings that they make: what the user asked for. */
#pragma once

#include "bench/util/parse.h"
#include "vmm/vm.h"

#define MAX_SAMPLES 1000000000
#define MAX_RUNS 100000
#define MAX_VMS 1024
#define MAX_ASSIGNMENTS 12

enum mode {
    MODE_AUTO,
    MODE_KERNEL,
    MODE_USER
};
enum clock {
    CLOCK_GUEST,
    CLOCK_MONITOR,
    CLOCK_KERNEL /* the guest times the samples, and the kernel each exit */
};
extern const char *const mode_names[], *const clock_names[], *const disabled_exit_names[];
extern const char *const numa_names[], *const l3_names[];

/* What the rows of --runs and --time give as their defaults. */
#define DEFAULT_RUNS 10
#define DEFAULT_TIME_NS (12 * NS_PER_MS)

struct assignment {
    char key[32];
    char value[512];
    bool given; /* as opposed to a default */
};

/* Texts one after another, each with its zero byte. An empty one ends them. */
struct text_list {
    char texts[2048];
};

#define each_text(list, text) \
    for (const char *(text) = (list).texts; *(text); (text) += strlen(text) + 1)

struct insn_bytes;

/* A plain value: copy it to vary it. */
struct settings {
    struct topology topology; /* all zero: as few vCPUs as the probe needs */
    unsigned numa, l3;        /* which the job's topology takes over; `l3` is 1 if it is off */
    char pin[1024];
    uint64_t samples;    /* in each run; zero: as many as fit in `time_ns` */
    uint64_t time_ns;    /* of each run's timed samples */
    uint64_t warm_up_ns; /* zero: a short one, in proportion */
    uint64_t runs;
    uint64_t vms, overcommit; /* if either is not zero, results describe the VM group */
    uint64_t timeout_ns;      /* for each run; zero: only a stalled guest times out */
    enum mode mode;
    enum clock clock;
    unsigned breakdown;
    int64_t halt_poll_ns;
    unsigned disabled_exits;
    char kernel[1024], append[1024]; /* of a Linux guest; empty for the defaults */
    uint64_t memory_bytes;           /* likewise, or zero */
    char *const *command;            /* the words after "--", which must outlive the settings */
    struct text_list put, env;
    char score[256], cost[256];
    /* Optional, since only the command has a disassembler: explains code that is too long. */
    void (*describe_excess)(const struct insn_bytes *code, struct error *error);
    uint64_t given; /* bit i: setting_options[i] was set by the user */
    size_t assignment_count;
    struct assignment assignments[MAX_ASSIGNMENTS]; /* probes' parameters */
};

/* All that is known of an option: for the command line, its help, the library and sweeps. */
struct option_spec {
    const char *name;  /* without the dashes; NULL ends a list */
    const char *value; /* the value's name in the help, or NULL for a flag */
    const char *help;
    char letter;          /* the short form, if it has one */
    const char *fallback; /* the default, as it would be typed; the help shows it */
    bool repeats;         /* every mention counts, not only the last */

    /* Of a setting: where it lies in struct settings, and how its text is read. */
    size_t offset, bytes;
    enum quantity quantity;
    uint64_t max; /* of a quantity, which is at least 1 */
    const char *const *choices;
    int (*parse)(const char *text, struct settings *settings, struct error *error);
};

extern const struct option_spec setting_options[];

struct settings settings_default(void);

/* `key` is an option without its dashes, or else a probe's parameter, which is checked later. */
int settings_set(struct settings *settings, const char *key, const char *value,
                 struct error *error);

/* The same, for "key=value". */
int settings_assign(struct settings *settings, const char *assignment, struct error *error);

/* Defaults for the user's settings to go on top of: "key=value key=value", or NULL. */
int settings_add_defaults(struct settings *settings, const char *assignments, struct error *error);

/*
 * Applies "key=value key=value" (or NULL) that an alias, a sweep's point or a study's row stands
 * for. If the user gave one of them another value, that is an error which names `owner`; with no
 * owner, the user's value is replaced.
 */
int settings_require(struct settings *settings, const char *assignments, const char *owner,
                     struct error *error);
/* The same for one assignment, whose value may hold spaces. */
int settings_require_one(struct settings *settings, const char *assignment, const char *owner,
                         struct error *error);

/* Takes a parameter's assignment back. */
void settings_withdraw(struct settings *settings, const char *key);

/* Whether the user set this option or parameter. */
bool settings_given(const struct settings *settings, const char *key);

/* The text of a parameter, or NULL if neither the user nor settings_add_defaults() set it. */
const char *settings_parameter(const struct settings *settings, const char *key);
