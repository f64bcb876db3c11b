/* The evidence that a row took pause exits, which only arm64's KVM counts. */
#pragma once

#include "bench/studies/common/study.h"

bool counts_wfe(const struct study_row *row);

/* arm64's count of WFE traps; elsewhere, the exits that no counter of KVM's explains. */
double pause_exits(const struct study_row *row);

/* From a row with the exits on and one with them off. `possible`: the host takes any at all. */
bool took_pause_exits(const struct study_row *on, const struct study_row *off, bool possible);

/* Adds a table of ple_window and its limits. Returns whether they leave pause exits on. */
bool add_pause_parameters(struct study *study);

/* Gives the study a default shape for contention, or refuses the user's. */
int choose_contenders(struct study *study, struct error *error);

/* Says how the set-up differs from Raghavendra K T's, and what he found. */
void add_ple_differences(struct study *study);
