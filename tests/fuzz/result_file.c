/* Whatever the reader accepts, every format must be able to show. */
#include "bench/document/load.h"
#include "bench/report/formats.h"
#include "bench/report/html/html.h"
#include "bench/report/parts.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static format_writer *const writers[] = {write_table,     write_json, write_csv,
                                             write_markdown,  write_mail, write_ministat,
                                             write_prometheus};
    static FILE *nowhere;
    struct error error;
    json_t *document;

    if (parse_results((const char *)data, size, NULL, &document, &error) < 0) {
        must(error.kind == ERROR_INPUT && *error.message);
        return 0;
    }
    if (!nowhere)
        must(nowhere = fopen("/dev/null", "we"));
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        writers[i](nowhere, document, &(struct style){.verbose = true});
    write_table(nowhere, document, &(struct style){.terminal = true, .colour = true});

    json_t *page = json_pack("{s[{ss so}]}", "files", "name", "fuzz", "document", document);
    write_html(nowhere, page, &(struct style){0});
    json_decref(page);
    release_temporaries();
    return 0;
}
