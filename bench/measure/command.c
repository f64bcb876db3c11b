#include "bench/measure/command.h"

#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/command/needs.h"
#include "bench/measure/run.h"
#include "bench/util/text.h"
#include "vmm/linux/file.h"
#include "vmm/text.h"

#define QUOTED_BYTES 280 /* of the output, in a message */
#define HOME_BYTES (sizeof("HOME=") + sizeof(((struct linux_command *)0)->folder))
#define WORKING_ROOM (64 * MIB)

const struct parameter parameter_program = {
    "program", "the file of a program, in place of -- COMMAND", PARAMETER_TEXT, ""};
const struct parameter parameter_args = {"args", "that program's arguments; quotes keep blanks",
                                         PARAMETER_TEXT, ""};

bool settings_have_command(const struct settings *settings)
{
    return settings->command || settings_parameter(settings, parameter_program.name);
}

static int add_word(struct user_command *command, const char *word, struct error *error)
{
    if (command->used + strlen(word) + 1 + HOME_BYTES > sizeof(command->shared.words))
        return error_input(error,
                           "the command's words are over the limit of %d KiB; put them in a script",
                           LINUX_WORDS_BYTES / 1024 - 1);
    command->used =
        (size_t)(stpcpy(command->shared.words + command->used, word) - command->shared.words) + 1;
    return 0;
}

static int add_argument(struct user_command *command, const char *word, struct error *error)
{
    command->shared.word_count++;
    return json_push(command->words, json_text(word)) ? add_word(command, word, error)
                                                      : error_no_memory(error);
}

/* Splits at blanks, except between single or double quotes, which are removed. */
static int add_arguments(struct user_command *command, const char *text, struct error *error)
{
    while (*(text += strspn(text, " \t"))) {
        struct phrase word = {""};
        char quote = 0, *end = word.text;

        for (; *text && (quote || !strchr(" \t", *text)); text++) {
            if (*text == quote)
                quote = 0;
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                *end++ = *text;
        }
        if (quote)
            return error_input(error, "args has a %c that is not closed", quote);
        TRY(add_argument(command, word.text, error));
    }
    return 0;
}

/* Of a name that is given twice, the last counts. */
static const char *variable(const struct settings *settings, const char *name, const char *fallback)
{
    size_t length = strcspn(name, "=");

    each_text(settings->env, given) if (!strncmp(given, name, length) && given[length] == '=')
        fallback = given + length + 1;
    return fallback;
}

static int add_variables(struct user_command *command, const struct settings *settings,
                         struct error *error)
{
    each_text(settings->env, given)
    {
        if (variable(settings, given, NULL) != strchr(given, '=') + 1)
            continue;
        command->shared.variable_count++;
        TRY(add_word(command, given, error));
    }
    command->has_home = variable(settings, "HOME", NULL);
    if (variable(settings, "PATH", NULL))
        return 0;
    command->shared.variable_count++;
    return add_word(command, "PATH=" PLAIN_PATH, error);
}

/* A name with no slash is looked for as the user's shell would, unless the command has its own
 * PATH. */
static bool find_on_path(const struct settings *settings, const char *name, struct phrase *found)
{
    return !strchr(name, '/') &&
           (find_program(name, variable(settings, "PATH", ""), found->text, sizeof(found->text)) ||
            find_program(name, getenv("PATH") ?: PLAIN_PATH, found->text, sizeof(found->text)));
}

static int check_runnable(const char *path, struct error *error)
{
    struct needs *needs = malloc(sizeof(*needs));
    struct span file = {0};
    int status = needs ? file_map("the program", path, &file, error) : error_no_memory(error);
    enum program_kind kind = PROGRAM_NONE;

    if (status == 0) {
        needs_read(file, needs);
        kind = needs->kind;
    }
    file_unmap(&file);
    free(needs);
    TRY(status);
    if (kind == PROGRAM_FOREIGN)
        return error_input(
            error, "the program %s is for another architecture; build it for this one", path);
    if (access(path, X_OK))
        return error_input(error, "the program %s is not executable; run 'chmod +x' on it", path);
    if (kind == PROGRAM_NONE)
        return error_input(
            error, "%s is neither a program nor a script; start a script with #!/bin/sh", path);
    return 0;
}

static size_t steps_up(const char *path)
{
    size_t steps = 0;

    while ((path = strstr(path, "../")) && ++steps)
        path += strlen("../");
    return steps;
}

