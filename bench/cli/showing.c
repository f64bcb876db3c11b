#include "bench/cli/showing.h"

#include <string.h>
#include <unistd.h>

#include "bench/cli/measuring.h"
#include "bench/cli/settings.h"
#include "bench/compare/comparisons.h"
#include "bench/document/load.h"
#include "bench/report/html/html.h"

bool wants_page(const struct invocation *call, bool by_default)
{
    const char *format = option_value(call, "format", NULL);
    const char *extension = output_extension(call->path);

    if (format)
        return !strcasecmp(format, "html");
    return extension ? !strncasecmp(extension, ".htm", strlen(".htm")) : by_default;
}

int show_page(struct invocation *call, struct error *error)
{
    json_t *page = keep(call, json_pack("{s[]}", "files"));
    struct compare_options judging;

    if (!call->path && isatty(STDOUT_FILENO))
        return error_input(error, "a page is of no use on a terminal; add -o FILE.html");
    if (option_given(call, "ticks"))
        return error_input(error, "a page has its times in ns; leave out --ticks");
    TRY(read_compare_options(call, &judging, error));
    TRY(output_check(call->path, error));
    TRY(output_check_inputs(call->path, call->words, call->word_count, error));
    TRY(load_files(call->words, call->word_count, NULL, json_at(page, "files"), error));
    if (call->word_count > 1)
        json_put(page, "compared", compare_files(json_at(page, "files"), judging, NULL));
    return format_write(write_html, call->path, page, (struct style){0}, error);
}

int show_file(struct invocation *call, struct error *error)
{
    TRY(check_output(call, error));
    TRY(output_check_inputs(call->path, call->words, 1, error));
    TRY(load_results(call->words[0], NULL, &call->document, error));
    return write_document(call, call->document, error);
}
