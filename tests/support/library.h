/* Using the public interface from a test. */
#pragma once

#include "exitlab.h"
#include "tests/support/measure.h"

/* For a call on a handle `lab` in scope. */
#define assert_done(call) require((call) == 0, "%s: %s", #call, exitlab_error(lab))
#define assert_refused(call, code, part)           \
    do {                                           \
        assert_int_equal(call, -(code));           \
        assert_contains(exitlab_error(lab), part); \
    } while (0)

/* A handle with one probe selected. Skips the test where there is no KVM. */
static inline struct exitlab *open_on(const char *probe, struct exitlab_options options)
{
    struct exitlab *lab;

    test_host();
    options.size = sizeof(options);
    assert_done(exitlab_open(&lab, &options));
    assert_done(exitlab_select(lab, probe));
    return lab;
}

static inline double number_in(struct exitlab *lab, size_t result, const char *path)
{
    double value;

    assert_done(exitlab_number(lab, result, path, &value));
    return value;
}

/* Whether a warm call on exit.mmio takes just so many exits. It asserts nothing, so that threads
 * and children can use it. */
static inline bool samples_exactly(struct exitlab *lab, uint64_t count)
{
    double samples, operations;

    return exitlab_sample(lab, count) == 0 && exitlab_number(lab, 0, "samples", &samples) == 0 &&
           exitlab_number(lab, 0, "operations", &operations) == 0 && samples == (double)count &&
           operations >= samples;
}

#define NO_OPTIONS ((struct exitlab_options){0})
