#include "bench/util/text_file.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vmm/text.h"

#define FIRST_READ (64 * KIB)
#define UTF8_MARK "\xef\xbb\xbf"

static int refuse_size(uint64_t limit, struct error *error)
{
    return error_input(error, "it is over the limit of %llu MiB; keep a part of it", limit / MIB);
}

/* A pipe has no size, so the limit is also checked while reading. */
static int read_all(int fd, uint64_t limit, struct text_file *file, struct error *error)
{
    struct stat status;
    size_t capacity = 0;

    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit)
        return refuse_size(limit, error);
    while (file->size <= limit) {
        if (file->size == capacity) {
            capacity = min_u64(max_u64(2 * capacity, FIRST_READ), limit + 1);

            char *larger = realloc(file->text, capacity + 1);

            if (!larger)
                return error_no_memory(error);
            file->text = larger;
        }

        ssize_t bytes = read(fd, file->text + file->size, capacity - file->size);

        file->text[file->size += (size_t)(bytes > 0 ? bytes : 0)] = '\0';
        if (bytes <= 0)
            return bytes ? error_input(error, "%m") : 0;
    }
    return refuse_size(limit, error);
}

/*
 * glibc has UCS-2 built in, while UTF-16 is a module that a static program cannot count on. So
 * `encoding` is UCS-2, and the few characters beyond it, such as emoji, are refused.
 */
static int convert(const char *encoding, struct text_file *file, struct error *error)
{
    size_t left = file->size, room = 2 * file->size;
    char *converted = calloc(room + 1, 1), *from = file->text, *to = converted;
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool opened = (intptr_t)converter != -1;

    if (opened && converted)
        iconv(converter, &from, &left, &to, &room);
    if (opened)
        iconv_close(converter);
    free(file->text);
    *file = (struct text_file){converted, (size_t)(to - converted)};
    if (!opened || !converted)
        return error_no_memory(error);
    return left > 1
               ? error_input(error, "it is UTF-16 with characters beyond U+FFFF; save it as UTF-8")
               : 0;
}

int text_file_read(int fd, uint64_t limit, struct text_file *file, struct error *error)
{
    *file = (struct text_file){0};
    TRY(read_all(fd, limit, file, error));
    if (bytes_start_with(file->text, file->size, "\xff\xfe"))
        TRY(convert("UCS-2LE", file, error));
    else if (bytes_start_with(file->text, file->size, "\xfe\xff"))
        TRY(convert("UCS-2BE", file, error));
    if (bytes_start_with(file->text, file->size, UTF8_MARK)) {
        file->size -= strlen(UTF8_MARK);
        memmove(file->text, file->text + strlen(UTF8_MARK), file->size + 1);
    }
    if (file->size > 1 && !file->text[0] != !file->text[1] && !file->text[0] == !file->text[2])
        return error_input(error,
                           "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8");
    return 0;
}
