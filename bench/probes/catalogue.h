/* Every probe of this architecture, and finding them by name. */
#pragma once

#include "bench/measure/configure.h"
#include "bench/probes/arch.h"

/* All of them, family by family. */
void catalogue_all(struct selection *all);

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

/* Before any probe is selected: refuses a parameter that no probe at all has. */
int catalogue_check_names(const struct settings *settings, struct error *error);
