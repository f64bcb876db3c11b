#include "bench/command/parcel.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/command/needs.h"
#include "vmm/linux/file.h"
#include "vmm/text.h"

#define MAX_PATH 1024
#define MAX_DEPTH 40 /* of folders, links and libraries, which ends any loop among them */
#define LIBRARY_CACHE "/etc/ld.so.cache"
#define LIBRARY_FOLDERS                                                       \
    "/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib/aarch64-linux-gnu:" \
    "/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"

/* One file on its way in. `to` is as the command will name it. */
struct item {
    const char *from, *to;
    unsigned depth;
    bool lenient; /* it only lies in a folder, so it need not be able to run */
};

static int add(struct parcel *parcel, struct item item, struct error *error);

bool find_program(const char *name, const char *folders, char *found, size_t size)
{
    struct stat file;

    for (size_t length; *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");
        snprintf(found, size, "%.*s/%s", (int)(length ?: 1), length ? folders : ".", name);
        if (stat(found, &file) == 0 && S_ISREG(file.st_mode) && access(found, X_OK) == 0)
            return true;
    }
    return false;
}

static bool is_under(const char *path, const char *folder)
{
    return !strncmp(path, folder, strlen(folder)) &&
           (!path[strlen(folder)] || path[strlen(folder)] == '/');
}

/* Returns 1 if the path is new, and 0 if it was there already. */
static int record(struct parcel *parcel, const char *path, const char *source,
                  const struct stat *file, struct error *error)
{
    uint64_t bytes = S_ISLNK(file->st_mode)   ? strlen(source)
                     : S_ISREG(file->st_mode) ? (uint64_t)file->st_size
                                              : 0;

    if (json_object_get(parcel->seen, path))
        return 0;
    if (is_under(path, "/dev") || is_under(path, "/proc") || is_under(path, "/sys") ||
        is_under(path, "/init"))
        return error_input(error,
                           "the guest has its own %s; put the file in by a relative path, as in "
                           "--put PATH:NAME",
                           path);
    parcel->bytes += align_up(bytes, (uint64_t)getpagesize());
    if (parcel->bytes > PARCEL_MAX_BYTES || parcel->count == PARCEL_MAX_FILES)
        return error_input(
            error, "with %s the files are over the limit of %llu MiB or %d files; put in less",
            source, PARCEL_MAX_BYTES / MIB, PARCEL_MAX_FILES);

    struct initramfs_file *files = reallocarray(parcel->files, parcel->count + 1, sizeof(*files));

    if (!files)
        return error_no_memory(error);
    parcel->files = files;
    files[parcel->count++] = (struct initramfs_file){strdup(path), strdup(source), file->st_mode,
                                                     (uint32_t)file->st_mtime, bytes};
    parcel->seen = parcel->seen ?: json_object();
    if (!files[parcel->count - 1].path || !files[parcel->count - 1].source ||
        json_object_set_nocheck(parcel->seen, path, json_true()))
        return error_no_memory(error);
    return 1;
}

/*
 * Walks `path` from the folder `place`, and leaves in `place` where it ends. It records the folders
 * on the way and, outside PARCEL_ROOT, the host's links: programs name one file in several ways.
 */
static int walk(struct parcel *parcel, char *place, const char *path, unsigned depth,
                struct error *error)
{
    static const struct stat folder = {.st_mode = S_IFDIR | ACCESSPERMS};
    char target[MAX_PATH];

    if (*path == '/')
        *place = '\0';
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (*place)
            TRY(record(parcel, place, place, &folder, error));
        if (length == 2 && !strncmp(path, "..", 2) && *place)
            *strrchr(place, '/') = '\0';
        if (strspn(path, ".") == length && length <= 2)
            continue;
        if (strlen(place) + length + 2 > MAX_PATH || depth > MAX_DEPTH)
            return error_input(error, "the path %.200s is too long, or its links form a loop",
                               place);
        text_append(place, MAX_PATH, "/%.*s", (int)length, path);

        ssize_t bytes =
            is_under(place, PARCEL_ROOT) ? -1 : readlink(place, target, sizeof(target) - 1);

        if (bytes <= 0)
            continue;
        target[bytes] = '\0';
        TRY(record(parcel, place, target, &(struct stat){.st_mode = S_IFLNK | ACCESSPERMS}, error));
        *strrchr(place, '/') = '\0';
        TRY(walk(parcel, place, target, depth + 1, error));
    }
    return 0;
}

