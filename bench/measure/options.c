#include "bench/measure/options.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/host/placement.h"
#include "bench/util/smp.h"
#include "vmm/text.h"

#define LONGEST_NS (7 * 24 * 3600 * NS_PER_S)

const char *const numa_names[] = {"none", "socket", "die", NULL};
const char *const l3_names[] = {"on", "off", NULL};
const char *const mode_names[] = {"auto", "kernel", "user", NULL};
const char *const clock_names[] = {"guest", "monitor", "kernel", NULL};
const char *const disabled_exit_names[] = {"hlt", "pause", "mwait", NULL}; /* by bit */
static const char *const switch_names[] = {"off", "on", NULL};

static int copy_text(char *to, size_t size, const char *what, const char *text, size_t length,
                     struct error *error)
{
    if (length >= size)
        return error_input(error, "%s: '%.40s...' is over the limit of %zu characters", what, text,
                           size - 1);
    memcpy(to, text, length);
    memset(to + length, 0, size - length); /* so that equal settings have equal bytes */
    return 0;
}

static int parse_exits(const char *text, struct settings *settings, struct error *error)
{
    unsigned disabled = 0;

    for (bool more = strcasecmp(text, "none") != 0; more; text++) {
        size_t length = strcspn(text += strspn(text, " "), ", ");
        char name[16];

        snprintf(name, sizeof(name), "%.*s", (int)min_u64(length, sizeof(name)), text);
        int bit = parse_choice("--disable-exits", name, disabled_exit_names, error);
        if (bit < 0)
            return bit;
        disabled |= 1U << bit;
        text += length;
        more = *text;
    }
    settings->disabled_exits = disabled;
    return 0;
}

static int parse_halt_poll(const char *text, struct settings *settings, struct error *error)
{
    uint64_t ns = 0;
    bool is_default = !strcasecmp(text, "default");

    if (!is_default)
        TRY(parse_quantity("--halt-poll", text, QUANTITY_NANOSECONDS, 0, UINT32_MAX, &ns, error));
    settings->halt_poll_ns = is_default ? HALT_POLL_DEFAULT : (int64_t)ns;
    return 0;
}

static int parse_smp(const char *text, struct settings *settings, struct error *error)
{
    return topology_parse(text, &settings->topology, error);
}

static int parse_pin(const char *text, struct settings *settings, struct error *error)
{
    TRY(placement_check(text, error));
    return copy_text(settings->pin, sizeof(settings->pin), "--pin", text, strlen(text), error);
}

static int parse_set(const char *text, struct settings *settings, struct error *error)
{
    return settings_assign(settings, text, error);
}

static int add_text(struct text_list *list, const char *option, const char *text,
                    struct error *error)
{
    size_t used = 0;

    each_text(*list, earlier) used += strlen(earlier) + 1;
    if (used + strlen(text) + 2 > sizeof(list->texts))
        return error_input(error,
                           "%s: the values are over the limit of %zu bytes in all; give fewer",
                           option, sizeof(list->texts) - 2);
    memcpy(list->texts + used, text, strlen(text) + 1);
    return 0;
}

static int parse_put(const char *text, struct settings *settings, struct error *error)
{
    return *text ? add_text(&settings->put, "--put", text, error)
                 : error_input(error, "--put needs a file or a folder");
}

static int parse_env(const char *text, struct settings *settings, struct error *error)
{
    if (*text == '=' || !strchr(text, '='))
        return error_input(error, "--env: '%.60s' is not NAME=VALUE, such as THREADS=4", text);
    return add_text(&settings->env, "--env", text, error);
}

static int copy_pattern(char *into, size_t size, const char *option, const char *text,
                        struct error *error)
{
    regex_t compiled;
    int failure = regcomp(&compiled, text, REG_EXTENDED);
    size_t groups = failure ? 0 : compiled.re_nsub;
    char why[128] = "It has no group";

    if (failure)
        regerror(failure, &compiled, why, sizeof(why));
    else
        regfree(&compiled);
    if (strstr(text, "\\d"))
        return error_input(error, "%s: POSIX patterns have no \\d; write [0-9]", option);
    if (!groups)
        return error_input(error,
                           "%s '%.60s': %s; give an extended regular expression with the figure in "
                           "parentheses, such as '([0-9.]+) ops/sec'",
                           option, text, why);
    return copy_text(into, size, option, text, strlen(text), error);
}

static int parse_score(const char *text, struct settings *settings, struct error *error)
{
    return copy_pattern(settings->score, sizeof(settings->score), "--score", text, error);
}

static int parse_cost(const char *text, struct settings *settings, struct error *error)
{
    return copy_pattern(settings->cost, sizeof(settings->cost), "--cost", text, error);
}

#define FIELD(name) \
    .offset = offsetof(struct settings, name), .bytes = sizeof(((struct settings *)0)->name)