/* A name may hold a colon itself, so it divides only what is not a file as it stands. */
static int put(struct job *job, const char *given, struct error *error)
{
    const char *colon = access(given, F_OK) ? strrchr(given, ':') : NULL;
    struct phrase from =
                      phrase_of("%.*s", colon ? (int)(colon - given) : (int)strlen(given), given),
                  found;

    if (access(from.text, F_OK) && find_on_path(&job->settings, from.text, &found))
        from = found;

    struct phrase to = colon && colon[1] ? phrase_of("%s", colon + 1) : from;

    if (to.text[strlen(to.text) - 1] == '/' && strcmp(to.text, from.text) != 0)
        to = phrase_of("%s%s", to.text, basename(from.text));
    if (!job->guest->has_vm && *to.text == '/' && strcmp(to.text, from.text) != 0)
        add_warning(
            &job->warnings, "put-unused",
            "on the host, %s is the real file and not a copy of %s; a relative GUESTPATH is a "
            "copy on both sides",
            to.text, from.text);
    if (parcel_add(&job->command->parcel, from.text, to.text, error) < 0)
        return error_negative(error_prefix(error, "--put"));
    return 0;
}

static int pack(struct job *job, const char *program, struct error *error)
{
    struct parcel *parcel = &job->command->parcel;
    size_t depth = steps_up(program);

    each_text(job->settings.put, given) depth =
        max_u64(depth, steps_up(phrase_of("%s/", given).text));
    text_append(parcel->folder, sizeof(parcel->folder), PARCEL_ROOT "/work");
    while (depth--)
        text_append(parcel->folder, sizeof(parcel->folder), "/work");
    parcel->path = variable(&job->settings, "PATH", PLAIN_PATH);
    parcel->library_path = variable(&job->settings, "LD_LIBRARY_PATH", "");
    each_text(job->settings.put, given) TRY(put(job, given, error));
    return parcel_add(parcel, program, program, error);
}

int command_configure(struct job *job, struct error *error)
{
    const struct settings *settings = &job->settings;
    const char *name = settings->command ? *settings->command : job_text(job, &parameter_program);
    struct phrase path = phrase_of(*name == '/' || settings->command ? "%s" : "./%s", name);

    if (!*name && !settings->command)
        return error_unsupported(error, "needs a command to run; give it last, after --");
    if (settings->command &&
        (*job_text(job, &parameter_program) || *job_text(job, &parameter_args)))
        return error_input(error,
                           "-- COMMAND takes the place of --set program and args; leave those out");
    if (*settings->score && *settings->cost)
        return error_input(error, "a command has one figure; give either --score or --cost");
    if (!strchr(path.text, '/') && !find_on_path(settings, name, &path))
        return error_input(
            error,
            access(name, F_OK)
                ? "the command '%s' is not found on PATH; install it, or give its path"
                : "the command '%1$s' is not found on PATH; for the file here, write ./%1$s",
            name);
    TRY(check_runnable(path.text, error));

    struct user_command *command = job->command = calloc(1, sizeof(*command));

    if (!command || !(command->words = json_array()))
        return error_no_memory(error);
    snprintf(command->shared.pattern, sizeof(command->shared.pattern), "%s",
             *settings->score ? settings->score : settings->cost);
    TRY(add_word(command, path.text, error));
    TRY(add_argument(command, name, error));
    for (size_t i = 1; settings->command && settings->command[i]; i++)
        TRY(add_argument(command, settings->command[i], error));
    TRY(add_arguments(command, job_text(job, &parameter_args), error));
    TRY(add_variables(command, settings, error));
    return pack(job, path.text, error);
}

void command_free(struct user_command *command)
{
    if (!command)
        return;
    parcel_free(&command->parcel);
    json_decref(command->words);
    free(command);
}

void command_describe(const struct user_command *command, const char *root,
                      struct linux_command *into)
{
    *into = command->shared;
    snprintf(into->root, sizeof(into->root), "%s", root);
    snprintf(into->folder, sizeof(into->folder), "%s%s", into->root, command->parcel.folder);
    if (command->has_home)
        return;
    into->variable_count++;
    stpcpy(stpcpy(into->words + command->used, "HOME="), into->folder);
}

