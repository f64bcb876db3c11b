/* Whatever the reader accepts, every format and a comparison must be able to use. */
#include "bench/document/load.h"

#include <stdlib.h>

#include "bench/compare/comparisons.h"
#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/report/formats.h"
#include "bench/report/parts.h"
#include "tests/support/test.h"

#define MUTATIONS 1500

static const char sample[] =
    "{\"format\": \"exitlab/1\", \"host\": {\"cpu\": \"\\u00e9\", \"counter_hz\": 1e9}, "
    "\"results\": [{\"probe\": \"p\", \"status\": \"ok\", \"p50\": 2.5, \"runs\": [1, 2, 3], "
    "\"pair\": {\"sender\": 0, \"target\": 1}, \"config\": {\"idle\": 1}, \"operations\": 2, "
    "\"counters\": {\"exits\": 4}, \"series\": {\"send\": {\"p50\": 1}}, \"warnings\": [\"w\"]}, "
    "{\"probe\": \"p\", \"status\": \"ok\", \"label\": \"b\", \"runs\": [4, 5, 6], \"config\": "
    "{}}, "
    "{\"probe\": \"q\", \"status\": \"skipped\", \"reason\": \"r\"}]}";

static format_writer *const writers[] = {write_table,     write_json, write_csv,
                                         write_markdown,  write_mail, write_ministat,
                                         write_prometheus};

TEST(load_calls_every_prefix_truncated)
{
    struct error error;
    json_t *document;

    for (size_t size = 1; size < strlen(sample); size++) {
        assert_true(parse_results(sample, size, NULL, &document, &error) < 0);
        assert_contains(error.message, "truncated");
    }
}

/* Replaces one value, at any depth. */
static void mutate(json_t *value, json_t *replacement, uint64_t *seed)
{
    size_t index = test_random(seed, json_object_size(value) + json_array_size(value));
    void *place = json_object_iter(value);

    for (size_t i = 0; place && i < index; i++)
        place = json_object_iter_next(value, place);

    json_t *child = place ? json_object_iter_value(place) : json_array_get(value, index);
    if (json_object_size(child) + json_array_size(child) && test_random(seed, 8))
        mutate(child, replacement, seed);
    else if (place)
        json_object_iter_set(value, place, replacement);
    else
        json_array_set(value, index, replacement);
}

static void use(json_t *document)
{
    struct compare_options standard = {0.05, 3, 5};
    json_t *files = json_pack("[{ss sO} {ss sO}]", "name", "a", "document", document, "name", "b",
                              "document", document);
    FILE *out = fopen("/dev/null", "we");
    json_t *report = compare_files(files, standard, NULL);

    assert_string_not_equal(json_text_at(report, "gate"), "fail");
    compare_points(document, &standard);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](out, document, &(struct style){.verbose = true});
    fclose(out);
    json_decref(report);
    json_decref(files);
    release_temporaries();
}

TEST(load_refuses_what_no_format_could_show)
{
    json_t *values =
        json_loads("[null, true, 0, -1, 99, 1e308, 1e-308, \"\", \"x\", [], [[]], {}]", 0, NULL);
    uint64_t seed = 1;
    size_t accepted = 0;

    for (int i = 0; i < MUTATIONS; i++) {
        json_t *changed = json_loads(sample, 0, NULL), *document;
        struct error error;

        mutate(changed, json_array_get(values, test_random(&seed, json_array_size(values))), &seed);

        char *text = json_dumps(changed, 0);
        if (parse_results(text, strlen(text), NULL, &document, &error) == 0) {
            use(document);
            accepted++;
        } else {
            assert_int_equal(error.kind, ERROR_INPUT);
        }
        json_decref(document);
        json_decref(changed);
        free(text);
    }
    assert_between(accepted, MUTATIONS / 10.0, MUTATIONS * 0.9);
    json_decref(values);
}
