/* Result files as one self-contained page. See docs/reference/results.md. */
#pragma once

#include "bench/report/printer.h"

/*
 * Its document is {"files", "compared"}: the list that load_files() fills and, for several files,
 * the report of compare_files().
 */
format_writer write_html;
