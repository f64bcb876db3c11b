/* The guest decodes its own topology; this holds what it finds against the request. */
#include "bench/measure/run.h"
#include "tests/support/measure.h"

static void assert_guest_sees(const char *assignments)
{
    struct settings settings = test_settings(assignments);
    const struct topology *shape = &settings.topology;
    uint32_t sharing_a_cache = shape->clusters * shape->cores * shape->threads;
    struct error error;
    struct job job;
    int status = job_configure(&job, test_host(), &(struct choice){catalogue_find("control.empty")},
                               &settings, &error);

    job_free(&job);
    if (status < 0) {
        assert_true(shape->dies > 1 || strstr(error.message, "limit") ||
                    error.kind == ERROR_UNSUPPORTED);
        print_message("%s: %s\n", assignments, error.message);
        return;
    }

    struct run *run = test_run("control.empty", assignments);
    for (uint32_t i = 0; i < topology_vcpus(shape); i++) {
        const struct abi_position *seen = &run->vm->vcpus[i].shared->position;
        uint32_t counted =
            (((seen->socket * shape->dies + seen->die) * shape->clusters + seen->cluster) *
                 shape->cores +
             seen->core) *
                shape->threads +
            seen->thread;

        assert_int_equal(counted, i);
        for (uint32_t j = 0; j < i; j++)
            assert_int_equal(seen->last_level_cache ==
                                 run->vm->vcpus[j].shared->position.last_level_cache,
                             i / sharing_a_cache == j / sharing_a_cache);
    }
    test_run_close(run);
}

TEST(topology_the_guest_sees_what_was_asked_for)
{
    assert_guest_sees("smp=1");
    assert_guest_sees("smp=8x1x1");
    assert_guest_sees("smp=2x2x2");
    assert_guest_sees("smp=2x3x1");
    assert_guest_sees("smp=sockets=2,clusters=2,cores=2");
    assert_guest_sees("smp=sockets=2,dies=2,cores=3");
}

TEST(topology_random_shapes_are_seen_as_asked)
{
    uint64_t seed = 7;

    for (int i = 0; i < (test_host()->kind.emulated ? 1 : 30); i++) {
        char text[96];
        int levels[4];

        for (size_t level = 0; level < COUNT_OF(levels); level++)
            levels[level] = 1 + (int)test_random(&seed, test_host()->kind.emulated ? 2 : 3);
        snprintf(text, sizeof(text), "smp=sockets=%d,clusters=%d,cores=%d,threads=%d", levels[0],
                 levels[1], levels[2], levels[3]);
        assert_guest_sees(text);
    }
}

TEST(topology_more_vcpus_than_host_cpus_is_warned_of)
{
    char text[32];

    if (test_host()->allowed.count > 4)
        skip();
    snprintf(text, sizeof(text), "smp=%u", test_host()->allowed.count + 1);
    assert_true(has_warning(measure_ok("control.empty", text), "outnumber"));
    assert_false(has_warning(measure_ok("control.empty", "smp=1"), "outnumber"));
}
