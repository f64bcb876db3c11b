/* The one place that knows what older releases did not write. */
#pragma once

#include "bench/util/json.h"

/* Adds to a checked document the fields that follow from those it has. It removes nothing. */
void upgrade_document(json_t *document);
