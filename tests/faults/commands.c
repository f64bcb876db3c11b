/* Fails the calls of whole commands, and of reading their files. Run it from the tree's root. */
#include <elf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "bench/cli/command.h"
#include "bench/document/allocate.h"
#include "bench/util/durations.h"
#include "tests/faults/attempts.h"
#include "tests/faults/inject.h"
#include "tests/support/measure.h"
#include "vmm/linux/arch.h"
#include "vmm/linux/file.h"

#define MAX_WORDS 32
#define SAVED "tests/data/exitlab-1.json"
#define VMEXIT "tests/fuzz/seeds/import/vmexit"
#define IDLE_FILE "tests/fuzz/seeds/durations/file"

extern const struct command compare_command, overhead_command, study_command, sweep_command;

struct trial {
    const struct command *command;
    const char *options;
    bool repeatable; /* it writes the same every time */
    json_t **whole;  /* what it wrote with no fault */
};

static FILE *nowhere;

static struct phrase scratch_file(void)
{
    static pid_t parent;

    parent = parent ?: getpid();
    return phrase_of("%s/exitlab-faults-%d", getenv("TMPDIR") ?: "/tmp", parent);
}

/* Runs the command as main() would, without its warnings on our standard error. */
static int invoke(const struct trial *trial, struct error *error)
{
    struct phrase line = phrase_of("%s %s --format json -o %s", trial->command->name,
                                   trial->options, scratch_file().text);
    char *words[MAX_WORDS] = {0}, *rest = line.text;
    FILE *ours = stderr;
    struct invocation call;

    for (size_t i = 0; rest && i + 1 < MAX_WORDS; i++)
        words[i] = strsep(&rest, " ");
    stderr = nowhere; /* a sanitiser still has the descriptor */

    int status = arguments_parse(trial->command, words, &call, error);
    if (status == 0)
        status = trial->command->run(&call, error);
    status = invocation_close(&call, status, error);
    stderr = ours;
    return status;
}

/* What a child hands back, whether it returns or exits for lack of memory. */
static struct outcome {
    int status;
    struct error error;
    const char *failed;
} * outcome;

static void note_fault(void)
{
    outcome->failed = inject_end();
}

static int invoke_in_child(const struct trial *trial, const char **failed, struct error *error)
{
    int ending;

    outcome->status = error_no_memory(&outcome->error);
    unlink(scratch_file().text);
    fflush(NULL);

    pid_t child = fork();

    if (child == 0) {
        atexit(note_fault);
        exit_when_out_of_memory();
        outcome->status = invoke(trial, &outcome->error);
        exit(EXIT_SUCCESS);
    }
    inject_end();
    require(waitpid(child, &ending, 0) == child && WIFEXITED(ending) &&
                (WEXITSTATUS(ending) == 0 || outcome->status == -ENOMEM),
            "the command ended with %#x", ending);
    *failed = outcome->failed;
    *error = outcome->error;
    return outcome->status;
}

/* Figures differ from one measurement to the next, but no part of the document may be missing. */
static void require_whole(const json_t *written, const json_t *whole)
{
    static const char *const lists[] = {"results",      "comparisons",         "against",
                                        "study/tables", "study/tables/0/rows", "study/differences"};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        require(json_array_size(json_at(written, lists[i])) ==
                    json_array_size(json_at(whole, lists[i])),
                "%s is not whole in %s", lists[i], json_dumps(written, 0));
}

static bool try_command(const void *context, const char **failed, struct error *error)
{
    const struct trial *trial = context;
    int status = invoke_in_child(trial, failed, error);

    json_t *written = json_load_file(scratch_file().text, 0, NULL);
    bool exists = unlink(scratch_file().text) == 0;

    /* Memory can run out while the warnings are printed. The file is then already there, whole. */
    require(status < 0 ? !exists || (status == -ENOMEM && written) : written != NULL,
            "status %d does not fit the output", status);
    if (status < 0 && exists)
        require_whole(written, *trial->whole);
    each_item(json_at(written, "results"), i, result)
        if (*failed && *json_text_at(result, "reason"))
            status = error_failed(error, EIO, "%s", json_text_at(result, "reason"));
    if (status == 0 && !*trial->whole)
        *trial->whole = json_incref(written);
    if (status == 0 && trial->repeatable)
        require(json_equal(written, *trial->whole), "%s changed the output", *failed);
    else if (status == 0)
        require_whole(written, *trial->whole);
    json_decref(written);
    return status == 0;
}

