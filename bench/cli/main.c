/* Picks the command, prints help and errors, and turns the outcome into an exit status. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bench/cli/command.h"
#include "bench/document/allocate.h"
#include "bench/host/identify.h"
#include "bench/util/parse.h"
#include "vmm/text.h"

#define ENTRY(name) extern const struct command name##_command;
#include "commands.def"
#undef ENTRY

#define ENTRY(name) &name##_command,
const struct command *const commands[] = {
#include "commands.def"
    NULL,
};

static void print_overview(FILE *out)
{
    static const char *const titles[PURPOSES] = {
        [FOR_YOUR_WORKLOAD] = "Your own workload or VM",
        [FOR_MEASURING] = "What exits cost on this host",
        [FOR_RESULTS] = "Saved results",
        [FOR_LEARNING] = "How it works",
    };

    fputs("exitlab measures what KVM exits, HLT, IPIs and TLB flushes cost.\n\n"
          "usage: exitlab COMMAND [OPTION]...\n"
          "       exitlab --help | --version\n",
          out);
    for (enum purpose purpose = 0; purpose < PURPOSES; purpose++) {
        fprintf(out, "\n%s:\n", titles[purpose]);
        for (size_t i = 0; commands[i]; i++)
            if (commands[i]->purpose == purpose)
                fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\nStart with 'exitlab run'. 'exitlab COMMAND --help' lists a command's options.\n", out);
}

static const char *default_of(const struct command *command, const struct option_spec *spec)
{
    for (size_t i = 0; i < COUNT_OF(command->defaults) && command->defaults[i][0]; i++)
        if (!strcmp(command->defaults[i][0], spec->name))
            return command->defaults[i][1];
    return spec->fallback;
}

static void print_options(const struct command *command, bool everyday)
{
    for (size_t group = 0; group < MAX_OPTION_GROUPS; group++) {
        for (const struct option_spec *spec = command->options[group]; spec && spec->name; spec++) {
            char form[64] = "";

            if (option_is_in(command->everyday, spec) != everyday ||
                option_is_in(command->no_use_for, spec) || option_is_in(command->refuses, spec))
                continue;
            if (spec->letter)
                text_append(form, sizeof(form), "-%c, ", spec->letter);
            text_append(form, sizeof(form), "--%s %s", spec->name, spec->value ? spec->value : "");
            printf("  %-22s %s", form, spec->help);
            printf(default_of(command, spec) ? " (default %s)\n" : "\n", default_of(command, spec));
        }
    }
}

static void print_help(const struct command *command)
{
    printf("usage: exitlab %s [OPTION]... %s\n\n%s\n\n", command->name,
           command->operands ? command->operands : "", command->summary);
    print_options(command, true);
    if (command->everyday)
        fputs("\nFurther options:\n", stdout);
    print_options(command, false);
    if (command->details)
        printf("\n%s", command->details);
}

static int find_command(const char *name, const struct command **command, struct error *error)
{
    struct nearest nearest = {.typed = name};

    for (size_t i = 0; commands[i]; i++) {
        *command = commands[i];
        if (!strcmp(name, commands[i]->name))
            return 0;
        nearest_offer(&nearest, commands[i]->name);
    }
    return error_input(error, "no command '%.60s'; %s'exitlab --help' lists them", name,
                       nearest_hint(&nearest, "").text);
}

static int dispatch(char *const *line, struct error *error)
{
    bool wants_help =
        !strcmp(line[0], "help") || !strcmp(line[0], "--help") || !strcmp(line[0], "-h");
    const struct command *command = NULL;
    struct invocation call;

    if (!strcmp(line[0], "--version")) {
        puts("exitlab " EXITLAB_VERSION);
        return STATUS_DONE;
    }
    if (wants_help && !line[1]) {
        print_overview(stdout);
        return STATUS_DONE;
    }
    line += wants_help;
    TRY(find_command(line[0], &command, error));

    int status = arguments_parse(command, line, &call, error);
    if (status == 0 && (wants_help || option_given(&call, "help")))
        print_help(command);
    else if (status == 0)
        status = command->run(&call, error);
    return invocation_close(&call, status, error);
}

static enum exit_status status_for(const struct error *error)
{
    switch (error->kind) {
    case ERROR_INPUT:
        return STATUS_USAGE;
    case ERROR_NO_KVM:
        return STATUS_NO_KVM;
    case ERROR_CANCELLED:
        return STATUS_INTERRUPTED;
    default:
        return STATUS_FAILED;
    }
}

int main(int argc, char **argv)
{
    struct error error = {0};

    if (argc < 2) {
        print_overview(stderr);
        return STATUS_USAGE;
    }
    /* Past a file size limit, a write should fail and be reported, not end the process. */
    signal(SIGXFSZ, SIG_IGN);
    /* vCPU threads seldom allocate; a heap for each would only cost time and address space. */
    mallopt(M_ARENA_MAX, 1);
    exit_when_out_of_memory();
    arch_request_guest_state();

    int status = dispatch(argv + 1, &error);
    if (status >= 0 && (fflush(stdout) || ferror(stdout)))
        status = error_errno(&error, "cannot write to standard output");
    if (status >= 0)
        return status;
    fprintf(stderr, "exitlab: %s\n", error.message);
    return (int)status_for(&error);
}
