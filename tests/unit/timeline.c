/* Calibration, splitting and tails, on events whose answers are known. */
#include "bench/trace/calibration.h"
#include "bench/trace/tails.h"
#include "bench/util/json.h"
#include "tests/support/test.h"

#define SENDER 0
#define TARGET 1

static uint64_t sum_of(const struct split *split)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < PARTS; i++)
        sum += split->parts[i];
    return sum;
}

#define assert_split(actual, ...)                                  \
    do {                                                           \
        struct split got = actual, wanted = {{__VA_ARGS__}};       \
        for (size_t part = 0; part < PARTS; part++)                \
            assert_int_equal(got.parts[part], wanted.parts[part]); \
    } while (0)

TEST(timeline_calibration_interpolates_and_narrows)
{
    const struct anchor first = {1000, 50000}, last = {2000, 53000};
    struct offset_bounds bounds = {INT64_MIN, INT64_MAX};

    assert_int_equal(anchors_convert(first, last, 1500), 51500);
    assert_int_equal(anchors_convert(first, last, 2100), 53300);

    bounds = offset_narrow(bounds, (struct offset_bounds){-120, -60});
    bounds = offset_narrow(bounds, (struct offset_bounds){-100, 0});
    assert_int_equal(offset_middle(bounds), (uint64_t)-80);
    assert_int_equal(offset_error(bounds), 20);
    bounds = offset_narrow(bounds, (struct offset_bounds){10, 15});
    assert_int_equal(offset_middle(bounds), 12);
    assert_int_equal(offset_error(bounds), 3);
}

TEST(timeline_an_exit_is_split_at_its_crossings)
{
    const struct event all[] = {{100, EVENT_SAMPLE, .sample.end = 200},
                                {101, EVENT_EXIT},
                                {102, EVENT_ENTRY, TARGET},
                                {103, EVENT_RETURN},
                                {107, EVENT_RUN},
                                {115, EVENT_ENTRY},
                                {131, EVENT_EXIT},
                                {163, EVENT_ENTRY}};
    const struct event two_clocks[] = {all[0], all[3], all[4]};

    assert_split(split_exit(all, COUNT_OF(all) - 1), [PART_LEAVE_GUEST] = 1, [PART_KERNEL] = 42,
                 [PART_MONITOR] = 4, [PART_REENTER_GUEST] = 37, [PART_REMAINDER] = 16);
    assert_split(split_exit(two_clocks, 2), [PART_TO_MONITOR] = 3, [PART_MONITOR] = 4,
                 [PART_FROM_MONITOR] = 93);
    assert_split(split_exit(all, 0), [PART_REMAINDER] = 100);
}

TEST(timeline_a_wake_up_is_split_only_where_both_ends_were_seen)
{
    const struct event all[] = {{100, EVENT_SAMPLE, SENDER, .sample = {200, 163}},
                                {101, EVENT_EXIT, SENDER},
                                {103, EVENT_INTERRUPT, SENDER, .interrupted = TARGET},
                                {105, EVENT_SWITCH_IN, TARGET},
                                {107, EVENT_WAKE_UP, TARGET, .slept = true},
                                {131, EVENT_ENTRY, TARGET},
                                {170, EVENT_EXIT, TARGET},
                                {180, EVENT_ENTRY, TARGET}};
    const struct event polled[] = {all[0], all[1], all[2], {107, EVENT_WAKE_UP, TARGET}, all[5]};
    const struct event no_acceptance[] = {all[0], all[1], all[4], all[5]};
    const struct event posted[] = {all[0], all[1], all[2]};
    const struct event scheduler_only[] = {all[0], all[3]};

    assert_split(
        split_wake_up(all, COUNT_OF(all) - 1, SENDER), [PART_SENDER_EXIT] = 1, [PART_DELIVERY] = 2,
        [PART_SCHEDULER_WAKE] = 4, [PART_ENTRY] = 24, [PART_HANDLER] = 32, [PART_ACKNOWLEDGE] = 37);
    assert_int_equal(split_wake_up(polled, 4, SENDER).parts[PART_POLL_WAKE], 4);
    assert_split(split_wake_up(no_acceptance, 3, SENDER), [PART_SENDER_EXIT] = 1,
                 [PART_DELIVERY_AND_WAKE] = 6, [PART_ENTRY] = 24, [PART_HANDLER] = 32,
                 [PART_ACKNOWLEDGE] = 37);
    assert_split(split_wake_up(posted, 2, SENDER), [PART_SENDER_EXIT] = 1, [PART_DELIVERY] = 2,
                 [PART_REMAINDER] = 60, [PART_ACKNOWLEDGE] = 37);
    const struct event accelerated[] = {all[0], all[4], all[5]};
    const struct event late_exit[] = {all[0], all[2], {104, EVENT_EXIT, SENDER}, all[4], all[5]};

    assert_int_equal(split_wake_up(accelerated, 2, SENDER).parts[PART_UNTIL_WOKEN], 7);
    assert_int_equal(split_wake_up(late_exit, 4, SENDER).parts[PART_UNTIL_PENDING], 3);
    assert_split(split_wake_up(scheduler_only, 1, SENDER), [PART_UNTIL_SCHEDULED] = 5,
                 [PART_AFTER_SCHEDULED] = 58, [PART_ACKNOWLEDGE] = 37);
}

