#include "bench/report/output.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define PERMISSION_BITS 0777
#define NEW_FILE_MODE 0666 /* before the umask */
#define NAME_ATTEMPTS 100
#define MAX_LINKS 40

static bool is_standard_output(const char *path)
{
    return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* With its final slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash - path) + 1 : 0;
}

/* Links in /proc stand for open descriptors, and their text need not be a path. */
static bool is_descriptor(const char *path)
{
    int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statfs system;
    bool in_proc = fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;

    close_if_open(fd);
    return in_proc;
}

/* Returns a new string. Unlike realpath(), it also follows a link to a file that does not exist. */
static char *follow_links(const char *path)
{
    char *current = strdup(path), target[PATH_MAX];

    for (int links = 0; current && links < MAX_LINKS && !is_descriptor(current); links++) {
        ssize_t length = readlink(current, target, sizeof(target));
        char *next;

        if (length <= 0)
            break;
        if (asprintf(&next, "%.*s%.*s", *target == '/' ? 0 : folder_length(current), current,
                     (int)length, target) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

/* Shares the position of our own descriptor, so that neither overwrites what the other wrote. */
static int reopen_descriptor(const char *path, const struct stat *target)
{
    int fd = (int)strtol(path + folder_length(path), NULL, 10);
    struct stat own;

    if (fstat(fd, &own) == 0 && is_same_file(&own, target))
        return fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

/* The file being written, which must not be left behind if memory runs out. */
static const char *unfinished;

__attribute__((destructor)) static void drop_unfinished(void)
{
    if (unfinished)
        unlink(unfinished);
}

static void drop_temporary(struct output *output)
{
    unfinished = NULL;
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    output->temporary = NULL;
}

/* The name ends in .tmp, so that collectors which watch the folder pass over it. */
static int create_temporary(struct output *output)
{
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char *name;

        if (asprintf(&name, "%.*s.exitlab-%d-%d.tmp", folder_length(output->path), output->path,
                     getpid(), attempt) < 0)
            return -1;
        int fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
        if (fd >= 0) {
            unfinished = output->temporary = name;
            return fd;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

/* A new file can stand in for the old only if it gets the same owner, and the old has one name. */
static int open_replacement(struct output *output, const struct stat *old)
{
    int fd = create_temporary(output);

    /* A writable file in a read-only file system's folder is a mount point. */
    if (fd < 0 && errno != EROFS)
        return -1;
    if (fd >= 0 && old->st_nlink == 1 && fchown(fd, old->st_uid, old->st_gid) == 0 &&
        fchmod(fd, old->st_mode & PERMISSION_BITS) == 0)
        return fd;
    close_if_open(fd);
    drop_temporary(output);
    output->in_place = true;
    return memfd_create("exitlab", MFD_CLOEXEC);
}

static int open_descriptor(struct output *output, const char *path)
{
    struct stat old;

    output->path = follow_links(path);
    if (!output->path)
        return -1;
    if (stat(path, &old) < 0)
        return errno == ENOENT && *path ? create_temporary(output) : -1;
    if (is_descriptor(output->path))
        return reopen_descriptor(output->path, &old);
    if (!S_ISREG(old.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    return access(path, W_OK) == 0 ? open_replacement(output, &old) : -1;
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
        errno == ENOMEM
            ? error_no_memory(error)
            : error_errno(error, "cannot write '%s' (choose a file in a folder you can write to)",
                          path);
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
        error->kind = error->code == -ENOMEM ? ERROR_FAILED : ERROR_INPUT;
        return error->code;
    }
    output_close(&output, -ECANCELED, error);
    return 0;
}

int output_check_inputs(const char *path, const char *const *inputs, size_t count,
                        struct error *error)
{
    struct stat target, input;

    if (is_standard_output(path) || stat(path, &target) < 0 || !S_ISREG(target.st_mode))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (stat(strcmp(inputs[i], "-") ? inputs[i] : "/dev/stdin", &input) == 0 &&
            is_same_file(&input, &target))
            return error_input(error, "-o '%s' would overwrite the input '%s'; choose another name",
                               path, inputs[i]);
    return 0;
}

/* The space is reserved first, so that a full disk leaves the old contents as they were. */
static bool copy_in_place(int from, const char *path)
{
    off_t size = lseek(from, 0, SEEK_END), copied = 0;
    int to = open(path, O_WRONLY | O_CLOEXEC);
    bool done = to >= 0 &&
                (!size || fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno == EOPNOTSUPP);

    while (done && copied < size)
        done = sendfile(to, from, &copied, (size_t)(size - copied)) > 0;
    done = done && ftruncate(to, size) == 0 && fsync(to) == 0;
    close_if_open(to);
    return done;
}

static bool publish(struct output *output)
{
    int fd = fileno(output->stream);

    if (fflush(output->stream) || ferror(output->stream) || (output->temporary && fsync(fd)))
        return false;
    if (!output->temporary)
        return !output->in_place || copy_in_place(fd, output->path);
    /* A file that is a mount point, as containers have them, cannot be renamed over. */
    return rename(output->temporary, output->path) == 0 ||
           (errno == EBUSY && copy_in_place(fd, output->path));
}

int output_close(struct output *output, int status, struct error *error)
{
    if (status >= 0 && !publish(output))
        status = error_errno(error, "cannot write %s", output->path ?: "to standard output");
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    drop_temporary(output);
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

const char *output_extension(const char *path)
{
    const char *name = path ? path + folder_length(path) : "";
    struct stat file;

    if (!*name || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return NULL;
    return strrchr(name + 1, '.');
}
