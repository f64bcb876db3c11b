#include "bench/cli/import.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/measure/aliases.h"

#define MAX_WORDS 64
#define MAX_NAME 63
#define MAX_FIGURE 1e15
#define DIGITS "0123456789"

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

        if (!strncmp(next, "\033[", 2))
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

struct reader {
    json_t *rows, *quoted; /* the results by name, and the rows of a mail that were read */
    const char *side;      /* the latest heading such as "Before", or NULL */
    bool has_two_sides;
    struct phrase wrapped; /* the start of a row whose last figure went to the next line */
};

/* A test that is in the text several times has a run for each. `figure` is NAN for a skip. */
static void add_row(json_t *rows, const struct tool *tool, const char *name, double figure)
{
    const char *probe = find_probe(tool, name);
    json_t *result = json_object_get(rows, name);

    if (!result || (!result_ok(result) && !isnan(figure))) {
        result = json_pack("{ss ss ss ss s{ss} s{ss ss*} s[]}", "probe", probe ? probe : name,
                           "status", isnan(figure) ? "skipped" : "ok", "reason",
                           isnan(figure) ? "the test did not run" : "", "unit", tool->unit,
                           "config", "alias", name, "imported", "tool", tool->name, "note",
                           find_note(tool, name), "runs");
        json_put(rows, name, result);
    }
    if (!isnan(figure))
        json_push(json_object_get(result, "runs"), json_real(figure));
}

static bool is_x86_test(const char *name)
{
    return find_probe(&vmexit, name) && strcmp(name, "hvc") != 0;
}

static bool is_arm64_test(const char *name)
{
    return find_probe(&micro_bench, name) || !strcmp(name, "lpi");
}

/* A test that we lack is still listed, as unmatched, if its name is no ordinary word. */
static bool may_be_test(const char *name)
{
    return islower((unsigned char)*name) && strpbrk(name, "_:") && strlen(name) <= MAX_NAME &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz_:-" DIGITS)];
}

/* Replies quote a row again and again, which makes no further run of it. */
static bool is_requoted(struct reader *reader, const char *const *words, bool quoted)
{
    struct phrase key = phrase_of("%s %s", words[0], words[1]);
    const json_t *seen = json_object_get(reader->quoted, key.text);

    if (seen && (quoted || json_is_true(seen)))
        return true;
    json_put(reader->quoted, key.text, json_boolean(quoted));
    return false;
}

/* A row is "NAME CYCLES" from vmexit.flat, or "NAME TOTAL_NS AVERAGE_NS" from micro-bench. */
static int read_row(struct reader *reader, const char *const *words, size_t count, bool quoted,
                    struct error *error)
{
    const char *name = words[0];
    bool x86 = is_x86_test(name), arm64 = is_arm64_test(name), other = !x86 && !arm64;
    double cycles = count == 2 || (count == 3 && !strcmp(words[2], "cycles"))
                        ? read_figure(words[1], false)
                        : NAN;
    double total = read_figure(words[1], true);
    double ns = count == 3 && !isnan(total) ? read_figure(words[2], true) : NAN;
    bool of_vmexit = (x86 && !strcmp(words[1], "(skipped)")) || ((x86 || other) && !isnan(cycles));
    bool of_micro = (arm64 && !strcmp(words[2], "skipped")) || ((arm64 || other) && !isnan(ns));

    if ((of_vmexit || of_micro) && reader->has_two_sides && json_object_get(reader->rows, name))
        return error_input(error, "it has a table of before and one of after; make a file of each");
    if ((of_vmexit || of_micro) && !is_requoted(reader, words, quoted))
        add_row(reader->rows, of_vmexit ? &vmexit : &micro_bench, name, of_vmexit ? cycles : ns);
    if (of_vmexit || of_micro || other || !isdigit((unsigned char)words[1][*words[1] == '-']))
        return 0;
    if (arm64 && count == 2 && !isnan(total)) {
        reader->wrapped = phrase_of("%s %s", name, words[1]);
        return 0;
    }
    if (arm64 && !x86 && count == 2 && !isnan(cycles)) {
        add_row(reader->rows, &micro_bench, name, cycles);
        return 0;
    }
    if (count > 2 && isdigit((unsigned char)*words[2]))
        return error_input(error,
                           "'%s' has several columns of figures; make a file of each column, "
                           "with the names and that figure alone",
                           name);
    return error_input(error, "'%s' must be followed by %s, as the test prints it", name,
                       x86 ? "one whole number of cycles" : "its total and average ns");
}

static void note_heading(struct reader *reader, const char *word)
{
    static const char *const sides[] = {"before",  "after",     "old",     "new",  "with",
                                        "without", "unpatched", "patched", "base", "baseline"};

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        if (strcasecmp(word, sides[i]) != 0)
            continue;
        reader->has_two_sides |= reader->side && reader->side != sides[i];
        reader->side = sides[i];
    }
}

