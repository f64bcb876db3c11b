/* The user's own program, from its start to its end. */
#pragma once

#include "guest/linux/workload.h"

extern const struct workload exec_workload;

/* Answers ORDER_OUTPUT. */
void exec_report(void);