static const char *folder_in_ram(const struct user_command *command)
{
    const char *const folders[] = {getenv("TMPDIR") ?: "/tmp", "/dev/shm",
                                   getenv("XDG_RUNTIME_DIR") ?: "/run", "/tmp"};
    struct statfs system;

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (statfs(folders[i], &system) == 0 && !(system.f_flags & ST_NOEXEC) &&
            access(folders[i], W_OK) == 0 &&
            (system.f_type == RAMFS_MAGIC ||
             (system.f_type == TMPFS_MAGIC &&
              system.f_bavail * (uint64_t)system.f_bsize > command->parcel.bytes + WORKING_ROOM)))
            return folders[i];
    return NULL;
}

bool command_fits_in_ram(const struct user_command *command)
{
    return folder_in_ram(command);
}

int command_make_root(const struct user_command *command, char *root, size_t size,
                      struct error *error)
{
    snprintf(root, size, "%s/exitlab-XXXXXX", folder_in_ram(command) ?: getenv("TMPDIR") ?: "/tmp");
    return mkdtemp(root)
               ? 0
               : error_errno(error, "cannot make the command's folder %s (set TMPDIR)", root);
}

/* Shells and env end such a line in one of these ways, after the program's name. */
static bool find_left_behind(const struct user_command *command, const char *output,
                             struct phrase *found)
{
    static const char *const endings[] = {": not found\n", ": command not found\n",
                                          ": No such file or directory\n"};

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        for (const char *end = output; (end = strstr(end, endings[i])); end++) {
            const char *last = end - (end > output && end[-1] == '\''), *start = last;

            while (start > output && !strchr(" '\n", start[-1]))
                start--;

            struct phrase name = phrase_of("%.*s", (int)(last - start), start);

            *found = name;
            if (*name.text && !strstr(name.text, "/dev/") && !strstr(name.text, "/sys/") &&
                !strstr(name.text, "/proc/") &&
                (access(name.text, F_OK) == 0 ||
                 find_program(name.text, command->parcel.path, found->text, sizeof(found->text))))
                return true;
        }
    }
    return false;
}

static struct phrase last_lines(const char *output)
{
    size_t length = strlen(output);
    struct phrase lines = {""};

    while (length && strchr(" \r\n", output[length - 1]))
        length--;

    const char *start = output + length - min_u64(length, QUOTED_BYTES), *end = output + length;

    if (start > output && memchr(start, '\n', QUOTED_BYTES))
        start = strchr(start, '\n') + 1;
    for (size_t line; start < end; start += line + 1) {
        line = min_u64(strcspn(start, "\n"), (size_t)(end - start));
        if (line)
            text_append(lines.text, sizeof(lines.text), "%s%.*s",
                        *lines.text ? "|" : "its output ends: ", (int)line, start);
    }
    make_printable(lines.text);
    return *lines.text ? lines : (struct phrase){"it printed nothing"};
}

static struct phrase describe_failure(const struct job *job, const struct linux_reply *reply)
{
    const char *option = *job->settings.score ? "--score" : "--cost";
    int status = (int)reply->status;

    if (reply->failed == FAILURE_NO_MATCH)
        return phrase_of("%s '%.60s' matches nothing that the command printed", option,
                         job->command->shared.pattern);
    if (reply->failed == FAILURE_NO_NUMBER)
        return phrase_of("the first group of %s '%.60s' is no number of 0 or more", option,
                         job->command->shared.pattern);
    if (WIFEXITED(status))
        return phrase_of("the command exited with status %d", WEXITSTATUS(status));
    return phrase_of(
        "the command was killed by signal %d (%s)%s", WTERMSIG(status), strsignal(WTERMSIG(status)),
        WTERMSIG(status) == SIGKILL && job->guest->has_vm ? ", perhaps for lack of --memory" : "");
}

int command_check(const struct job *job, const struct linux_reply *reply, const char *output,
                  struct error *error)
{
    struct phrase missing;

    if (job->guest->has_vm && find_left_behind(job->command, output, &missing))
        return error_failed(
            error, ENOENT,
            "the command needs %.100s, which is not in the guest; add --put %.100s; %s",
            missing.text, missing.text, last_lines(output).text);
    if (!reply->failed)
        return 0;
    return error_failed(error, EIO, "%.200s; %s", describe_failure(job, reply).text,
                        last_lines(output).text);
}

const struct metric *command_metric(const struct job *job)
{
    static const struct metric score = {"score", "score", MERGE_SUM, .per_run = true};
    static const struct metric cost = {"score", "cost", MERGE_MEAN, .per_run = true};

    return *job->settings.score ? &score : &cost;
}
