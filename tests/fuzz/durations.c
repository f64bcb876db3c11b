#include "bench/util/durations.h"

#include "tests/fuzz/fuzz.h"

static void check(int status, struct durations *durations, const struct error *error)
{
    must(status == 0 || (error->kind == ERROR_INPUT && *error->message));
    must(status < 0 || (durations->count > 0 && durations->count <= MAX_DURATIONS));
    for (size_t i = 0; status == 0 && i < durations->count; i++)
        must(durations->ns[i] <= NS_PER_S);
    free(durations->ns);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *contents = calloc(size + 1, 1);
    struct durations durations;
    struct error error;

    must(contents);
    memcpy(contents, data, size);
    if (*contents != '@' && durations_vary(contents))
        check(durations_load("idle", contents, NS_PER_S, &durations, &error), &durations, &error);
    check(durations_parse("file", contents, size, NS_PER_S, &durations, &error), &durations,
          &error);
    free(contents);
    return 0;
}
