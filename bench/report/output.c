#include "bench/report/output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vmm/util.h"

#define PERMISSION_BITS 0777
#define NEW_FILE_MODE 0666 /* before the umask */
#define NAME_ATTEMPTS 100

static bool is_standard_output(const char *path)
{
    return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

/* The name ends in .tmp, so that collectors which watch the folder pass over it. */
static int create_temporary(struct output *output)
{
    const char *slash = strrchr(output->path, '/');
    int folder_length = slash ? (int)(slash - output->path) + 1 : 0;

    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *name;

        if (asprintf(&name, "%.*s.exitlab-%d-%d.tmp", folder_length, output->path, getpid(),
                     attempt) < 0)
            return -1;
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (fd >= 0) {
            output->temporary = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_descriptor(struct output *output, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool replaces = exists && S_ISREG(old.st_mode);

    output->path = replaces ? realpath(path, NULL) : strdup(path); /* a symbolic link stays one */
    if (!output->path || (!exists && (errno != ENOENT || !*path)) ||
        (replaces && access(path, W_OK)))
        return -1;
    if (exists && !replaces)
        return open(path, O_WRONLY | O_CLOEXEC);

    int fd = create_temporary(output);
    if (fd >= 0 && replaces)
        fchmod(fd, old.st_mode & PERMISSION_BITS);
    return fd;
}

int output_open(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){.stream = stdout};
    if (is_standard_output(path))
        return 0;

    int fd = open_descriptor(output, path);
    output->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (output->stream)
        return 0;

    int status =
        error_errno(error, "cannot write '%s' (choose a file in a folder you can write to)", path);
    close_if_open(fd);
    output_close(output, status, error);
    return status;
}

int output_check(const char *path, struct error *error)
{
    struct output output;
    struct stat target;

    /* Opening a named pipe would block, and closing it would give its reader end of file. */
    if (is_standard_output(path) || (stat(path, &target) == 0 && S_ISFIFO(target.st_mode)))
        return 0;
    if (output_open(&output, path, error) < 0) {
        error->kind = ERROR_INPUT;
        return error->code;
    }
    output_close(&output, -ECANCELED, error);
    return 0;
}

int output_close(struct output *output, int status, struct error *error)
{
    if (status >= 0 && (fflush(output->stream) || ferror(output->stream) ||
                        (output->temporary && (fsync(fileno(output->stream)) ||
                                               rename(output->temporary, output->path)))))
        status = error_errno(error, "cannot write %s",
                             output->path ? output->path : "to standard output");
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (status < 0 && output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    *output = (struct output){0};
    return status;
}

bool output_wants_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");

    return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
           !(terminal && !strcmp(terminal, "dumb"));
}