#define COUNT(name, most) FIELD(name), .quantity = QUANTITY_COUNT, .max = (most)
#define SECONDS(name) FIELD(name), .quantity = QUANTITY_SECONDS, .max = LONGEST_NS

/* A row with no quantity, choices or parser takes any text. */
const struct option_spec setting_options[] = {
    {"smp", "SHAPE", "the guest's topology: 8, 2x2x2 or sockets=2,cores=2,threads=2",
     FIELD(topology), .parse = parse_smp},
    {"numa", "LEVEL", "a Linux guest's memory nodes: none, or one for each socket or die",
     .fallback = "none", FIELD(numa), .choices = numa_names},
    {"l3", "on|off", "whether the guest sees a shared L3", .fallback = "on", FIELD(l3),
     .choices = l3_names},
    {"pin", "CPULIST", "host CPUs for the vCPUs: a list, spread, mirror or none",
     .fallback = "spread", FIELD(pin), .parse = parse_pin},
    {"samples", "N", "samples in each run (default: as many as fit in --time)",
     COUNT(samples, MAX_SAMPLES)},
    {"time", "SECONDS", "sampling time of each run", .fallback = "12ms", SECONDS(time_ns)},
    {"warm-up", "SECONDS", "untimed sampling before each run (default: a quarter of the run)",
     SECONDS(warm_up_ns)},
    /* Ten runs a side let a rank test find a change among some hundreds of comparisons. */
    {"runs", "N", "fresh VMs for each result", .fallback = "10", COUNT(runs, MAX_RUNS)},
    {"vms", "N", "VMs that sample at once in each run, in one window (at most 1024)",
     COUNT(vms, MAX_VMS)},
    {"overcommit", "RATIO", "busy vCPUs for each host CPU, over all those VMs",
     COUNT(overcommit, MAX_VMS)},
    {"mode", "MODE", "guest privilege: kernel, user or auto", .fallback = "auto", FIELD(mode),
     .choices = mode_names},
    {"clock", "CLOCK", "who times a sample: guest or monitor; kernel adds each exit's time",
     .fallback = "guest", FIELD(clock), .choices = clock_names},
    {"breakdown", NULL, "split the samples into their parts, and explain the slowest",
     FIELD(breakdown), .choices = switch_names},
    {"halt-poll", "NS", "the longest that the host polls before a halted vCPU sleeps",
     FIELD(halt_poll_ns), .parse = parse_halt_poll},
    {"disable-exits", "LIST", "let the guest run these without exits: hlt,pause,mwait",
     .repeats = true, FIELD(disabled_exits), .parse = parse_exits},
    {"kernel", "FILE", "a Linux guest's kernel (default: the running kernel's image in /boot)",
     FIELD(kernel)},
    {"append", "ARGS", "more arguments for that kernel's command line", FIELD(append)},
    {"memory", "SIZE", "a Linux guest's RAM (default: 256M, and room for its vCPUs and files)",
     FIELD(memory_bytes), .quantity = QUANTITY_BYTES, .max = 256 * GIB},
    {"put", "PATH[:GUESTPATH]", "a file, folder or further program for -- COMMAND", .repeats = true,
     .parse = parse_put},
    {"env", "NAME=VALUE", "a variable for it; it gets no others but PATH and HOME", .repeats = true,
     .parse = parse_env},
    {"score", "REGEX", "finds its own figure in its output; higher is better", FIELD(score),
     .parse = parse_score},
    {"cost", "REGEX", "the same, where lower is better", FIELD(cost), .parse = parse_cost},
    {"set", "KEY=VALUE", "a probe's parameter; 'exitlab list PROBE' shows them", .repeats = true,
     .parse = parse_set},
    {"timeout", "SECONDS", "fail a run that takes longer (default: only one that stalls)",
     SECONDS(timeout_ns)},
    {0},
};

static const struct option_spec *find_option(const char *key)
{
    const struct option_spec *spec = setting_options;

    while (spec->name && strcasecmp(spec->name, key) != 0)
        spec++;
    return spec->name ? spec : NULL;
}

static uint64_t bit_of(const struct option_spec *spec)
{
    return 1ULL << (spec - setting_options);
}

static int set_option(struct settings *settings, const struct option_spec *spec, const char *text,
                      struct error *error)
{
    void *field = (char *)settings + spec->offset;
    char what[32] = "--";
    int choice;

    text_append(what, sizeof(what), "%s", spec->name);
    if (spec->parse)
        return spec->parse(text, settings, error);
    if (spec->max)
        return parse_quantity(what, text, spec->quantity, 1, spec->max, field, error);
    if (!spec->choices)
        return copy_text(field, spec->bytes, what, text, strlen(text), error);
    /* A flag comes with no value. */
    TRY(choice = parse_choice(what, spec->value || *text ? text : "on", spec->choices, error));
    *(unsigned *)field = (unsigned)choice;
    return 0;
}

struct settings settings_default(void)
{
    struct settings settings = {.halt_poll_ns = HALT_POLL_DEFAULT};
    struct error never;