static bool is_our_library(const char *path)
{
    struct needs *needs = malloc(sizeof(*needs));
    struct error ignored;
    struct span file;
    bool ours = needs && file_map("", path, &file, &ignored) == 0;

    if (ours) {
        needs_read(file, needs);
        ours = needs->kind == PROGRAM_ELF;
        file_unmap(&file);
    }
    free(needs);
    return ours;
}

/* $ORIGIN stands for the folder of the file that asks, which is `user`. */
static struct phrase library_in(const char *folder, size_t length, const char *user,
                                const char *name)
{
    size_t origin = !strncmp(folder, "$ORIGIN", 7) ? 7 : !strncmp(folder, "${ORIGIN}", 9) ? 9 : 0;
    int prefix = origin ? (int)(basename(user) - user) : 0;

    return phrase_of("%.*s%s%.*s/%s", prefix, user, origin ? "." : "", (int)(length - origin),
                     folder + origin, name);
}

/* Returns 1 if one of the folders has it. */
static int add_from(struct parcel *parcel, struct item user, const char *folders, const char *name,
                    struct error *error)
{
    for (size_t length; *folders; folders += length + (folders[length] == ':')) {
        length = strcspn(folders, ":");

        struct phrase from = library_in(folders, length, user.from, name);
        struct phrase to = library_in(folders, length, user.to, name);

        if (length && is_our_library(from.text))
            return add(parcel, (struct item){from.text, to.text, user.depth + 1, user.lenient},
                       error)
                       ?: 1;
    }
    return 0;
}

/* The cache may list one for each level of the instruction set, among which ld.so chooses. */
static int add_cached(struct parcel *parcel, struct item user, const char *name,
                      struct error *error)
{
    struct span cache = {0};
    struct error ignored;
    int found = 0;
    size_t index = 0;

    file_map("", LIBRARY_CACHE, &cache, &ignored);
    for (const char *path; found >= 0 && (path = cached_library(cache, name, &index));)
        if (is_our_library(path))
            found =
                add(parcel, (struct item){path, path, user.depth + 1, user.lenient}, error) ?: 1;
    file_unmap(&cache);
    return found > 0 ? add(parcel, (struct item){LIBRARY_CACHE, LIBRARY_CACHE}, error) ?: 1 : found;
}

/* ld.so takes a library that it has loaded already, wherever another file found it. */
static bool has_library(const struct parcel *parcel, const char *name)
{
    for (size_t i = 0; i < parcel->count; i++)
        if (!strcmp(basename(parcel->files[i].path), name))
            return true;
    return false;
}

static int add_library(struct parcel *parcel, struct item user, const char *run_path,
                       const char *name, struct error *error)
{
    if (strchr(name, '/'))
        return add(parcel, (struct item){name, name, user.depth + 1, user.lenient}, error);

    int found = add_from(parcel, user, parcel->library_path, name, error)
                    ?: add_from(parcel, user, run_path, name, error)
                    ?: add_cached(parcel, user, name, error)
                    ?: add_from(parcel, user, LIBRARY_FOLDERS, name, error);

    if (!found && !user.lenient && !has_library(parcel, name))
        return error_input(error,
                           "%s needs the library %s, which was not found; name its folder with "
                           "--env LD_LIBRARY_PATH=FOLDER",
                           user.from, name);
    return found < 0 ? found : 0;
}

static int add_needed(struct parcel *parcel, struct item item, const struct needs *needs,
                      struct error *error)
{
    const char *interpreter = needs->interpreter;
    char found[256];

    if (*interpreter && access(interpreter, X_OK) == 0)
        TRY(add(parcel, (struct item){interpreter, interpreter, item.depth + 1}, error));
    else if (*interpreter && !item.lenient)
        return error_input(
            error,
            strchr(interpreter, '\r')
                ? "%s has Windows line ends, so its interpreter %.*s is not found; convert it with "
                  "dos2unix"
                : "%s needs the interpreter %.*s, which is not on this host; install it",
            item.from, (int)strcspn(interpreter, "\r"), interpreter);
    if (*needs->through_env && find_program(needs->through_env, parcel->path, found, sizeof(found)))
        TRY(add(parcel, (struct item){found, found, item.depth + 1}, error));
    else if (*needs->through_env && !item.lenient)
        return error_input(
            error, "%s needs %s, which is not on the command's PATH; give one with --env PATH=...",
            item.from, needs->through_env);
    for (size_t i = 0; i < needs->count; i++) {
        TRY(add_library(parcel, item, needs->run_path, needs->libraries[i], error));
        /* glibc loads this by itself when a thread exits or is cancelled. */
        if (!strcmp(needs->libraries[i], "libc.so.6"))
            TRY(add_library(parcel, (struct item){item.from, item.to, item.depth, true}, "",
                            "libgcc_s.so.1", error));
    }
    return 0;
}

