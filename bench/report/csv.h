/* RFC 4180 CSV. */
#pragma once

#include "bench/report/printer.h"

/* A row for each result, with a column for each field that any of them has. */
format_writer write_csv;

/* A row for each comparison in the report of compare_files(), then for each unmatched result. */
format_writer write_verdicts_csv;