TEST(timeline_the_parts_of_any_events_make_the_whole)
{
    uint64_t seed = 7;

    for (int round = 0; round < 5000; round++) {
        struct event events[16] = {{1000, EVENT_SAMPLE, (uint32_t)test_random(&seed, 2)}};
        size_t count = test_random(&seed, COUNT_OF(events));

        for (size_t i = 1; i <= count; i++)
            events[i] = (struct event){events[i - 1].at + test_random(&seed, 50),
                                       (enum event_kind)test_random(&seed, EVENT_LOST),
                                       (uint32_t)test_random(&seed, 3),
                                       .interrupted = (uint32_t)test_random(&seed, 2)};

        uint64_t whole = events[count].at + 1 - events[0].at;
        events[0].sample.end = events[0].at + whole;
        events[0].sample.arrival = events[0].at + test_random(&seed, whole + 1);

        const struct split splits[] = {split_exit(events, count),
                                       split_wake_up(events, count, SENDER),
                                       split_wake_up(events, count, NO_VCPU)};
        for (size_t i = 0; i < COUNT_OF(splits); i++) {
            assert_int_equal(sum_of(&splits[i]), whole);
            for (size_t part = 0; part < PARTS; part++)
                assert_true(splits[i].parts[part] <= whole);
        }
    }
}

static const struct probe probe = {"test"};
static struct host host = {.counter_hz = NS_PER_S};
static const struct job job = {&host, &probe, .repeat = 1};

TEST(timeline_outliers_move_the_mean_but_not_the_figure)
{
    static struct breakdown breakdown;

    for (int i = 0; i < 100; i++)
        breakdown_add(
            &breakdown,
            &(struct split){{[PART_KERNEL] = 700, [PART_MONITOR] = i % 10 ? 300 : 1000300}});

    json_t *shown = breakdown_json(&breakdown, &job, 1, &(struct coverage){0});
    const json_t *monitor = json_array_get(json_object_get(shown, "parts"), 1);

    assert_string_equal(json_text_at(monitor, "name"), "monitor");
    assert_between(figure_at(monitor, "ns"), 300, 300);
    assert_between(figure_at(monitor, "mean_ns"), 100300, 100300);
    assert_between(figure_at(shown, "ns"), 1000, 1000);
    json_decref(shown);
}

TEST(timeline_the_slowest_sample_keeps_what_coincided)
{
    struct event events[] = {{100, EVENT_SAMPLE},
                             {101, EVENT_EXIT, .exit.reason = "io"},
                             {102, EVENT_EXIT, .exit.reason = "interrupt"},
                             {900, EVENT_SWITCH_IN, .thread = {400, 1, true, true}}};
    const struct coverage seen = {0}, blind = {.no_scheduler = "no permission"};
    struct tails tails = {0};

    for (uint64_t i = 0; i < 50; i++) {
        size_t count = i == 20 ? 3 : 1;

        events[0].sample.end = i == 20 ? 1100 : 200 + i;

        struct split split = split_exit(events, count);
        assert_int_equal(tails_add(&tails, events, count, &split, 0, &seen), 0);
    }

    json_t *shown = tails_json(&tails, 1, &seen), *unknown = tails_json(&tails, 1, &blind);
    const json_t *slowest = json_object_get(shown, "slowest"), *worst = json_array_get(slowest, 0);

    assert_int_equal(json_array_size(slowest), SLOWEST_KEPT);
    assert_between(figure_at(worst, "ns"), 1000, 1000);
    assert_between(figure_at(worst, "preempted_ns"), 500, 500);
    assert_between(figure_at(worst, "migrations"), 1, 1);
    assert_between(figure_at(worst, "extra_exits"), 1, 1);
    assert_between(figure_at(json_array_get(slowest, 1), "ns"), 149, 149);
    assert_between(figure_at(shown, "preempted_samples"), 1, 1);
    assert_true(json_is_null(json_object_get(unknown, "preempted_samples")));
    json_decref(shown);
    json_decref(unknown);
    tails_free(&tails);
}
