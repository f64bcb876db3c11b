/* doctor --selftest: does exitlab behave on this host as its tests say it must? */
#pragma once

#include "bench/host/checks.h"
#include "bench/measure/plan.h"

/* Adds an outcome for each check. Returns how many failed, or an error. No guest is crashed. */
int selftest(struct plan *plan, struct checkup *checkup, struct error *error);
