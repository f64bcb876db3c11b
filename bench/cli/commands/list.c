/* exitlab list: the probes, and whether each can run here. */
#include <string.h>

#include "bench/cli/settings.h"
#include "bench/report/table.h"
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
        if (!parameter->fixed && !parameter->of_a_study)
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

static void print_names(struct printer *out, const json_t *list, const char *format)
{
    each_item(list, i, item) {
        emit(out, "%s", i ? ", " : "");
        emit(out, format, json_string_value(item) ?: json_text_at(item, "name"));
    }
}

static void print_details(struct printer *out, const json_t *probe)
{
    struct column columns[] = {{.width = 12, "name"}, {.width = 8, "default"}, {.path = "meaning"}};
    struct table table = {out, columns, COUNT_OF(columns), .indent = "    "};

    while (table_pass(&table)) {
        each_item(json_at(probe, "parameters"), i, parameter) {
            table_fields(&table, parameter);
            if (*json_text_at(parameter, "choices"))
                emit(out, ": %s", json_text_at(parameter, "choices"));
            table_end_row(&table);
        }
    }
    if (json_at(probe, "aliases/0")) {
        emit(out, "    also called  ");
        print_names(out, json_at(probe, "aliases"), "%s");
        emit(out, "\n");
    }
}

static void print_text(struct printer *out, const json_t *probes, bool has_kvm, bool detailed)
{
    struct column columns[] = {
        {"probe", .width = 22, "name"},
        {"", .width = 1},
        {"here", .width = 4},
        {"what it times (* in the default set)", .path = "meaning"},
    };
    struct table table = {out, columns, COUNT_OF(columns)};

    while (table_pass(&table)) {
        each_item(probes, i, probe) {
            bool available = json_is_true(json_at(probe, "available"));

            table_fields(&table, probe);
            table_cell(&table, json_is_true(json_at(probe, "default")) ? "*" : "");
            table_cell(&table, available ? "yes" : "no");
            table_fields(&table, probe);
            table_end_row(&table);
            if (has_kvm && !available)
                table_note(&table, 3, phrase_of("(%s)", json_text_at(probe, "reason")).text);
            if (detailed)
                print_details(out, probe);
        }
    }
}

static void print_markdown(struct printer *out, const json_t *probes)
{
    struct column columns[] = {
        {"probe"}, {"what it times", .path = "meaning"}, {"parameters"}, {"in kvm-unit-tests"}};
    struct table table = {out, columns, COUNT_OF(columns)};

    while (table_pass(&table)) {
        each_item(probes, i, probe) {
            table_cell(&table, "");
            emit(out, json_is_true(json_at(probe, "default")) ? "`%s` *" : "`%s`",
                 json_text_at(probe, "name"));
            table_fields(&table, probe);
            table_cell(&table, "");
            print_names(out, json_at(probe, "parameters"), "%s");
            table_cell(&table, "");
            print_names(out, json_at(probe, "aliases"), "`%s`");
            table_end_row(&table);
        }
    }
}

static int list(struct invocation *call, struct error *error)
{
    static const char *const layouts[] = {"table", "json", "markdown", "names", NULL};
    int layout = option_choice(call, "format", layouts, error);
    struct settings settings = settings_default();
    struct error obstacle = {0};
    struct selection selection;

    TRY(layout);
    TRY(read_settings(call, &settings, error));
    TRY(read_probes_or_exits(call, &selection, error));
    if (!call->word_count)
        catalogue_all(&selection);
    TRY(output_open(&call->output, call->path, error));

    bool has_kvm = layout <= LAYOUT_JSON &&
                   open_host(call, (struct host_options){0}, &obstacle) == 0 &&
                   host_check_kvm(&call->host, &obstacle) == 0;
    struct printer out = {call->output.stream,
                          layout == LAYOUT_MARKDOWN ? SYNTAX_MARKDOWN : SYNTAX_TEXT,
                          {.terminal = isatty(fileno(call->output.stream))}};
    json_t *document = temporary(json_pack("{s[]}", "probes"));
    json_t *probes = json_at(document, "probes");

    for (size_t i = 0; i < selection.count; i++)
        json_push(probes, describe(&selection.choices[i], call->plan.host, &settings, obstacle));
    if (obstacle.code)
        fprintf(stderr, "exitlab: no probe can run here: %s\n", obstacle.message);
    if (layout == LAYOUT_JSON)
        write_json(out.stream, document, NULL);
    else if (layout == LAYOUT_TABLE)
        print_text(&out, probes, has_kvm, call->word_count);
    else if (layout == LAYOUT_MARKDOWN)
        print_markdown(&out, probes);
    else
        each_item(probes, i, probe)
            emit(&out, "%s\n", json_text_at(probe, "name"));
    printer_close(&out);
    return STATUS_DONE;
}

static const struct option_spec options[] = {
    {"format", "FORMAT", "table (default), json, markdown or names"},
    {"output", "FILE", "write there, replacing the file only when complete", 'o'},
    {0},
};

const struct command list_command = {
    .name = "list",
    .operands = "[PROBE|FAMILY|GLOB]...",
    .purpose = FOR_MEASURING,
    .summary = "the probes and whether each can run here; with names, their parameters too",
    .options = {options, device_options, setting_options},
    .everyday = "format smp set",
    .no_use_for = "samples time warm-up runs timeout env score cost",
    .run = list,
};
