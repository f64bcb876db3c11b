#include "bench/cli/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/measure/aliases.h"
#include "bench/result/fields.h"

#define MAX_WORDS 4
#define MAX_NAME 63
#define MAX_FIGURE 1e15
#define DIGITS "0123456789"
#define UTF16_UNIT "\\uXXXX" /* how the loader passes on what is not ASCII in a UTF-16 file */

struct tool {
    const char *name, *unit;
    const struct alias *aliases;
    const char *ipi; /* their test "ipi" has no alias, as that is the name of our family */
};

static const struct tool vmexit = {"vmexit.flat", "cycles", x86_aliases, "ipi.halted"};
static const struct tool micro_bench = {"micro-bench", "ns", arm64_aliases, "ipi.running"};

#define OTHER_DEVICE "their monitor's device model answers theirs, and our small one ours"
#define WITH_SPIN "vmexit.flat also times a spin of 2,000 cycles, and does not wait for the halt"

/* Tests that are known to do other work than our probe. */
static const struct {
    const struct tool *tool;
    const char *test, *note;
} different_work[] = {
    {&vmexit, "vmcall", "recent versions of vmexit.flat also take two CPUID exits each time"},
    {&vmexit, "tscdeadline_immed", "vmexit.flat also takes a CPUID exit each time"},
    {&vmexit, "tscdeadline", "vmexit.flat arms its timer 3,000 cycles ahead; see --set ahead"},
    {&vmexit, "ipi", "vmexit.flat sends again before the target has halted; we wait for the halt"},
    {&vmexit, "ipi_halt", WITH_SPIN},
    {&vmexit, "ipi+halt", WITH_SPIN},
    {&vmexit, "inl_from_qemu", OTHER_DEVICE},
    {&vmexit, "inl_from_pmtimer", OTHER_DEVICE},
    {&vmexit, "mmio-no-eventfd:pci-mem", OTHER_DEVICE},
    {&vmexit, "portio-no-eventfd:pci-io", OTHER_DEVICE},
    {&micro_bench, "mmio_read_user", OTHER_DEVICE},
    {&micro_bench, "lpi", "micro-bench also times queueing the command and polling the ITS"},
};

static const struct alias *find_alias(const struct tool *tool, const char *name)
{
    for (const struct alias *alias = tool->aliases; alias->name; alias++)
        if (!strcmp(alias->name, name))
            return alias;
    return NULL;
}

static const char *find_probe(const struct tool *tool, const char *name)
{
    const struct alias *alias = find_alias(tool, name);

    return alias ? alias->probe : !strcmp(name, "ipi") ? tool->ipi : NULL;
}

static const char *find_note(const struct tool *tool, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(different_work); i++)
        if (different_work[i].tool == tool && !strcmp(different_work[i].test, name))
            return different_work[i].note;
    return NULL;
}

/* Blanks colours, a log's [time stamps], a mail's quoting and no-break spaces, and table rules. */
static void blank_decoration(char *line)
{
    for (char *next = line; *next; next++) {
        size_t length = !isascii(*next) || strchr(">|`", *next) ||
                        (*next == ':' && !isalpha((unsigned char)next[1]));

        if (!strncmp(next, UTF16_UNIT, 2))
            length = strlen(UTF16_UNIT);
        else if (!strncmp(next, "\033[", 2))
            length = 2 + strspn(next + 2, DIGITS ";?") + 1;
        else if (*next == '[')
            length = strcspn(next, "]") + 1;
        length = strnlen(next, length);
        memset(next, ' ', length);
        next += length ? length - 1 : 0;
    }
}

/* NAN unless the word is digits alone or, with `point`, two groups of them around a point. */
static double read_figure(const char *word, bool point)
{
    size_t length = strspn(word, DIGITS);

    if (!length || point != (word[length] == '.'))
        return NAN;
    length += point ? 1 + strspn(word + length + 1, DIGITS) : 0;
    return word[length] || strtod(word, NULL) > MAX_FIGURE ? NAN : strtod(word, NULL);
}

/* A test that is in the text several times has a run for each. `figure` is NAN for a skip. */
static bool add_row(json_t *rows, const struct tool *tool, const char *name, double figure)
{
    const char *probe = find_probe(tool, name);
    json_t *result = json_object_get(rows, name);

    if (!result || (!result_ok(result) && !isnan(figure))) {
        result = json_pack("{ss ss ss ss s{ss} s{ss ss*} s[]}", "probe", probe ? probe : name,
                           "status", isnan(figure) ? "skipped" : "ok", "reason",
                           isnan(figure) ? "the test did not run" : "", "unit", tool->unit,
                           "config", "alias", name, "imported", "tool", tool->name, "note",
                           find_note(tool, name), "runs");
        if (!json_put(rows, name, result))
            return false;
    }
    return isnan(figure) || json_push(json_object_get(result, "runs"), json_real(figure));
}

