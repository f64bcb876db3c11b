#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest/linux/doorbell.h"
#include "guest/linux/exec.h"

/* A line of /proc/PID/stat is "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
static bool kill_if_child(const char *pid, char *name, size_t size)
{
    char line[512];

    snprintf(line, sizeof(line), "/proc/%s/stat", pid);

    int fd = open(line, O_RDONLY | O_CLOEXEC);
    ssize_t bytes = read(fd, line, sizeof(line) - 1);

    close(fd);
    line[bytes > 0 ? bytes : 0] = '\0';

    const char *start = strchr(line, '('), *end = strrchr(line, ')');

    if (!start || !end || strtol(end + strlen(") S "), NULL, 10) != getpid())
        return false;
    snprintf(name, size, "%.*s", (int)(end - start - 1), start + 1);
    return kill((pid_t)strtol(line, NULL, 10), SIGKILL) == 0;
}

/* We are a subreaper, so the children of each that is killed become ours in turn. */
uint64_t reap_all(char *name, size_t size)
{
    uint64_t all = 0, killed;

    do {
        DIR *processes = opendir("/proc");

        killed = 0;
        for (const struct dirent *entry; processes && (entry = readdir(processes));)
            killed +=
                strtol(entry->d_name, NULL, 10) > 0 && kill_if_child(entry->d_name, name, size);
        if (processes)
            closedir(processes);
        for (uint64_t i = 0; i < killed; i++)
            wait(NULL);
        all += killed;
    } while (killed);
    return all;
}

/* It follows no link, and the command may have taken away our rights to its folders. */
static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    fchmodat(parent, name, S_IRWXU, 0);

    DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));

    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(dirfd(folder), entry->d_name);
    if (folder)
        closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void reaper_supervise(const char *root)
{
    char folder[sizeof(block->command.root)], unused[16];

    snprintf(folder, sizeof(folder), "%s", root);
    check(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "adopt the command's orphans");

    pid_t worker = fork();

    check(worker >= 0, "start a process");
    if (worker == 0) {
        check(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "adopt the command's orphans");
        return;
    }
    signal(SIGHUP, SIG_IGN);
    doorbell_await_end();
    reap_all(unused, sizeof(unused));
    remove_tree(AT_FDCWD, folder);
    _exit(EXIT_SUCCESS);
}
