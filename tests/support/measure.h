/* Measuring on real KVM from a test. Where there is none, the test is skipped. */
#pragma once

#include "bench/probes/catalogue.h"
#include "bench/result/write.h"
#include "bench/trace/timeline.h"
#include "tests/support/test.h"

/* The one host that the tests share. */
struct host *test_host(void);

/* One short run unless `assignments` ("smp=4 idle=1ms") says otherwise. */
struct settings test_settings(const char *assignments);

/* False if `assignments` ask for a shape that this host has no VM of: dies, or too many vCPUs. */
bool host_has_shape(const char *assignments);

/* A measurement that this host can take. Release it with measurement_destroy(). */
struct measurement *test_measurement(const struct probe *probe, const char *assignments);

/* A booted VM of that probe, ready for run_sample(). Release it with test_run_close(). */
struct run *test_run(const char *probe, const char *assignments);
void test_run_close(struct run *run);

/* One probe's result. It lives until the program ends. */
const json_t *measure(const char *probe, const char *assignments);

/* The same, but skips the test if the probe is skipped, and fails it if the probe fails. */
const json_t *measure_ok(const char *probe, const char *assignments);

/* A member by path, such as "counters/exits" or "vcpus/0/samples"; NULL if it is missing. */
const json_t *member_at(const json_t *value, const char *path);

/* These fail the test if the member is missing or of another type. */
double number_at(const json_t *value, const char *path);
const char *text_at(const json_t *value, const char *path);

/* The count at `path`, for each operation of a result. */
double per_operation(const json_t *result, const char *path);

bool has_warning(const json_t *result, const char *part);

/* Skips the test on a kernel too old to have this counter of KVM's. A lab must have it. */
void needs_counter(const char *name);

/* For what may crash a guest, or needs upstream KVM: skips the test anywhere but in a lab. */
void only_in_lab(void);

/*
 * Runs a payload that has no row, then control.empty. Requires the first to fail with no figures
 * and the second to succeed, and returns the reason of the first.
 */
const char *misbehave(const char *payload, const char *assignments);
