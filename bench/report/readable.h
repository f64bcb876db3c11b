/* Making text easier on a reader's eye. Pipes and files get none of this, except HTML. */
#pragma once

#include <stdio.h>

/* Starts a line that quotes another program. write_readably() leaves such a line as it is. */
#define QUOTED "    > "

/*
 * Copies text with long times in larger units and large changes as ratios: "226959 ns" becomes
 * "227 µs" and "+446%" becomes "5.46×". Saved files hold sentences, so this has to work on words.
 */
void write_readably(FILE *out, const char *text);

/* Copies lines, folding those beyond TEXT_COLUMNS under their last cell or their list item. */
void write_folded(FILE *out, const char *text);
