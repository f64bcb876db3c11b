#include "bench/measure/parameter.h"

#include <stdlib.h>

#include "bench/measure/vcpu_state.h"
#include "bench/util/durations.h"
#include "bench/util/parse.h"

const struct parameter parameter_sender = {
    "sender", "the (first) vCPU that acts: an index, or its relation to the target", PARAMETER_TEXT,
    "0"};
const struct parameter parameter_vcpu_state = {
    "vcpu-state", "who tells the guest which vCPUs run: nobody, the monitor, or KVM",
    CHOICES_OF(VCPU_STATES), .fallback = "off", .of_a_study = true};
const struct parameter parameter_senders = {
    "senders", "how many vCPUs do it at once: a number, or all", PARAMETER_TEXT, "1"};
const struct parameter parameter_all_send = {
    "senders", "how many vCPUs take part: a number, or all", PARAMETER_TEXT, "all",
    .variant_of = &parameter_senders};
const struct parameter parameter_target = {
    "target", "the other vCPU: an index, next, smt-sibling, same-socket or other-socket",
    PARAMETER_TEXT, "next"};
const struct parameter parameter_targets = {"targets", "how many other vCPUs: a number, or all",
                                            PARAMETER_TEXT, "all"};
const struct parameter parameter_all_targets = {"targets",      "every other vCPU",
                                                PARAMETER_TEXT, "all",
                                                .fixed = true,  .variant_of = &parameter_targets};
const struct parameter parameter_idle = {
    "idle", "how long a vCPU is halted before its wake-up", PARAMETER_TIME, "50us", 0, NS_PER_S};
const struct parameter parameter_split = {
    "split", "leave the guest after each wake-up, to sort it into polled or slept",
    CHOICES("off", "on"), .fallback = "off"};
const struct parameter parameter_delay = {
    "delay",        "busy time added in the monitor, as a known slowdown", PARAMETER_TIME, "0", 0,
    100 * NS_PER_MS};

static int parse_mean(const struct parameter *parameter, const char *text, uint64_t *value,
                      struct error *error)
{
    struct durations times;
    int status = durations_load(parameter->name, text, parameter->max, &times, error);
    uint64_t sum = 0;

    for (size_t i = 0; i < times.count; i++)
        sum += times.ns[i];
    *value = sum / max_u64(times.count, 1);
    free(times.ns);
    return status;
}

int parameter_parse(const struct parameter *parameter, const char *text, uint64_t *value,
                    struct error *error)
{
    static const enum quantity quantities[] = {
        [PARAMETER_COUNT] = QUANTITY_COUNT,
        [PARAMETER_TIME] = QUANTITY_NANOSECONDS,
        [PARAMETER_BYTES] = QUANTITY_BYTES,
    };
    int choice = 0;

    if (parameter->varies && durations_vary(text))
        return parse_mean(parameter, text, value, error);
    if (parameter->kind < COUNT_OF(quantities))
        return parse_quantity(parameter->name, text, quantities[parameter->kind], parameter->min,
                              parameter->max, value, error);
    if (parameter->kind == PARAMETER_CHOICE)
        TRY(choice = parse_choice(parameter->name, text, parameter->choices, error));
    *value = (uint64_t)choice;
    return 0;
}
