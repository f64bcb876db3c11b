/* Whatever is read as the output of kvm-unit-tests can be compared and shown. */
#include "bench/cli/import.h"

#include "bench/compare/comparisons.h"
#include "bench/report/formats.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    struct error error;
    json_t *document, *report;

    if (import_output((const char *)data, size, &document, &error) < 0) {
        must(error.kind == ERROR_INPUT && *error.message);
        return 0;
    }
    if (!document)
        return 0;
    if (!nowhere)
        must(nowhere = fopen("/dev/null", "we"));

    json_t *notes = json_array();
    json_t *files = json_pack("[{ss so} {ss so}]", "name", "a", "document",
                              json_deep_copy(document), "name", "b", "document", document);
    if (import_align(files, false, notes, &error) == 0) {
        report = compare_files(files, DEFAULT_COMPARE_OPTIONS, NULL);
        write_table(nowhere, report, &(struct style){0});
        json_decref(report);
    } else {
        must(error.kind == ERROR_INPUT);
    }
    json_decref(files);
    json_decref(notes);
    release_temporaries();
    return 0;
}