static int add_needs_of(struct parcel *parcel, struct item item, struct error *error)
{
    struct needs *needs = malloc(sizeof(*needs));
    char *real = realpath(item.from, NULL);
    struct span file = {0};
    int status =
        needs && real ? file_map("the file", item.from, &file, error) : error_no_memory(error);

    if (status == 0) {
        needs_read(file, needs);
        item.from = real;
        status = add_needed(parcel, item, needs, error);
    }
    file_unmap(&file);
    free(real);
    free(needs);
    return status;
}

/* A link that leads nowhere, and a device or a socket, are left out. */
static int add_contents(struct parcel *parcel, struct item item, struct error *error)
{
    DIR *folder = opendir(item.from);
    int status = folder ? 0 : error_input(error, "cannot read the folder %s: %m", item.from);
    char from[2 * MAX_PATH], to[2 * MAX_PATH];
    struct stat file;

    for (const struct dirent *entry; status == 0 && (entry = readdir(folder));) {
        snprintf(from, sizeof(from), "%s/%s", item.from, entry->d_name);
        snprintf(to, sizeof(to), "%s/%s", item.to, entry->d_name);
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            stat(from, &file) == 0 && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
            status = add(parcel, (struct item){from, to, item.depth + 1, true}, error);
    }
    if (folder)
        closedir(folder);
    return status;
}

static int add(struct parcel *parcel, struct item item, struct error *error)
{
    char place[MAX_PATH] = "";
    struct stat file;

    if (stat(item.from, &file) || access(item.from, R_OK))
        return error_input(error, "cannot read %s: %m", item.from);
    if (!S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode))
        return error_input(error, "%s is neither a file nor a folder; save it as a file",
                           item.from);
    snprintf(place, sizeof(place), "%s", parcel->folder);
    TRY(walk(parcel, place, item.to, item.depth, error));
    item.to = place;

    /* A folder may be there already as the way to something else, so its contents have a mark. */
    struct phrase mark =
        phrase_of("%llx %llx %s", (long long)file.st_dev, (long long)file.st_ino, place);
    int is_new = record(parcel, *place ? place : "/", item.from, &file, error);

    TRY(is_new);
    if (S_ISREG(file.st_mode))
        return is_new && file.st_size ? add_needs_of(parcel, item, error) : 0;
    if (json_object_get(parcel->seen, mark.text))
        return 0;
    json_object_set_nocheck(parcel->seen, mark.text, json_true());
    return add_contents(parcel, item, error);
}

int parcel_add(struct parcel *parcel, const char *from, const char *to, struct error *error)
{
    /* The working folder is there even if nothing lies in it. */
    char place[MAX_PATH] = "";

    TRY(walk(parcel, place, phrase_of("%s/.", parcel->folder).text, 0, error));
    return add(parcel, (struct item){from, to}, error);
}

static bool copy_file(const struct initramfs_file *file, const char *path)
{
    const struct timespec times[2] = {{file->modified}, {file->modified}};
    int from = open(file->source, O_RDONLY | O_CLOEXEC);
    int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    ssize_t bytes;

    while ((bytes = sendfile(to, from, NULL, INT_MAX)) > 0)
        continue;

    bool done = bytes == 0 && fchmod(to, file->mode & ACCESSPERMS) == 0 && futimens(to, times) == 0;

    close_if_open(from);
    close_if_open(to);
    return done;
}

int parcel_unpack(const struct parcel *parcel, const char *root, struct error *error)
{
    char path[2 * MAX_PATH];

    for (const struct initramfs_file *file = parcel->files; file < parcel->files + parcel->count;
         file++) {
        if (!is_under(file->path, PARCEL_ROOT))
            continue;
        snprintf(path, sizeof(path), "%s%s", root, file->path);
        if (S_ISDIR(file->mode) ? mkdir(path, S_IRWXU) < 0 : !copy_file(file, path))
            return error_errno(error, "cannot copy %s to %s", file->source, root);
    }
    return 0;
}

void parcel_free(struct parcel *parcel)
{
    for (size_t i = 0; i < parcel->count; i++) {
        free(parcel->files[i].path);
        free(parcel->files[i].source);
    }
    free(parcel->files);
    json_decref(parcel->seen);
}
