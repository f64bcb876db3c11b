#include "bench/measure/settings.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "bench/host/placement.h"
#include "bench/util/parse.h"
#include "bench/util/smp.h"

/* Ten runs a side let a rank test find a change among some hundreds of comparisons. */
#define DEFAULT_RUNS 10
#define DEFAULT_TIME_NS (12 * NS_PER_MS)
#define LONGEST_NS (7 * 24 * 3600 * NS_PER_S)

const char *const mode_names[] = {"auto", "kernel", "user", NULL};
const char *const clock_names[] = {"guest", "monitor", "kernel", NULL};
const char *const disabled_exit_names[] = {"hlt", "pause", "mwait", NULL}; /* by bit */
static const char *const switch_names[] = {"off", "on", NULL};

struct settings settings_default(void)
{
    return (struct settings){
        .pin = "spread",
        .time_ns = DEFAULT_TIME_NS,
        .runs = DEFAULT_RUNS,
        .halt_poll_ns = HALT_POLL_DEFAULT,
    };
}

static int copy_text(char *to, size_t size, const char *what, const char *text, size_t length,
                     struct error *error)
{
    if (length >= size)
        return error_input(error, "%s: '%.40s...' is over the limit of %zu characters", what, text,
                           size - 1);
    memcpy(to, text, length);
    to[length] = '\0';
    return 0;
}

static int set_disabled_exits(struct settings *settings, const char *text, struct error *error)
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

static int set_halt_poll(struct settings *settings, const char *text, struct error *error)
{
    uint64_t ns = 0;
    bool is_default = !strcasecmp(text, "default");

    if (!is_default)
        TRY(parse_quantity("--halt-poll", text, QUANTITY_NANOSECONDS, 0, UINT32_MAX, &ns, error));
    settings->halt_poll_ns = is_default ? HALT_POLL_DEFAULT : (int64_t)ns;
    return 0;
}

static int set_parameter(struct settings *settings, const char *key, const char *value,
                         struct error *error)
{
    struct assignment assignment = {0};
    size_t slot = 0;

    TRY(copy_text(assignment.key, sizeof(assignment.key), "parameter name", key, strlen(key),
                  error));
    TRY(copy_text(assignment.value, sizeof(assignment.value), key, value, strlen(value), error));
    while (slot < settings->assignment_count &&
           strcasecmp(settings->assignments[slot].key, key) != 0)
        slot++;
    if (slot == MAX_ASSIGNMENTS)
        return error_input(error, "more parameters than the limit of %d were set", MAX_ASSIGNMENTS);
    settings->assignments[slot] = assignment;
    settings->assignment_count = max_u64(settings->assignment_count, slot + 1);
    return 0;
}

enum key {
    SMP,
    PIN,
    SAMPLES,
    TIME,
    WARM_UP,
    RUNS,
    VMS,
    OVERCOMMIT,
    TIMEOUT,
    MODE,
    CLOCK,
    HALT_POLL,
    DISABLE_EXITS,
    BREAKDOWN
};
const char *const setting_names[] = {"smp",   "pin",       "samples",       "time",      "warm-up",
                                     "runs",  "vms",       "overcommit",    "timeout",   "mode",
                                     "clock", "halt-poll", "disable-exits", "breakdown", NULL};

int settings_set(struct settings *settings, const char *key, const char *value, struct error *error)
{
    struct error ignored;
    int choice;

    switch (parse_choice("", key, setting_names, &ignored)) {
    case SMP:
        return topology_parse(value, &settings->topology, error);
    case PIN:
        TRY(placement_check(value, error));
        return copy_text(settings->pin, sizeof(settings->pin), "--pin", value, strlen(value),
                         error);
    case SAMPLES:
        return parse_quantity("--samples", value, QUANTITY_COUNT, 1, MAX_SAMPLES,
                              &settings->samples, error);
    case TIME:
        return parse_quantity("--time", value, QUANTITY_SECONDS, 1, LONGEST_NS, &settings->time_ns,
                              error);
    case WARM_UP:
        return parse_quantity("--warm-up", value, QUANTITY_SECONDS, 1, LONGEST_NS,
                              &settings->warm_up_ns, error);
    case RUNS:
        return parse_quantity("--runs", value, QUANTITY_COUNT, 1, MAX_RUNS, &settings->runs, error);
    case VMS:
        return parse_quantity("--vms", value, QUANTITY_COUNT, 1, MAX_VMS, &settings->vms, error);
    case OVERCOMMIT:
        return parse_quantity("--overcommit", value, QUANTITY_COUNT, 1, MAX_VMS,
                              &settings->overcommit, error);
    case TIMEOUT:
        return parse_quantity("--timeout", value, QUANTITY_SECONDS, 1, LONGEST_NS,
                              &settings->timeout_ns, error);
    case MODE:
        TRY(choice = parse_choice("--mode", value, mode_names, error));
        settings->mode = (enum mode)choice;
        return 0;
    case CLOCK:
        TRY(choice = parse_choice("--clock", value, clock_names, error));
        settings->clock = (enum clock)choice;
        return 0;
    case BREAKDOWN: /* as a flag, it has no value */
        TRY(choice = parse_choice("--breakdown", *value ? value : "on", switch_names, error));
        settings->breakdown = choice;
        return 0;
    case HALT_POLL:
        return set_halt_poll(settings, value, error);
    case DISABLE_EXITS:
        return set_disabled_exits(settings, value, error);
    default:
        return set_parameter(settings, key, value, error);
    }
}

int settings_assign(struct settings *settings, const char *assignment, struct error *error)
{
    const char *equals = strchr(assignment, '=');
    char key[sizeof(settings->assignments[0].key)];

    if (!equals || equals == assignment)
        return error_input(error, "'%.60s' is not KEY=VALUE, such as idle=100us", assignment);
    TRY(copy_text(key, sizeof(key), "parameter name", assignment, (size_t)(equals - assignment),
                  error));
    return settings_set(settings, key, equals + 1, error);
}

int settings_assign_all(struct settings *settings, const char *assignments, struct error *error)
{
    for (const char *next = assignments ? assignments : ""; *(next += strspn(next, " "));) {
        char assignment[sizeof(struct assignment)];
        size_t length = strcspn(next, " ");

        TRY(copy_text(assignment, sizeof(assignment), "setting", next, length, error));
        TRY(settings_assign(settings, assignment, error));
        next += length;
    }
    return 0;
}

const char *settings_parameter(const struct settings *settings, const char *key)
{
    for (size_t i = 0; i < settings->assignment_count; i++)
        if (!strcasecmp(settings->assignments[i].key, key))
            return settings->assignments[i].value;
    return NULL;
}
