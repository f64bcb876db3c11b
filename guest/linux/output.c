#include <fcntl.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest/linux/doorbell.h"
#include "guest/linux/exec.h"
#include "guest/linux/workload.h"

#define PIPE_BYTES (1 << 20)
#define KEPT_BYTES (4U << 20)

static char *kept; /* the older half is dropped whenever it runs full */
static size_t length;
static uint64_t total;
static int pipe_out;

int output_open(int *from)
{
    int ends[2];

    check(pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0,
          "keep the command's output");
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES); /* a smaller one only wakes us more often */
    kept = map_memory(2 * KEPT_BYTES + 1);
    *from = pipe_out = ends[0];
    return ends[1];
}

void output_clear(void)
{
    total = length = 0;
}

size_t output_drain(void)
{
    size_t taken = 0;

    /* A writer that never pauses must not keep us from its end. */
    while (taken < PIPE_BYTES) {
        if (length == 2 * KEPT_BYTES) {
            length = KEPT_BYTES;
            memcpy(kept, kept + KEPT_BYTES, KEPT_BYTES);
        }

        ssize_t bytes = read(pipe_out, kept + length, 2 * KEPT_BYTES - length);

        if (bytes <= 0)
            break;
        length += (size_t)bytes;
        taken += (size_t)bytes;
    }
    total += taken;
    return taken;
}

void output_report(void)
{
    size_t bytes = length < LINUX_OUTPUT_BYTES ? length : LINUX_OUTPUT_BYTES;

    memcpy(block->text, kept + length - bytes, bytes);
    block->reply.count = total;
}

/* The command has no locale, so a comma before three digits can only group thousands. */
static bool read_number(const char *text, const char *end, double *number)
{
    char plain[64], *rest;
    size_t used = 0;

    for (; text < end && used + 1 < sizeof(plain); text++)
        if (*text != ',' || strspn(text + 1, "0123456789") != 3)
            plain[used++] = *text;
    plain[used] = '\0';
    *number = strtod(plain, &rest);
    return text == end && rest > plain && !rest[strspn(rest, " .,")] && isfinite(*number) &&
           *number >= 0;
}

int output_figure(const char *pattern, double *figure)
{
    regmatch_t match[2], group = {-1, -1};
    regex_t compiled;

    check(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) == 0, "compile the pattern");
    kept[length] = '\0';
    for (regoff_t from = 0; (size_t)from < length;
         from = match[0].rm_eo + (match[0].rm_eo == from)) {
        match[0] = (regmatch_t){from, (regoff_t)length};
        if (regexec(&compiled, kept, 2, match, REG_STARTEND) != 0)
            break;
        group = match[1].rm_eo > match[1].rm_so ? match[1] : group;
    }
    regfree(&compiled);
    if (group.rm_so < 0)
        return FAILURE_NO_MATCH;
    return read_number(kept + group.rm_so, kept + group.rm_eo, figure) ? 0 : FAILURE_NO_NUMBER;
}