/* A document takes thousands of allocations, so only some are failed. Strides are prime. */
static void fail_command(const struct command *command, const char *options, long stride)
{
    json_t *whole = NULL;
    const struct trial trial = {command, options, command == &compare_command, &whole};

    nowhere = fopen("/dev/null", "we");
    outcome =
        mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(fail_in_turn(command->name, try_command, &trial, stride) > 0.5);
    munmap(outcome, sizeof(*outcome));
    fclose(nowhere);
    json_decref(whole);
}

TEST(faults_in_a_comparison_of_boots)
{
    fail_command(&compare_command, "--before " SAVED " " SAVED " --after " SAVED, 101);
}

TEST(faults_in_a_comparison_with_imported_text)
{
    fail_command(&compare_command, VMEXIT " " VMEXIT, 5);
    fail_command(&compare_command, VMEXIT " " SAVED, 37);
}

TEST(faults_in_a_sweep_that_decides)
{
    test_host();
    fail_command(&sweep_command,
                 "exit.mmio --vary delay=0 --vary delay=1us --against delay --decide 5 --budget "
                 "20ms --runs 1 --samples 2",
                 97);
}

TEST(faults_in_the_halt_poll_study)
{
    test_host();
    fail_command(&study_command,
                 "halt-poll --set ceilings=1us --set idle=@" IDLE_FILE " --runs 1 --samples 2",
                 211);
}

TEST(faults_in_overhead)
{
    fail_command(&overhead_command, "linux.yield --device /nonexistent --runs 1 --samples 2", 31);
}

static bool try_idle_file(const void *path, const char **failed, struct error *error)
{
    struct durations durations;
    int status = durations_load("idle", path, NS_PER_S, &durations, error);

    *failed = inject_end();
    free(durations.ns);
    return status == 0;
}

TEST(faults_while_an_idle_file_is_read)
{
    assert_true(fail_in_turn("idle file", try_idle_file, "@" IDLE_FILE, 1) == 1);
}

static bool try_kernel(const void *path, const char **failed, struct error *error)
{
    struct kernel_file file;
    int status = kernel_file_open(&file, path, true, error);

    *failed = inject_end();
    if (status == 0)
        kernel_file_close(&file);
    return status == 0;
}

/* Leaves a stand-in for a kernel in the scratch file. It is only ever read. */
static void pack_kernel(const char *packer)
{
    struct phrase command =
        phrase_of("%s <tests/fuzz/seeds/kernel_image/%s >'%s'", packer,
                  arch_linux.machine == EM_X86_64 ? "bzimage" : "image", scratch_file().text);

    assert_int_equal(system(command.text), 0); /* NOLINT(cert-env33-c): this file's command */
}

static const char *const packers[] = {"gzip", "zstd"};

TEST(faults_while_a_kernel_is_unpacked)
{
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        pack_kernel(packers[i]);
        assert_true(fail_in_turn(packers[i], try_kernel, scratch_file().text, 1) == 1);
    }
    unlink(scratch_file().text);
}

TEST(faults_a_kernel_that_unpacks_past_the_limit_is_not_called_damaged)
{
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        struct error error;
        struct span packed;
        char room[64];

        pack_kernel(packers[i]);
        assert_ok(file_map("the kernel", scratch_file().text, &packed, &error));
        assert_int_equal(kernel_unpack(packed, room, sizeof(room), &error), -EINVAL);
        assert_contains(error.message, "unpacks to more than the limit");
        file_unmap(&packed);
    }
    unlink(scratch_file().text);
}
