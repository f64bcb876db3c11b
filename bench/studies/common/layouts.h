/* The guests of Wanpeng Li's table of 22 January 2018, and the controls that the model adds. */
#pragma once

#include "bench/studies/common/study.h"

#define PUBLISHED_VCPUS 8
#define SWITCHES 2 /* in one round trip */

enum layout_index {
    SOCKETS,
    PAIRS,
    HALVES,
    HALVES_SMT,
    SHARED,
    SHARED_POLLING, /* the last of Li's */
    FORCED_APART,
    FORCED_TOGETHER,
    NO_TICK_WRITES,
    GUEST_POLLS,
    HOST_SLEEPS,
    NO_HALT_EXITS,
    LAYOUTS
};

struct layout {
    uint32_t sockets, cores, threads; /* a zero takes up the remaining vCPUs */
    const char *settings;
    enum layout_index baseline;
    double published; /* UnixBench's score */
};

extern const struct layout layouts[LAYOUTS];

/* Refuses a number of vCPUs that some layout cannot have. */
int layouts_check(const struct study *study, struct error *error);

/* For the study's number of vCPUs: "1x4x2", and "1x4x2 idle=poll nohz=off". */
struct phrase layout_shape(const struct study *study, const struct layout *layout);
struct phrase layout_label(const struct study *study, const struct layout *layout);

double switch_ns(const struct study_row *row);

/* The table of switches a second, beside Li's scores. Each row's `about` must be its layout. */
void add_speeds(struct study *study);

/* Says whether `shared`, against its baseline, shows Li's effect. Returns whether that was tested.
 */
bool conclude_effect(struct study *study, const struct study_row *shared);
