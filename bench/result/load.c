#include "bench/result/load.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/result/fields.h"
#include "bench/result/schema.h"
#include "vmm/text.h"

#define FIRST_READ (64 * KIB)
#define EXACT_INTEGERS 0x1p53 /* a double holds every integer below this */
#define ASCII_LIMIT 0x80
#define BYTE_ORDER_MARK 0xfeff
#define ONE_RUN_ALONE "a file holds one run's JSON, with no notes or standard error"

static const struct {
    const char *name, *magic;
} compressors[] = {
    {"gzip", "\037\213"}, {"xz", "\3757zXZ"}, {"zstd", "\050\265\057\375"}, {"bzip2", "BZh"}};

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static json_t *canonical(json_t *value);

static json_t *canonical_object(json_t *object)
{
    const char **keys = calloc(json_object_size(object) + 1, sizeof(*keys));
    json_t *sorted = json_object();
    bool complete = true;
    size_t count = 0;

    if (!keys)
        return json_finish(sorted, false);
    each_member(object, key, member)
        keys[count++] = key;
    qsort(keys, count, sizeof(*keys), by_text);
    for (size_t i = 0; complete && i < count; i++)
        complete = json_put(sorted, keys[i], canonical(json_object_get(object, keys[i])));
    free(keys);
    return json_finish(sorted, complete);
}

/*
 * Sorts keys and turns whole numbers into integers. Returns a new reference, or NULL if memory ran
 * out. The parser has already limited the depth of this recursion.
 */
static json_t *canonical(json_t *value)
{
    double number = json_real_value(value);

    if (json_is_object(value))
        return canonical_object(value);
    if (json_is_real(value) && number == trunc(number) && fabs(number) < EXACT_INTEGERS)
        return json_integer((json_int_t)number);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (json_array_set_new(value, i, canonical(json_array_get(value, i))))
            return NULL;
    return json_incref(value);
}

/* Older files have only the evidence. */
static int add_proofs(json_t *document, struct error *error)
{
    each_item(json_at(document, "results"), i, result)
        if (!json_put(result, "proof", json_string(proof_name(proof_of(result)))))
            return error_no_memory(error);
    return 0;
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

static jmp_buf out_of_memory;

static void *allocate_or_leave(size_t bytes)
{
    void *memory = malloc(bytes);

    if (!memory)
        longjmp(out_of_memory, 1);
    return memory;
}

/*
 * Jansson's lexer ignores a failed allocation, and then drops a character or overruns its buffer.
 * So a failure leaves the parser at once, and what it had built is lost. This changes the whole
 * process's allocator for a while, which is one reason why only the command loads files.
 */
static int parse_json(const char *text, size_t size, json_t **parsed, struct error *error)
{
    json_error_t syntax;
    json_malloc_t allocate;
    json_free_t release;

    json_get_alloc_funcs(&allocate, &release);
    if (setjmp(out_of_memory)) {
        json_set_alloc_funcs(allocate, release);
        return error_no_memory(error);
    }
    json_set_alloc_funcs(allocate_or_leave, free);
    *parsed = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &syntax);
    json_set_alloc_funcs(allocate, release);
    return *parsed ? 0 : explain_syntax(&syntax, size, error);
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
    return error_input(error, "it is not an exitlab result file, which is a JSON object; "
                              "write one with --format json");
}

static int parse_utf8(const char *text, size_t size, text_reader *other, json_t **document,
                      struct error *error)
{
    size_t first = 0;
    json_t *parsed;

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
    TRY(parse_json(text, size, &parsed, error));

    int status = check_results(parsed, error);
    if (status == 0)
        status = add_proofs(parsed, error);
    if (status == 0 && !(*document = canonical(parsed)))
        status = error_no_memory(error);
    json_decref(parsed);
    return status;
}

/* Only strings can hold non-ASCII text, so each such UTF-16 unit becomes a JSON \u escape. */
static int parse_utf16(const unsigned char *bytes, size_t size, bool big_endian, text_reader *other,
                       json_t **document, struct error *error)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    bool complete = true;

    if (!out)
        return error_no_memory(error);
    for (size_t i = 0; complete && i + 1 < size; i += 2) {
        unsigned unit = (unsigned)bytes[i + !big_endian] << 8 | bytes[i + big_endian];

        if (i || unit != BYTE_ORDER_MARK)
            complete =
                (unit < ASCII_LIMIT ? fputc((int)unit, out) : fprintf(out, "\\u%04x", unit)) >= 0;
    }

    int status = fclose(out) || !complete || !text
                     ? error_no_memory(error)
                     : parse_utf8(text, length, other, document, error);
    free(text);
    return status;
}

int parse_results(const char *bytes, size_t size, text_reader *other, json_t **document,
                  struct error *error)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    bool little = bytes_start_with(bytes, size, "\xff\xfe") || (size > 1 && bytes[0] && !bytes[1]);
    bool big = bytes_start_with(bytes, size, "\xfe\xff") || (size > 1 && !bytes[0] && bytes[1]);
    size_t skipped = bytes_start_with(bytes, size, utf8_mark) ? strlen(utf8_mark) : 0;

    *document = NULL;
    if (little || big)
        return parse_utf16((const unsigned char *)bytes, size, big, other, document, error);
    return parse_utf8(bytes + skipped, size - skipped, other, document, error);
}

static int refuse_size(struct error *error)
{
    return error_input(error, "it is over the limit of %llu MiB for a result file; split it",
                       MAX_RESULT_FILE / MIB);
}

/* A pipe has no size, so the limit is also checked while reading. The caller frees *bytes. */
static int read_all(FILE *in, char **bytes, size_t *size, struct error *error)
{
    struct stat file;

    if (fstat(fileno(in), &file) == 0 && (uint64_t)file.st_size > MAX_RESULT_FILE)
        return refuse_size(error);
    for (size_t capacity = FIRST_READ;; capacity = min_u64(2 * capacity, MAX_RESULT_FILE + 1)) {
        char *larger = realloc(*bytes, capacity);

        if (!larger)
            return error_no_memory(error);
        *bytes = larger;
        *size += fread(*bytes + *size, 1, capacity - *size, in);
        if (*size > MAX_RESULT_FILE)
            return refuse_size(error);
        if (*size < capacity)
            return ferror(in) ? error_input(error, "%m") : 0;
    }
}

int load_results(const char *path, text_reader *other, json_t **document, struct error *error)
{
    bool piped = !strcmp(path, "-");
    FILE *in = piped ? stdin : fopen(path, "re");
    char *bytes = NULL;
    size_t size = 0;
    int status = in ? read_all(in, &bytes, &size, error) : error_input(error, "%m");

    *document = NULL;
    if (status == 0)
        status = parse_results(bytes, size, other, document, error);
    if (in && !piped)
        fclose(in);
    free(bytes);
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
        if (!json_push(files,
                       json_pack("{so so}", "name", json_text(paths[i]), "document", document)))
            return error_no_memory(error);
    }
    return 0;
}
