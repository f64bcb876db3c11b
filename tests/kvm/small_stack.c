/* An embedder's thread may have a small stack. */
#include <pthread.h>

#include "tests/support/library.h"

#define STACK_BYTES (64 * KIB)

/* Returns the handle if all went well. cmocka cannot fail a test from another thread. */
static void *use_library(void *cpu)
{
    struct exitlab_options options = {.size = sizeof(options)};
    struct exitlab *lab = NULL;
    const char *json;

    if (!exitlab_open(&lab, &options) && !exitlab_select(lab, "ipi.halted") &&
        !exitlab_select(lab, "io.roundtrip") && !exitlab_set(lab, "runs", "1") &&
        !exitlab_set(lab, "samples", "3") && !exitlab_set(lab, "pin", cpu) && !exitlab_run(lab) &&
        !exitlab_sample(lab, 2) && !exitlab_json(lab, &json))
        return lab;
    exitlab_close(lab);
    return NULL;
}

TEST(library_works_on_a_small_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    char cpu[8];
    void *lab;

    snprintf(cpu, sizeof(cpu), "%u", test_host()->allowed.cpus[0]);
    pthread_attr_init(&attributes);
    /* arm64's C library allows no less than 128 KiB. */
    assert_int_equal(
        pthread_attr_setstacksize(&attributes, max_u64(STACK_BYTES, (uint64_t)PTHREAD_STACK_MIN)),
        0);
    assert_int_equal(pthread_create(&thread, &attributes, use_library, cpu), 0);
    pthread_join(thread, &lab);
    pthread_attr_destroy(&attributes);
    assert_non_null(lab);
    assert_true(number_in(lab, 0, "samples") == 2);
    exitlab_close(lab);
}
