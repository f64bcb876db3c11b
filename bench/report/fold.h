/* Fitting text to a terminal's width. */
#pragma once

#include <stdio.h>

/* Copies lines, folding those beyond TEXT_COLUMNS under their last cell or their list item. */
void write_folded(FILE *out, const char *text);