/* Logs and mails put all sorts of things before a row, so it starts at the name of a test. */
static int read_line(struct reader *reader, char *line, struct error *error)
{
    const char *words[MAX_WORDS + 2] = {0};
    bool quoted = line[strspn(line, " \t")] == '>';
    struct phrase joined = phrase_of("%s %s", reader->wrapped.text, line);
    size_t count = 0, start = 0;
    char *rest;

    bool continues = *reader->wrapped.text;

    line = continues ? joined.text : line;
    *reader->wrapped.text = '\0';
    blank_decoration(line);
    for (char *word = strtok_r(line, " \t", &rest); word && count < MAX_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    words[count] = words[count + 1] = "";
    if (continues && (count != 3 || isnan(read_figure(words[2], true))))
        return error_input(error,
                           "'%s' in the line before has a total but no average; put both "
                           "behind its name",
                           words[0]);
    note_heading(reader, words[0]);
    while (start < count && !is_x86_test(words[start]) && !is_arm64_test(words[start]))
        start++;
    if (start == count && count && may_be_test(words[0]))
        start = 0;
    return start < count ? read_row(reader, words + start, count - start, quoted, error) : 0;
}

/* A serial console's log may hold NULs, and lines that end in a carriage return alone. */
static int read_lines(char *text, size_t size, json_t *rows, struct error *error)
{
    struct reader reader = {rows, temporary(json_object())};
    size_t number = 1;

    for (size_t i = 0; i < size; i++)
        if (!text[i] || text[i] == '\r')
            text[i] = text[i] && text[i + 1] != '\r' && text[i + 1] != '\n' ? '\n' : ' ';
    for (char *line; (line = strsep(&text, "\n")); number++)
        if (read_line(&reader, line, error) < 0)
            return error_prefix(error, "line %zu", number);
    return 0;
}

int import_output(const char *text, size_t size, json_t **document, struct error *error)
{
    size_t taken = min_u64(size, MAX_IMPORTED_TEXT);
    char *copy = allocate(taken + 2, 1);
    json_t *made = json_pack("{sb s[]}", "imported", true, "results"), *rows = json_object();
    int status = read_lines(memcpy(copy, text, taken), taken, rows, error);
    bool known = false;

    each_member(rows, name, row) {
        known |= find_probe(&vmexit, name) || find_probe(&micro_bench, name);
        json_array_append(json_object_get(made, "results"), row);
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
static void set_variant(json_t *result)
{
    const struct alias *alias = find_alias(&vmexit, result_name(result));

    if (!alias)
        alias = find_alias(&micro_bench, result_name(result));
    if (alias && alias->presets)
        json_put(result, "variant", json_string(alias->presets));
}

/* Their figure is a mean, and has no other percentile. */
static void finish_row(json_t *result, const char *file, double hz, json_t *notes)
{
    json_t *runs = json_object_get(result, "runs");
    bool convert = hz > 0 && text_is(result, "unit", vmexit.unit);

    each_item(convert ? runs : NULL, index, run)
        json_real_set(run, json_real_value(run) * NS_PER_S / hz);
    if (convert)
        json_put(result, "unit", json_string("ns"));
    json_put(result, "run_figures", json_pack("{sO}", "mean", runs));
    if (json_array_size(runs) > 1)
        json_push(notes,
                  json_sprintf("%s is in %s %zu times, which are taken as runs of one kernel.",
                               result_name(result), file, json_array_size(runs)));
}

static const json_t *find_tsc_file(const json_t *files)
{
    each_item(files, index, file) {
        const json_t *host = json_at(file, "document/host");

        if (figure_at(host, "counter_hz") >= 1 && !text_is(host, "arch", "aarch64"))
            return file;
    }
    return NULL;
}

int import_align(json_t *files, bool ticks, json_t *notes, struct error *error)
{
    const json_t *tsc_file = find_tsc_file(files);
    double hz = figure_at(json_at(tsc_file, "document/host"), "counter_hz");
    bool imported = false, cycles = false, ns = false;

    each_item(files, f, file)
        imported |= json_at(file, "document/imported") != NULL;
    each_item(imported ? files : NULL, f, file) {
        each_item(json_at(file, "document/results"), r, result) {
            bool is_cycles = text_is(result, "unit", vmexit.unit);

            cycles |= result_ok(result) && is_cycles;
            ns |= result_ok(result) && !is_cycles;
            set_variant(result);
            if (json_at(file, "document/imported"))
                finish_row(result, json_text_at(file, "name"), hz, notes);
        }
    }
    if (imported && ticks)
        return error_input(error, "another tool's output has no ticks of ours; leave out --ticks");
    if (cycles && !tsc_file && ns)
        return error_input(error,
                           "vmexit.flat counts cycles, and no file gives the TSC's rate to "
                           "convert them; compare with 'exitlab run -o FILE.json' from that host");
    if (cycles && tsc_file)
        json_push(notes, json_sprintf("Cycles are converted at %.0f MHz, the TSC's rate in "
                                      "%s; that is right only for the same host.",
                                      hz / 1e6, json_text_at(tsc_file, "name")));
    if (imported)
        json_push(notes, json_string("kvm-unit-tests gives one mean for each test, with "
                                     "no proof, so the means are compared."));
    return 0;
}
