/* Whether the counts bear out the path that a probe's name claims. */
#pragma once

#include "bench/measure/job.h"
#include "bench/measure/statistics.h"
#include "bench/util/proof.h"

#define MAX_CLAIMS 10 /* that apply to one job */

/* One entry of a row's evidence, held against the counts. */
struct claim {
    const struct evidence *evidence;
    double count, per_op, min, max;
    enum proof proof;
    const char *unprovable; /* why, if this host is the cause */
};

struct claims {
    size_t count;
    struct claim list[MAX_CLAIMS];
    enum proof proof;  /* the most doubtful of theirs; with no claim, PROOF_UNPROVEN */
    bool exit_removed; /* the processor did the timed work itself, as the row allows it to */
};

/*
 * Checks each claim that applies to the job. An expected one that does not hold adds a warning.
 * The first required one that does not is explained in failure[size], which starts empty.
 */
void evidence_check(const struct job *job, const struct statistics *statistics,
                    struct claims *claims, struct warnings *warnings, char *failure, size_t size);
