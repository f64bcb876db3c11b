/* The user's own program, from its start to its end. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/linux/workload.h"

#define MAX_FILE_BYTES (1ULL << 30)

static const char *path;
static char *words[LINUX_TEXT_BYTES / 2 + 2];
static posix_spawn_file_actions_t redirections;
static struct rlimit file_size;
static int output, status;

/* Splits in place at blanks, except between single or double quotes, which are removed. */
static void split_words(char *text, char **word)
{
    for (char *next = text; *(next += strspn(next, " \t"));) {
        char quote = 0;

        for (*word++ = text; *next && (quote || !strchr(" \t", *next)); next++) {
            if (*next == quote)
                quote = 0;
            else if (!quote && strchr("'\"", *next))
                quote = *next;
            else
                *text++ = *next;
        }
        if (quote)
            fail("args has a %c that is not closed", quote);
        next += *next != '\0';
        *text++ = '\0';
    }
}

/* The output is held in memory, which a program that never stops writing would use up. */
static void limit_files(void)
{
    check(getrlimit(RLIMIT_FSIZE, &file_size) == 0, "read the limit on files");
    if (file_size.rlim_cur > MAX_FILE_BYTES)
        file_size.rlim_cur = MAX_FILE_BYTES;
    check(setrlimit(RLIMIT_FSIZE, &file_size) == 0, "limit the program's output");
}

static void prepare_exec(void)
{
    limit_files();
    run_on(0, setup.cpu_count);
    path = getpid() == 1 ? "/" LINUX_PROGRAM : setup.program;
    words[0] = basename(setup.program);
    split_words(setup.arguments, &words[1]);
    output = memfd_create("output", MFD_CLOEXEC);
    check(output >= 0 && posix_spawn_file_actions_init(&redirections) == 0 &&
              posix_spawn_file_actions_addopen(&redirections, STDIN_FILENO, "/dev/null", O_RDONLY,
                                               0) == 0 &&
              posix_spawn_file_actions_adddup2(&redirections, output, STDOUT_FILENO) == 0 &&
              posix_spawn_file_actions_adddup2(&redirections, output, STDERR_FILENO) == 0,
          "keep the program's output");
}

/* Its environment is empty in both places, so that it does the same work. */
static void run_program(void)
{
    pid_t child;
    int ended;

    errno = posix_spawn(&child, path, &redirections, NULL, words, (char *[]){NULL});
    check(!errno, "start the program");
    check(waitpid(child, &ended, 0) == child, "wait for the program");
    if (WIFSIGNALED(ended) && WTERMSIG(ended) == SIGXFSZ)
        fail("the program's output, or a file of its own, is over the limit of %llu MiB; have it "
             "write less",
             (unsigned long long)file_size.rlim_cur >> 20);
    counters[COUNTER_PROGRAMS_PASSED] += ended == 0;
    status = ended ? ended : status; /* a later success must not hide a failure */
}

static void sample_exec(struct abi_sample *sample, uint64_t repeat)
{
    check(ftruncate(output, 0) == 0 && lseek(output, 0, SEEK_SET) == 0, "empty the output");
    TIME(sample, repeat, run_program());
}

void exec_report(void)
{
    off_t bytes = lseek(output, 0, SEEK_END);
    off_t first = bytes > LINUX_OUTPUT_BYTES ? bytes - LINUX_OUTPUT_BYTES : 0;

    check(pread(output, block->text, LINUX_OUTPUT_BYTES, first) >= 0, "read the output");
    block->reply.count = (uint64_t)bytes;
    block->reply.status = (uint64_t)status;
    status = 0;
}

const struct workload exec_workload = {"linux.exec", prepare_exec, sample_exec};
