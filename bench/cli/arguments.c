/* Splits a command line into options and operands, with getopt_long. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

enum {
    MAX_OPTIONS = 64,
    OPERAND = 1,        /* getopt's code for a word, when the letters start with '-' */
    FIRST_OPTION = 256, /* our codes for long options, above every letter */
};

struct option_tables {
    const struct option_spec *specs[MAX_OPTIONS];
    struct option long_options[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 3];
    int count;
};

static const struct option_spec help_option = {"help", NULL, "show this help", 'h'};

static void add_option(struct option_tables *tables, const struct option_spec *spec)
{
    if (tables->count == MAX_OPTIONS)
        abort();
    tables->long_options[tables->count] =
        (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                        FIRST_OPTION + tables->count};
    tables->specs[tables->count++] = spec;
    if (spec->letter)
        text_append(tables->letters, sizeof(tables->letters), "%c%s", spec->letter,
                    spec->value ? ":" : "");
}

static const struct option_spec *find_option(const struct option_tables *tables, int code)
{
    for (int i = 0; i < tables->count; i++)
        if (code == FIRST_OPTION + i || (code && code == tables->specs[i]->letter))
            return tables->specs[i];
    return NULL;
}

static int refuse_option(const struct command *command, const struct option_tables *tables,
                         const char *word, struct error *error)
{
    const struct option_spec *spec = find_option(tables, optopt);
    char typed[64] = "";
    struct nearest nearest = {.typed = typed};

    if (spec && spec->value)
        return error_input(error, "--%s needs a value: --%s %s", spec->name, spec->name,
                           spec->value);
    if (spec)
        return error_input(error, "--%s takes no value", spec->name);
    if (optopt)
        return error_input(error, "%s has no option -%c; see 'exitlab %s --help'", command->name,
                           optopt, command->name);
    word += strspn(word, "-");
    text_append(typed, sizeof(typed), "%.*s", (int)strcspn(word, "="), word);
    for (int i = 0; i < tables->count; i++)
        nearest_offer(&nearest, tables->specs[i]->name);
    return error_input(error, "%s has no option --%s; %s'exitlab %s --help' lists them",
                       command->name, typed, nearest_hint(&nearest, "--").text, command->name);
}

bool option_is_in(const char *names, const struct option_spec *spec)
{
    return names && strstr(phrase_of(" %s ", names).text, phrase_of(" %s ", spec->name).text);
}

/* Of an option given twice the last counts, as scripts expect, but never in silence. */
static void warn_of_unused(const struct command *command, const struct invocation *call)
{
    for (const struct given_option *given = call->options;
         given < call->options + call->option_count; given++) {
        const char *last = option_value(call, given->spec->name, "");

        if (option_is_in(command->no_use_for, given->spec))
            fprintf(stderr, "exitlab: warning: --%s is not used: it does not apply to %s\n",
                    given->spec->name, command->name);
        else if (!given->spec->repeats && strcmp(given->value, last) != 0)
            fprintf(stderr, "exitlab: warning: --%s %.60s is not used: --%s %.60s comes after it\n",
                    given->spec->name, given->value, given->spec->name, last);
    }
}

int arguments_parse(const struct command *command, char *const *line, struct invocation *call,
                    struct error *error)
{
    struct option_tables tables = {.letters = "-:"};
    size_t most_options = 1; /* bundled letters can make several of one word */
    int count = 0;
    int code;

    add_option(&tables, &help_option);
    for (size_t group = 0; group < MAX_OPTION_GROUPS; group++)
        for (const struct option_spec *spec = command->options[group]; spec && spec->name; spec++)
            add_option(&tables, spec);
    for (; line[count]; count++)
        most_options += strlen(line[count]);
    *call = (struct invocation){
        .line = line,
        .words = calloc((size_t)count + 1, sizeof(*call->words)),
        .options = calloc(most_options, sizeof(*call->options)),
    };
    if (!call->words || !call->options)
        return error_no_memory(error);

    optind = 0;
    while ((code = getopt_long(count, line, tables.letters, tables.long_options, NULL)) != -1) {
        const struct option_spec *spec = find_option(&tables, code);

        if (code == OPERAND)
            call->words[call->word_count++] = optarg;
        else if (spec)
            call->options[call->option_count++] =
                (struct given_option){spec, spec->value ? optarg : "", call->word_count};
        else
            return refuse_option(command, &tables, line[optind - 1], error);
    }
    if (command->takes_command && optind == count && !strcmp(line[count - 1], "--"))
        return error_input(error, "nothing follows --; name the command to measure");
    if (command->takes_command && optind < count)
        call->command = &line[optind];
    while (optind < count && !call->command)
        call->words[call->word_count++] = line[optind++];
    if (call->word_count && !command->operands)
        return error_input(error, "%s takes options only, not '%.60s'; see 'exitlab %s --help'",
                           command->name, call->words[0], command->name);
    warn_of_unused(command, call);
    call->path = option_value(call, "output", NULL);
    return 0;
}

const char *option_value(const struct invocation *call, const char *name, const char *fallback)
{
    for (size_t i = call->option_count; i-- > 0;)
        if (!strcmp(call->options[i].spec->name, name))
            return call->options[i].value;
    return fallback;
}

bool option_given(const struct invocation *call, const char *name)
{
    return option_value(call, name, NULL) != NULL;
}

int option_choice(const struct invocation *call, const char *name, const char *const *choices,
                  struct error *error)
{
    return parse_choice(phrase_of("--%s", name).text, option_value(call, name, choices[0]), choices,
                        error);
}