/* A row is "NAME CYCLES" from vmexit.flat, or "NAME TOTAL_NS AVERAGE_NS" from micro-bench. */
static int read_line(char *line, json_t *rows, struct error *error)
{
    const char *words[MAX_WORDS] = {"", "", "", ""};
    size_t count = 0;
    char *rest;

    blank_decoration(line);
    for (char *word = strtok_r(line, " \t", &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;

    const char *name = words[0];
    bool x86 = find_probe(&vmexit, name) && strcmp(name, "hvc") != 0;
    bool arm64 = find_probe(&micro_bench, name) || !strcmp(name, "lpi");
    /* A test that we lack is still listed, as unmatched, if its name is no ordinary word. */
    bool other = !x86 && !arm64 && islower((unsigned char)*name) && strpbrk(name, "_:") &&
                 strlen(name) <= MAX_NAME &&
                 !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_:-" DIGITS)];
    double cycles = count == 2 || (count == 3 && !strcmp(words[2], "cycles"))
                        ? read_figure(words[1], false)
                        : NAN;
    double ns =
        count == 3 && !isnan(read_figure(words[1], true)) ? read_figure(words[2], true) : NAN;
    bool complete = true;

    if (x86 ? !strcmp(words[1], "(skipped)") || !isnan(cycles) : other && !isnan(cycles))
        complete = add_row(rows, &vmexit, name, cycles);
    else if (arm64 ? !strcmp(words[2], "skipped") || !isnan(ns) : other && !isnan(ns))
        complete = add_row(rows, &micro_bench, name, ns);
    else if ((x86 || arm64) && isdigit((unsigned char)words[1][*words[1] == '-']))
        return error_input(error,
                           "'%s' must be followed by %s, as the test prints it; for a table "
                           "with several columns, make a file of each",
                           name, x86 ? "one whole number of cycles" : "its total and average ns");
    return complete ? 0 : error_no_memory(error);
}

/* A serial console's log may hold NULs, and lines that end in a carriage return alone. */
static int read_lines(char *text, size_t size, json_t *rows, struct error *error)
{
    size_t number = 1;

    for (size_t i = 0; i < size; i++)
        if (!text[i] || text[i] == '\r')
            text[i] = text[i] && text[i + 1] != '\r' && text[i + 1] != '\n' ? '\n' : ' ';
    for (char *line; (line = strsep(&text, "\n")); number++)
        if (read_line(line, rows, error) < 0)
            return error_prefix(error, "line %zu", number);
    return 0;
}

int import_output(const char *text, size_t size, json_t **document, struct error *error)
{
    size_t taken = min_u64(size, MAX_IMPORTED_TEXT);
    char *copy = calloc(taken + 1, 1);
    json_t *made = json_pack("{sb s[]}", "imported", true, "results"), *rows = json_object();
    int status = copy && made && rows ? read_lines(memcpy(copy, text, taken), taken, rows, error)
                                      : error_no_memory(error);
    bool known = false;

    each_member(rows, name, row) {
        known |= find_probe(&vmexit, name) || find_probe(&micro_bench, name);
        if (json_array_append(json_object_get(made, "results"), row))
            status = error_no_memory(error);
    }
    if (status == 0 && known && size > MAX_IMPORTED_TEXT)
        status = error_input(
            error, "it is over the limit of %llu MiB for a test's output; cut out the table",
            MAX_IMPORTED_TEXT / MIB);
    *document = json_finish(made, status == 0 && known);
    json_decref(rows);
    free(copy);
    return status;
}

/* One probe stands for several of their tests, by its settings. */
static bool set_variant(json_t *result)
{
    const struct alias *alias = find_alias(&vmexit, result_name(result));

    if (!alias)
        alias = find_alias(&micro_bench, result_name(result));
    return !alias || !alias->presets || json_put(result, "variant", json_string(alias->presets));
}

/* Their figure is a mean. It stands in for the p50 too, which is what a comparison reads first. */
static bool finish_row(json_t *result, const char *file, double hz, json_t *notes)
{
    json_t *runs = json_object_get(result, "runs");
    bool convert = hz > 0 && text_is(result, "unit", vmexit.unit);
    double count = (double)json_array_size(runs), sum = 0;

    each_item(runs, index, run) {
        if (convert)
            json_real_set(run, json_real_value(run) * NS_PER_S / hz);
        sum += json_real_value(run);
    }
    return (!convert || json_put(result, "unit", json_string("ns"))) &&
           json_put(result, "mean", json_figure(sum / count)) &&
           json_put(result, "run_figures", json_pack("{sO}", "mean", runs)) &&
           (count < 2 || json_push(notes, json_sprintf("%s is in %s %.0f times, which are taken as "
                                                       "runs of one kernel.",
                                                       result_name(result), file, count)));
}

static const json_t *find_tsc_file(const json_t *files)
{
    each_item(files, index, file) {
        const json_t *host = json_at(file, "document/host");

        if (json_number_at(host, "counter_hz") >= 1 && !text_is(host, "arch", "aarch64"))
            return file;
    }
    return NULL;
}

int import_align(json_t *files, json_t *notes, bool *in_cycles, struct error *error)
{
    const json_t *tsc_file = find_tsc_file(files);
    double hz = json_number_at(json_at(tsc_file, "document/host"), "counter_hz");
    bool imported = false, cycles = false, ns = false, complete = true;

    each_item(files, f, file)
        imported |= json_at(file, "document/imported") != NULL;
    each_item(imported ? files : NULL, f, file) {
        each_item(json_at(file, "document/results"), r, result) {
            bool is_cycles = text_is(result, "unit", vmexit.unit);

            cycles |= result_ok(result) && is_cycles;
            ns |= result_ok(result) && !is_cycles;
            complete = complete && set_variant(result) &&
                       (!json_at(file, "document/imported") ||
                        finish_row(result, json_text_at(file, "name"), hz, notes));
        }
    }
    *in_cycles = cycles && !tsc_file;
    if (*in_cycles && ns)
        return error_input(error,
                           "vmexit.flat counts cycles, and no file gives the TSC's rate to "
                           "convert them; compare with 'exitlab run -o FILE.json' from that host");
    if (cycles && tsc_file)
        complete &=
            json_push(notes, json_sprintf("Cycles are converted at %.0f MHz, the TSC's rate in "
                                          "%s; that is right only for the same host.",
                                          hz / 1e6, json_text_at(tsc_file, "name")));
    if (imported)
        complete &=
            json_push(notes, json_string("kvm-unit-tests gives one mean for each test, with "
                                         "no proof; --metric mean compares like with like."));
    return complete ? 0 : error_no_memory(error);
}
