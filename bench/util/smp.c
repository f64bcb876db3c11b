#include "bench/util/smp.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/util/parse.h"
#include "vmm/text.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define MAX_TEXT 256

/* What the user gave is an array by key, with 0 for a key left out. */
enum key {
    SOCKETS,
    DIES,
    CLUSTERS,
    CORES,
    THREADS,
    LEVEL_COUNT,
    CPUS = LEVEL_COUNT,
    MAXCPUS,
    MODULES,
    KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {"sockets", "dies", "clusters", "cores",
                                                 "threads", "cpus", "maxcpus",  "modules"};

static char *trim(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, BLANKS);
}

static int read_count(enum key key, char *text, uint64_t *given, struct error *error)
{
    const char *name = key_names[key];

    text = trim(text);
    if (given[key])
        return error_input(error, "%s is given twice; keep one", name);
    if (!*text || text[strspn(text, DIGITS)])
        return error_input(error,
                           "cannot read '%.60s' as a number of %s; write a shape such as 8, "
                           "8,sockets=2,threads=2 or 2x2x2",
                           text, name);
    given[key] = strtoull(text, NULL, 10);
    if (given[key] == 0)
        return error_input(error, "%s is 0, but a VM needs at least one vCPU", name);
    if (given[key] > TOPOLOGY_MAX_VCPUS)
        return error_input(error, "%s=%.60s is over the vCPU limit of %d", name, text,
                           TOPOLOGY_MAX_VCPUS);
    return 0;
}

static int read_pair(const char *name, char *value, uint64_t *given, struct error *error)
{
    struct nearest nearest = {.typed = name};

    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (!strcasecmp(name, key_names[key]))
            return read_count(key, value, given, error);
        nearest_offer(&nearest, key_names[key]);
    }
    return error_input(error,
                       "unknown key '%.60s'; %sa shape has cpus, sockets, dies, clusters (or "
                       "modules), cores and threads",
                       name, nearest_hint(&nearest, "").text);
}

/* "8,sockets=2": as in QEMU, only the first item may go without its key. */
static int read_pairs(char *text, uint64_t *given, struct error *error)
{
    for (bool first = true; text; first = false) {
        char *item = trim(strsep(&text, ","));
        char *value = item;
        char *name = strsep(&value, "=");

        if (value)
            TRY(read_pair(trim(name), value, given, error));
        else if (first)
            TRY(read_count(CPUS, item, given, error));
        else if (*item || text)
            return error_input(error, "'%.60s' is not KEY=NUMBER, such as sockets=2", item);
    }
    return 0;
}

/* "2x4x2" */
static int read_product(char *text, uint64_t *given, struct error *error)
{
    char *sockets = strsep(&text, "xX");
    char *cores = strsep(&text, "xX");

    if (!text || strpbrk(text, "xX"))
        return error_input(error, "give three numbers, as SOCKETSxCORESxTHREADS");
    TRY(read_count(SOCKETS, sockets, given, error));
    TRY(read_count(CORES, cores, given, error));
    return read_count(THREADS, text, given, error);
}

/* Five levels of at most 2^12 each cannot overflow. */
static uint64_t product_of_levels(const uint64_t *given)
{
    uint64_t product = 1;

    for (enum key level = 0; level < LEVEL_COUNT; level++)
        product *= max_u64(given[level], 1);
    return product;
}

/* What arm64 calls a cluster, x86 calls a module. libvirt writes clusters=1 for either. */
static int merge_modules(uint64_t *given, struct error *error)
{
    if (given[MODULES] > 1 && given[CLUSTERS] > 1)
        return error_input(error, "modules and clusters are the same level; keep one");
    given[CLUSTERS] = max_u64(given[CLUSTERS], given[MODULES]);
    return 0;
}

/* QEMU's defaults: the first of cores, sockets and threads that was left out takes the rest. */
static int fill_in(uint64_t *given, struct error *error)
{
    uint64_t product = product_of_levels(given);
    uint64_t total = given[CPUS] ? given[CPUS] : given[MAXCPUS];
    enum key open = !given[CORES] ? CORES : !given[SOCKETS] ? SOCKETS : THREADS;

    if (given[MAXCPUS] && given[MAXCPUS] != total)
        return error_input(error,
                           "maxcpus differs from cpus, but CPU hot-plug is not offered; "
                           "ask for all %" PRIu64 " vCPUs, with that as the first count",
                           given[MAXCPUS]);
    if (product > TOPOLOGY_MAX_VCPUS)
        return error_input(error, "%" PRIu64 " vCPUs are over the vCPU limit of %d", product,
                           TOPOLOGY_MAX_VCPUS);
    if (!total || total == product)
        return 0;
    if (given[open])
        return error_input(
            error, "the product of the levels is %" PRIu64 ", not %" PRIu64 "; leave the count out",
            product, total);
    if (total % product)
        return error_input(error,
                           "%" PRIu64 " is not the product of the levels; give a multiple of "
                           "%" PRIu64,
                           total, product);
    given[open] = total / product;
    return 0;
}

int topology_parse(const char *text, struct topology *topology, struct error *error)
{
    uint64_t given[KEY_COUNT] = {0};
    char copy[MAX_TEXT] = "";

    if (strlen(text) >= sizeof(copy))
        return error_input(error, "--smp: the text is over the limit of %d bytes", MAX_TEXT - 1);
    text_append(copy, sizeof(copy), "%s", text);

    bool is_product = strpbrk(text, "xX") && !text[strspn(text, DIGITS BLANKS "xX")];
    int status = is_product ? read_product(copy, given, error) : read_pairs(copy, given, error);
    if (status < 0 || merge_modules(given, error) < 0 || fill_in(given, error) < 0)
        return error_negative(error_prefix(error, "--smp '%.100s'", text));
    *topology = (struct topology){
        .sockets = (uint32_t)max_u64(given[SOCKETS], 1),
        .dies = (uint32_t)max_u64(given[DIES], 1),
        .clusters = (uint32_t)max_u64(given[CLUSTERS], 1),
        .cores = (uint32_t)max_u64(given[CORES], 1),
        .threads = (uint32_t)max_u64(given[THREADS], 1),
    };
    return 0;
}
