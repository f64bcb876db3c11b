/* A command line of `run`, one word a line, as far as it is read before KVM is opened. */
#include "bench/cli/settings.h"
#include "tests/fuzz/fuzz.h"

#define MAX_WORDS 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct command run = {"run", "PROBE",
                                       .options = {setting_options, output_options}};
    char *text = as_text(data, size), *rest = text;
    char *line[MAX_WORDS + 1] = {"run"};
    struct settings settings = settings_default();
    struct selection selection;
    struct invocation call;
    struct error error;

    for (size_t i = 1; i < MAX_WORDS; i++)
        line[i] = strsep(&rest, "\n");
    if (arguments_parse(&run, line, &call, &error) < 0 ||
        read_settings(&call, &settings, &error) < 0 ||
        read_selection(&call, &selection, &error) < 0 ||
        settings_check(&settings, &selection, &error) < 0)
        must(error.kind == ERROR_INPUT && *error.message);
    else
        must(selection.count > 0 && settings.runs >= 1 && settings.samples <= MAX_SAMPLES);
    invocation_close(&call, 0, &error);
    free(text);
    return 0;
}
