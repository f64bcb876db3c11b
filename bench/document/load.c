#include "bench/document/load.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/document/allocate.h"
#include "bench/document/schema.h"
#include "bench/document/upgrade.h"
#include "bench/util/text.h"
#include "bench/util/text_file.h"
#include "vmm/text.h"

#define EXACT_INTEGERS 0x1p53 /* a double holds every integer below this */
#define ONE_RUN_ALONE "a file holds one run's JSON, with no notes or standard error"

static const struct {
    const char *name, *magic;
} compressors[] = {
    {"gzip", "\037\213"}, {"xz", "\3757zXZ"}, {"zstd", "\050\265\057\375"}, {"bzip2", "BZh"}};

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/*
 * Sorts keys and turns whole numbers into integers. Returns a new reference. The parser has already
 * limited the depth of this recursion.
 */
static json_t *canonical(json_t *value)
{
    double number = json_real_value(value);

    if (json_is_real(value) && number == trunc(number) && fabs(number) < EXACT_INTEGERS)
        return json_integer((json_int_t)number);
    each_item(value, i, item)
        json_array_set_new(value, i, canonical(item));
    if (!json_is_object(value))
        return json_incref(value);

    const char **keys = allocate(json_object_size(value), sizeof(*keys));
    json_t *sorted = json_object();
    size_t count = 0;

    each_member(value, key, member)
        keys[count++] = key;
    qsort(keys, count, sizeof(*keys), by_text);
    for (size_t i = 0; i < count; i++)
        json_put(sorted, keys[i], canonical(json_object_get(value, keys[i])));
    free(keys);
    return sorted;
}

static int explain_syntax(const json_error_t *syntax, size_t size, struct error *error)
{
    enum json_error_code code = json_error_code(syntax);

    if (code == json_error_premature_end_of_input ||
        (code == json_error_invalid_syntax && (size_t)syntax->position >= size))
        return error_input(error, "it is truncated at line %d; copy it or measure again",
                           syntax->line);
    if (code == json_error_invalid_utf8)
        return error_input(error, "line %d is not UTF-8; save the file as UTF-8", syntax->line);
    if (code == json_error_null_character)
        return error_input(error, "a text in line %d holds \\u0000; remove it", syntax->line);
    if (code == json_error_end_of_input_expected)
        return error_input(error, "more follows the results at line %d; " ONE_RUN_ALONE,
                           syntax->line);
    return error_input(error, "bad JSON at line %d, column %d: %s", syntax->line, syntax->column,
                       syntax->text);
}

/* For text that does not start as a JSON object. A log or a pasted note may have one further on. */
static int explain_start(const char *text, size_t size, struct error *error)
{
    const char *format = memmem(text, size, "\"exitlab/", strlen("\"exitlab/"));
    size_t line = 1;

    for (const char *at = text; format && at < format; at++) {
        line += *at == '\n';
        if (at[0] == '\n' && at[1] == '{')
            return error_input(error, "the results start only at line %zu; " ONE_RUN_ALONE, line);
    }
    if (memmem(text, size, "VM-EXIT", strlen("VM-EXIT")))
        return error_input(error, "it is a listing of 'perf kvm stat', which lacks what a result "
                                  "needs; 'exitlab watch PID -o FILE.json' records a running VM");
    return error_input(error, "it is not an exitlab result file, which is a JSON object; "
                              "write one with --format json");
}

int parse_results(const char *text, size_t size, text_reader *other, json_t **document,
                  struct error *error)
{
    size_t first = 0;
    json_error_t syntax;

    *document = NULL;
    while (first < size && text[first] && strchr(" \t\r\n", text[first]))
        first++;
    if (first == size)
        return error_input(error, "it is empty; write one with 'exitlab run -o FILE.json'");
    for (size_t i = 0; i < COUNT_OF(compressors); i++)
        if (bytes_start_with(text, size, compressors[i].magic))
            return error_input(error, "it is compressed; pass it through '%s -d' first",
                               compressors[i].name);
    if (text[first] != '{' && other)
        TRY(other(text, size, document, error));
    if (text[first] != '{')
        return *document ? 0 : explain_start(text, size, error);

    json_t *parsed =
        json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &syntax);
    int status = parsed ? check_results(parsed, error) : explain_syntax(&syntax, size, error);

    if (status == 0) {
        upgrade_document(parsed);
        *document = canonical(parsed);
    }
    json_decref(parsed);
    return status;
}

int load_results(const char *path, text_reader *other, json_t **document, struct error *error)
{
    bool piped = !strcmp(path, "-");
    int fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct text_file file = {0};
    int status =
        fd < 0 ? error_input(error, "%m") : text_file_read(fd, MAX_RESULT_FILE, &file, error);

    *document = NULL;
    if (status == 0)
        status = parse_results(file.text, file.size, other, document, error);
    if (!piped)
        close_if_open(fd);
    free(file.text);
    if (status == 0)
        return 0;
    status = error_prefix(error, "cannot read '%s'", piped ? "standard input" : path);
    make_printable(error->message);
    return error_negative(status);
}

int check_file_count(size_t count, struct error *error)
{
    return count > MAX_RESULT_FILES
               ? error_input(error, "%zu files are over the limit of %d; give fewer", count,
                             MAX_RESULT_FILES)
               : 0;
}

int load_files(const char *const *paths, size_t count, text_reader *other, json_t *files,
               struct error *error)
{
    TRY(check_file_count(count, error));
    for (size_t i = 0; i < count; i++) {
        json_t *document = NULL;

        TRY(load_results(paths[i], other, &document, error));
        json_push(files, json_pack("{so so}", "name", json_text(paths[i]), "document", document));
    }
    return 0;
}
