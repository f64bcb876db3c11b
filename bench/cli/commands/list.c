/* exitlab list: the probes, and whether each can run here. */
#include <string.h>

#include "bench/cli/measuring.h"
#include "bench/probes/catalogue.h"
#include "bench/report/output.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

enum layout {
    LAYOUT_TABLE,
    LAYOUT_JSON,
    LAYOUT_MARKDOWN,
    LAYOUT_NAMES
};

static json_t *describe_parameters(const struct probe *probe)
{
    const struct parameter *parameter;
    json_t *all = json_array();
    bool complete = true;

    for (size_t i = 0; (parameter = probe_parameter(probe, i)); i++) {
        char choices[128] = "";

        for (size_t c = 0; parameter->choices && parameter->choices[c]; c++)
            text_append(choices, sizeof(choices), "%s%s", c ? "|" : "", parameter->choices[c]);
        if (!parameter->fixed)
            complete &= json_push(all, json_pack("{ss ss ss ss}", "name", parameter->name,
                                                 "default", parameter->fallback, "choices", choices,
                                                 "meaning", parameter->meaning));
    }
    return json_finish(all, complete);
}

static json_t *describe_aliases(const struct probe *probe)
{
    json_t *all = json_array();
    bool complete = true;

    for (const struct alias *alias = arch_aliases; alias->name; alias++)
        if (!strcmp(alias->probe, probe->name))
            complete &= json_push(all, json_string(alias->name));
    return json_finish(all, complete);
}

/* With no host, `obstacle` says why there is none. */
static json_t *describe(const struct choice *choice, struct host *host,
                        const struct settings *settings, struct error obstacle)
{
    const struct probe *probe = choice->probe;
    bool available = false;
    struct job job;

    if (host) {
        available = job_configure(&job, host, choice, settings, &obstacle) == 0;
        job_free(&job);
    }
    return json_pack("{ss ss sb sb so so so}", "name", probe->name, "meaning", probe->meaning,
                     "default", probe->in_default_set, "available", available, "reason",
                     json_text(available ? "" : obstacle.message), "parameters",
                     describe_parameters(probe), "aliases", describe_aliases(probe));
}

static void print_names(FILE *out, const json_t *list, const char *quote)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);

        fprintf(out, "%s%s%s%s", i ? ", " : "", quote,
                json_is_string(item) ? json_string_value(item) : json_text_at(item, "name"), quote);
    }
}

static void print_row(FILE *out, const json_t *probe, bool has_kvm, bool detailed)
{
    const json_t *parameters = json_object_get(probe, "parameters");
    const json_t *aliases = json_object_get(probe, "aliases");
    bool available = json_is_true(json_object_get(probe, "available"));

    fprintf(out, "%-22s %c %-4s %s\n", json_text_at(probe, "name"),
            json_is_true(json_object_get(probe, "default")) ? '*' : ' ', available ? "yes" : "no",
            json_text_at(probe, "meaning"));
    if (has_kvm && !available)
        fprintf(out, "%29s (%s)\n", "", json_text_at(probe, "reason"));
    for (size_t i = 0; detailed && i < json_array_size(parameters); i++) {
        const json_t *parameter = json_array_get(parameters, i);
        const char *choices = json_text_at(parameter, "choices");

        fprintf(out, "    %-12s %-8s %s%s%s\n", json_text_at(parameter, "name"),
                json_text_at(parameter, "default"), json_text_at(parameter, "meaning"),
                *choices ? ": " : "", choices);
    }
    if (detailed && json_array_size(aliases)) {
        fputs("    also called  ", out);
        print_names(out, aliases, "");
        fputc('\n', out);
    }
}

static void print_markdown_row(FILE *out, const json_t *probe)
{
    fprintf(out, "| `%s`%s | %s | ", json_text_at(probe, "name"),
            json_is_true(json_object_get(probe, "default")) ? " *" : "",
            json_text_at(probe, "meaning"));
    print_names(out, json_object_get(probe, "parameters"), "");
    fputs(" | ", out);
    print_names(out, json_object_get(probe, "aliases"), "`");
    fputs(" |\n", out);
}

static bool print_list(FILE *out, const json_t *document, enum layout layout, bool has_kvm,
                       bool detailed)
{
    const json_t *probes = json_object_get(document, "probes");

    if (layout == LAYOUT_JSON)
        return write_json(out, document, NULL);
    if (layout == LAYOUT_TABLE)
        fprintf(out, "%-24s here what it times (* in the default set)\n", "probe");
    if (layout == LAYOUT_MARKDOWN)
        fputs("| probe | what it times | parameters | in kvm-unit-tests |\n|---|---|---|---|\n",
              out);
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const json_t *probe = json_array_get(probes, i);

        if (layout == LAYOUT_TABLE)
            print_row(out, probe, has_kvm, detailed);
        else if (layout == LAYOUT_MARKDOWN)
            print_markdown_row(out, probe);
        else
            fprintf(out, "%s\n", json_text_at(probe, "name"));
    }
    return true;
}

static int list(const struct arguments *arguments, struct error *error)
{
    static const char *const layouts[] = {"table", "json", "markdown", "names", NULL};
    int layout =
        parse_choice("--format", option_value(arguments, "format", "table"), layouts, error);
    struct settings settings = settings_default();
    struct error obstacle = {0};
    struct selection selection;
    struct output output;
    struct host host;

    TRY(layout);
    TRY(read_settings(arguments, &settings, error));
    TRY(read_selection(arguments, &selection, error));
    if (!arguments->word_count)
        catalogue_all(&selection);
    TRY(output_open(&output, option_value(arguments, "output", NULL), error));

    bool opened = layout <= LAYOUT_JSON && open_host(arguments, NULL, &host, &obstacle) == 0;
    bool has_kvm = opened && host_check_kvm(&host, &obstacle) == 0;
    json_t *document = json_pack("{s[]}", "probes");
    bool complete = true;

    for (size_t i = 0; i < selection.count; i++)
        complete &=
            json_push(json_object_get(document, "probes"),
                      describe(&selection.choices[i], opened ? &host : NULL, &settings, obstacle));
    if (opened)
        close_host(&host);
    if (obstacle.code)
        fprintf(stderr, "exitlab: no probe can run here: %s\n", obstacle.message);
    complete = complete && print_list(output.stream, document, (enum layout)layout, has_kvm,
                                      arguments->word_count);
    json_decref(document);
    return output_close(&output, complete ? STATUS_DONE : error_no_memory(error), error);
}

static const struct option_spec options[] = {
    {"format", "FORMAT", "table (default), json, markdown or names"},
    {"output", "FILE", "write there, replacing the file only when complete", 'o'},
    {0},
};

const struct command list_command = {
    .name = "list",
    .operands = "[PROBE|FAMILY|GLOB]...",
    .summary = "the probes and whether each can run here; with names, their parameters too",
    .options = {options, device_options, setting_options},
    .run = list,
};
