/* Whether the counts show that a figure is of the path that its probe names. */
#pragma once

/* In ascending order of doubt. */
enum proof {
    PROOF_OK,
    PROOF_UNPROVEN, /* this host does not count it, or the probe claims nothing */
    PROOF_NO,
};

/* As a result file spells it. */
static inline const char *proof_name(enum proof proof)
{
    return proof == PROOF_OK ? "ok" : proof == PROOF_NO ? "no" : "unproven";
}

static inline enum proof proof_weaker(enum proof a, enum proof b)
{
    return a > b ? a : b;
}
