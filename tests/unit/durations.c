#include "bench/util/durations.h"

#include <stdio.h>
#include <stdlib.h>

#include "bench/stats/random.h"
#include "tests/support/test.h"

static int parse(const char *text, struct durations *durations, struct error *error)
{
    char *contents = strdup(text);
    int status = durations_parse("f", contents, strlen(text), NS_PER_S, durations, error);

    free(contents);
    return status;
}

TEST(durations_files_as_users_have_them_give_the_same_times)
{
    static const uint64_t wanted[] = {29000, 1500000, 500};
    static const char *const files[] = {
        "29000\n1500000\n500",
        "29us\r\n1.5 ms\r\n500ns\r\n\r\n",
        "29 \u00b5s\r1500\u03bcs\r5e-7 s\r",
        "idle_micros\n29\n1500\n0.5\n",
        "IdleUs\n29\n1500\n0.5\n",
        "@usecs:\n29\n1500\n0.5\n",
        "# unit=us\n29\n1500\n0.5\n",
        "# idle (us) of vCPU 3\n29\n1500\n0.5\n",
        "# from host us-east-1\n# sent to us\n29000\n1500000\n500\n",
        ("# tracer: nop\n v-1 [001] 1.1: kvm_vcpu_wakeup: wait time 29000 ns, polling valid\n"
         " v-1 [001] 1.2: kvm_exit: reason hlt\n v 1 1.3: kvm:kvm_vcpu_wakeup: wait time 1500000 "
         "ns, polling valid\n"
         " v-1 [001] 1.4: kvm_vcpu_wakeup: poll time 500 ns, polling valid\n"),
        "Halts of vCPU 3\n\"Duration (ms)\",\n\"0.029\",\n1.5,\n,\n500ns,\n",
        "# usecs\n  29.0000004\n# a pause\n1.5e3\n\t.5\n",
        "# over 10 s\nduration\n29000\n1500000\n500\n",
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct durations durations;
        struct error error;

        require(parse(files[i], &durations, &error) == 0, "%zu: %s", i, error.message);
        assert_int_equal(durations.count, COUNT_OF(wanted));
        assert_memory_equal(durations.ns, wanted, sizeof(wanted));
        free(durations.ns);
    }
}

TEST(durations_above_the_limit_are_shortened_and_counted)
{
    struct durations durations;
    struct error error;

    assert_ok(parse("91252\n8589893724\n1e999\n", &durations, &error));
    assert_int_equal(durations.shortened, 2);
    assert_int_equal(durations.ns[1], NS_PER_S);
    free(durations.ns);
}

TEST(durations_a_bad_line_is_named)
{
    static const char *const cases[][2] = {
        {"idle\r\n\r\n20us\r\nsoon\r\n", "line 4: 'soon' is not a time"},
        {"idle_us\nNaN\n5\n", "line 2: 'NaN' is not a time"},
        {"5\n#N/A\n", "line 2: '#N/A' is not a time"},
        {"-5us\n", "line 1: '-5us' is not a time"},
        {"1\n1,5ms\n", "line 2: '1,5ms' has several columns or a comma"},
        {"1\n2 3\n", "line 2: '2 3' is not a time"},
        {"0.25\n", "line 1: '0.25' has a fraction but no unit"},
        {"idle_cycles\n72000\n", "'72000' is in cycles"},
        {"Leerlauf in Mikrosekunden\n400\n", "a unit that is not known"},
        {"idle\n", "holds no times"},
        {"", "holds no times"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct durations durations;
        struct error error;

        assert_true(parse(cases[i][0], &durations, &error) < 0);
        assert_contains(error.message, cases[i][1]);
        free(durations.ns);
    }
}

TEST(durations_of_a_range_fill_it_evenly)
{
    struct random random = {1};

    for (int i = 0; i < 50; i++) {
        uint64_t low = random_below(&random, 1000), high = low + 1 + random_below(&random, 1000);
        size_t quarters[4] = {0};
        struct durations durations;
        struct error error;
        char text[64];

        snprintf(text, sizeof(text), "%zu%s-%zuus", (size_t)low, i % 2 ? "us" : "", (size_t)high);
        assert_true(durations_vary(text));
        assert_int_equal(durations_load("idle", text, NS_PER_S, &durations, &error), 0);
        for (size_t n = 0; n < durations.count; n++) {
            assert_in_range(durations.ns[n], low * NS_PER_US, high * NS_PER_US);
            quarters[(durations.ns[n] - low * NS_PER_US) * 4 / ((high - low) * NS_PER_US + 1)]++;
        }
        for (size_t q = 0; q < 4; q++)
            assert_in_range(quarters[q], durations.count / 5, durations.count * 3 / 10);
        free(durations.ns);
    }
    assert_false(durations_vary("1e-3s") || durations_vary("-5") || durations_vary("50us"));
}
