/* Every probe of this architecture, and finding them by name. */
#pragma once

#include "bench/measure/settings.h"

#define MAX_PROBES 256

struct selection {
    size_t count;
    struct choice choices[MAX_PROBES];
};

/* All of them, family by family. */
void catalogue_all(struct selection *selection);

/* NULL if there is no probe of exactly this name. */
const struct probe *catalogue_find(const char *name);

/*
 * Adds what a name, alias, family or glob stands for, or the default set for NULL, leaving out what
 * is already selected. A name that matches nothing is ERROR_INPUT and suggests the nearest.
 */
int catalogue_select(struct selection *selection, const char *pattern, struct error *error);

/* Refuses a parameter that none of the selected probes has, or a value that one cannot take. */
int settings_check(const struct settings *settings, const struct selection *selection,
                   struct error *error);
