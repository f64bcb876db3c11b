/* The user's own command, from its start to the end of the last process that it started. */
#include "guest/linux/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/linux/doorbell.h"
#include "guest/linux/workload.h"

#define GRACE_NS (2 * NS_PER_S) /* for its other processes, once the command itself has ended */
#define REST_MS 20
#define MUCH_OUTPUT 0x8000

static const char *path;
static char **words, **variables;
static posix_spawn_file_actions_t redirections;
static posix_spawnattr_t attributes;
static struct pollfd events[2]; /* children's changes of state, then their output */
static double figures;
static char left[sizeof(block->reply.left)];

static char **take_list(char **next, uint32_t count)
{
    char **list = map_memory((count + 1) * sizeof(char *));

    for (uint32_t i = 0; i < count; i++, *next += strlen(*next) + 1)
        list[i] = *next;
    return list;
}

static void prepare_exec(void)
{
    struct linux_command *command = &block->command;
    char *next = command->words;
    sigset_t children, none;

    if (*command->root)
        reaper_supervise(command->root);
    run_on(0, setup.cpu_count);
    path = *take_list(&next, 1);
    words = take_list(&next, command->word_count);
    variables = take_list(&next, command->variable_count);

    int output = output_open(&events[1].fd);

    sigemptyset(&none);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    events[0].fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    events[0].events = events[1].events = POLLIN;

    /* In a session of its own, it cannot signal us by its group. */
    check(events[0].fd >= 0 && !posix_spawnattr_init(&attributes) &&
              !posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK) &&
              !posix_spawnattr_setsigmask(&attributes, &none) &&
              !posix_spawn_file_actions_init(&redirections) &&
              !posix_spawn_file_actions_addchdir_np(&redirections, command->folder) &&
              !posix_spawn_file_actions_addopen(&redirections, STDIN_FILENO, "/dev/null", O_RDONLY,
                                                0) &&
              !posix_spawn_file_actions_adddup2(&redirections, output, STDOUT_FILENO) &&
              !posix_spawn_file_actions_adddup2(&redirections, output, STDERR_FILENO),
          "set up the command");
}

/* After a little output we leave the pipe alone for a while, so that few writes wake us. */
static void await_event(bool is_overdue_soon)
{
    static bool resting;
    struct signalfd_siginfo unused;

    poll(events, resting ? 1 : 2, resting || is_overdue_soon ? REST_MS : -1);
    while (read(events[0].fd, &unused, sizeof(unused)) > 0)
        continue;

    size_t bytes = output_drain();

    resting = bytes > 0 && bytes < MUCH_OUTPUT;
}

/* Returns the command's status. What is still there after the grace is killed, and is not timed. */
static int await_tree(pid_t command, uint64_t *ended)
{
    uint64_t deadline_ns = 0;
    int status = 0, change;

    for (pid_t pid; (pid = waitpid(-1, &change, WNOHANG | WUNTRACED | WCONTINUED)) >= 0;) {
        if (pid == 0 && deadline_ns && (status || clock_ns(CLOCK_MONOTONIC) > deadline_ns)) {
            counters[COUNTER_PROCESSES_LEFT] += reap_all(left, sizeof(left));
            return status;
        }
        if (pid == 0) {
            await_event(deadline_ns);
        } else if (WIFSTOPPED(change) || WIFCONTINUED(change)) {
            block->reply.stopped = WIFSTOPPED(change);
        } else {
            *ended = timed_end();
            status = pid == command ? change : status;
            deadline_ns = pid == command ? clock_ns(CLOCK_MONOTONIC) + GRACE_NS : deadline_ns;
        }
    }
    return status;
}

static void fail_with_output(enum linux_failure failure)
{
    output_report();
    block->reply.failed = failure;
    doorbell_ring();
    _exit(EXIT_FAILURE);
}

static void sample_exec(struct abi_sample *sample, uint64_t repeat)
{
    double figure = 0;
    pid_t command;

    (void)repeat;
    output_clear();

    uint64_t start = timed_begin(), ended = start;

    errno = posix_spawn(&command, path, &redirections, &attributes, words, variables);
    check(!errno, "start the command");
    block->reply.status = (uint64_t)await_tree(command, &ended);
    *sample = (struct abi_sample){start, {ended - start}};
    while (output_drain())
        continue;
    if (block->reply.status)
        fail_with_output(FAILURE_STATUS);

    int failure = *block->command.pattern ? output_figure(block->command.pattern, &figure) : 0;

    if (failure)
        fail_with_output((enum linux_failure)failure);
    figures += figure;
    counters[COUNTER_PROGRAMS_PASSED]++;
}

void exec_count(struct linux_reply *reply)
{
    reply->figures = figures;
    memcpy(reply->left, left, sizeof(left));
}

const struct workload exec_workload = {"linux.exec", prepare_exec, sample_exec};
