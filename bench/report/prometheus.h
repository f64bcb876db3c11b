/* Prometheus's text format, for node_exporter's textfile collector. Times are in seconds. */
#pragma once

#include "bench/report/printer.h"

format_writer write_prometheus;