    for (const struct option_spec *spec = setting_options; spec->name; spec++)
        if (spec->fallback)
            set_option(&settings, spec, spec->fallback, &never);
    return settings;
}

/* The index of a parameter's assignment, or assignment_count. */
static size_t find_assignment(const struct settings *settings, const char *key)
{
    size_t slot = 0;

    while (slot < settings->assignment_count &&
           strcasecmp(settings->assignments[slot].key, key) != 0)
        slot++;
    return slot;
}

static int set_parameter(struct settings *settings, const char *key, const char *value,
                         struct error *error)
{
    struct assignment assignment = {.given = true};
    size_t slot = find_assignment(settings, key);

    TRY(copy_text(assignment.key, sizeof(assignment.key), "parameter name", key, strlen(key),
                  error));
    TRY(copy_text(assignment.value, sizeof(assignment.value), key, value, strlen(value), error));
    if (slot == MAX_ASSIGNMENTS)
        return error_input(error, "more parameters than the limit of %d were set", MAX_ASSIGNMENTS);
    settings->assignments[slot] = assignment;
    settings->assignment_count = max_u64(settings->assignment_count, slot + 1);
    return 0;
}

int settings_set(struct settings *settings, const char *key, const char *value, struct error *error)
{
    const struct option_spec *spec = find_option(key);

    if (!spec)
        return set_parameter(settings, key, value, error);
    TRY(set_option(settings, spec, value, error));
    settings->given |= bit_of(spec);
    return 0;
}

/* Copies the key of "key=value", and returns the offset of the value. */
static int split(const char *assignment, struct assignment *into, struct error *error)
{
    size_t length = strcspn(assignment, "=");

    if (!length || !assignment[length])
        return error_input(error, "'%.60s' is not KEY=VALUE, such as idle=100us", assignment);
    TRY(copy_text(into->key, sizeof(into->key), "parameter name", assignment, length, error));
    if (!strcasecmp(into->key, "set"))
        return error_input(error, "'%.60s' sets nothing; leave out 'set='", assignment);
    return (int)length + 1;
}

int settings_assign(struct settings *settings, const char *assignment, struct error *error)
{
    struct assignment parts;
    int value = split(assignment, &parts, error);

    return value < 0 ? value : settings_set(settings, parts.key, assignment + value, error);
}

static bool differ_in(const struct settings *a, const struct settings *b, const char *key)
{
    const struct option_spec *spec = find_option(key);

    if (!spec)
        return strcasecmp(settings_parameter(a, key), settings_parameter(b, key)) != 0;
    return memcmp((const char *)a + spec->offset, (const char *)b + spec->offset, spec->bytes) != 0;
}

int settings_require_one(struct settings *settings, const char *assignment, const char *owner,
                         struct error *error)
{
    struct assignment parts;

    TRY(split(assignment, &parts, error));

    struct settings *before = malloc(sizeof(*before)); /* the callers have copies on the stack */
    if (!before)
        return error_no_memory(error);
    *before = *settings;

    int status = settings_assign(settings, assignment, error);
    if (status == 0 && settings_given(before, parts.key) && differ_in(before, settings, parts.key))
        status = error_input(
            error, "%s sets %.60s, so the value that you gave %s would be ignored; leave it out",
            owner, assignment, parts.key);
    free(before);
    return status;
}

int settings_require(struct settings *settings, const char *assignments, const char *owner,
                     struct error *error)
{
    for (const char *next = assignments ? assignments : ""; *(next += strspn(next, " "));) {
        char assignment[sizeof(struct assignment)];
        size_t length = strcspn(next, " ");

        TRY(copy_text(assignment, sizeof(assignment), "setting", next, length, error));
        TRY(owner ? settings_require_one(settings, assignment, owner, error)
                  : settings_assign(settings, assignment, error));
        next += length;
    }
    return 0;
}

int settings_add_defaults(struct settings *settings, const char *assignments, struct error *error)
{
    TRY(settings_require(settings, assignments, NULL, error));
    settings->given = 0;
    for (size_t i = 0; i < settings->assignment_count; i++)
        settings->assignments[i].given = false;
    return 0;
}

void settings_withdraw(struct settings *settings, const char *key)
{
    size_t slot = find_assignment(settings, key);

    if (slot < settings->assignment_count)
        settings->assignments[slot] = settings->assignments[--settings->assignment_count];
}

bool settings_given(const struct settings *settings, const char *key)
{
    const struct option_spec *spec = find_option(key);
    size_t slot = find_assignment(settings, key);

    return spec ? settings->given & bit_of(spec)
                : slot < settings->assignment_count && settings->assignments[slot].given;
}

const char *settings_parameter(const struct settings *settings, const char *key)
{
    size_t slot = find_assignment(settings, key);

    return slot < settings->assignment_count ? settings->assignments[slot].value : NULL;
}
