/* Showing saved files. `show` and `report` differ only in their default format. */
#pragma once

#include "bench/cli/command.h"

/* Whether --format or the extension of -o says HTML. With neither, the answer is `by_default`. */
bool wants_page(const struct invocation *call, bool by_default);

/* The operands as one page. Several files are also compared with the first. */
int show_page(struct invocation *call, struct error *error);

/* The one operand, in any other format. */
int show_file(struct invocation *call, struct error *error);
