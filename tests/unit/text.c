#include <inttypes.h>
#include <stdio.h>

#include "bench/util/parse.h"
#include "tests/support/test.h"

TEST(text_quantities_read_as_people_write_them)
{
    static const struct {
        const char *text;
        enum quantity kind;
        uint64_t value;
    } cases[] = {
        {" 12 ", QUANTITY_COUNT, 12},
        {"1e-3", QUANTITY_SECONDS, 1000000},
        {"2e+05", QUANTITY_COUNT, 200000},
        {"2.000000E+05", QUANTITY_COUNT, 200000},
        {"1\u03bcs", QUANTITY_NANOSECONDS, 1000},
        {"1\u00b5s", QUANTITY_NANOSECONDS, 1000},
        {"1e9", QUANTITY_COUNT, 1000000000},
        {"2.5k", QUANTITY_COUNT, 2500},
        {"010", QUANTITY_COUNT, 10},
        {"20us", QUANTITY_NANOSECONDS, 20000},
        {"1.5 ms", QUANTITY_NANOSECONDS, 1500000},
        {"0.25", QUANTITY_SECONDS, 250000000},
        {"100ms", QUANTITY_SECONDS, 100000000},
        {"64K", QUANTITY_BYTES, 65536},
        {"1.5MiB", QUANTITY_BYTES, 1572864},
    };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t value = 0;

        assert_ok(parse_quantity("x", cases[i].text, cases[i].kind, 0, UINT64_MAX, &value, &error));
        assert_int_equal(value, cases[i].value);
    }
}

TEST(text_doubtful_counts_are_refused)
{
    static const char *const texts[] = {
        "",
        "-1",
        "1,000",
        "1.000",
        "1.5",
        "0x10",
        "12abc",
        "1 2",
        ".",
        "1e",
        "1e99",
        "0",
        "1001",
        "99999999999999999999999",
        "18446744073709551617",
    };
    struct error error;
    uint64_t value;

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        require(parse_quantity("--samples", texts[i], QUANTITY_COUNT, 1, 1000, &value, &error) < 0,
                "'%s' was accepted", texts[i]);
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, "--samples");
    }
}

TEST(text_any_printed_time_reads_back_exactly)
{
    uint64_t seed = 1;
    struct error error;

    for (int i = 0; i < 10000; i++) {
        uint64_t ns = test_random(&seed, 1ULL << (1 + i % 63));
        uint64_t value = 0;
        char text[64];

        snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu64 "ms", ns / 1000000, ns % 1000000);
        assert_ok(parse_quantity("x", text, QUANTITY_SECONDS, 0, UINT64_MAX, &value, &error));
        assert_int_equal(value, ns);
    }
}

TEST(text_nearest_name_is_the_fewest_edits_away)
{
    struct nearest nearest = {.typed = "HLT.wkae"};

    nearest_offer(&nearest, "hlt.user");
    nearest_offer(&nearest, "hlt.wake");
    nearest_offer(&nearest, "hlt.timer");
    assert_string_equal(nearest.name, "hlt.wake");
    assert_int_equal(nearest.distance, 2);
}
