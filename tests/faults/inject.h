/*
 * Makes the n-th call fail, among all of our calls that can: ioctls, mappings, allocations (ours
 * and jansson's), descriptors, threads and processes. The linker's --wrap sends them here.
 */
#pragma once

#include <stdbool.h>

/* Counts from 1, and from now. Zero fails none. */
void inject_at(long call);

/* Ends the injection. Returns the name of the function that was failed, or NULL. */
const char *inject_end(void);
