/* After a command has measured: the results, their warnings and failures, and the exit status. */
#pragma once

#include "bench/cli/command.h"
#include "bench/report/formats.h"
#include "bench/result/write.h"

bool writes_table_to_stdout(const struct arguments *arguments);

/* For the formats that have no place for it: names each result whose proof is not ok. */
void warn_of_proofs(const json_t *document);

/* Writes a document as --format and -o say. */
int write_results(const struct arguments *arguments, const json_t *document, struct error *error);

/*
 * Writes the plan's document and releases it, names its failures on standard error, and returns
 * the exit status.
 */
int deliver_results(const struct arguments *arguments, const struct plan *plan, json_t *document,
                    struct error *error);
