/*
 * Does something again and again, with another of its calls failed each time. Every time there must
 * be a right result, or a clear error that does not blame the input; no hang; and no descriptor,
 * thread, process or vCPU mapping left. The sanitised build also finds leaked memory.
 */
#pragma once

#include "vmm/error.h"
#include "vmm/util.h"

/* Returns whether it succeeded; if not, *error says why. It ends the injection itself. */
typedef bool attempt(const void *context, const char **failed, struct error *error);

/*
 * Fails one call in each `stride`, or every call if EVERY_CALL is set in the environment. Returns
 * the share of the attempts that ended in an error.
 */
double fail_in_turn(const char *name, attempt *try, const void *context, long stride);
