#include "tests/support/measure.h"

#include <stdlib.h>

#include "vmm/arch.h"

static struct host host;
static bool host_is_open;
static json_t *documents;

struct host *test_host(void)
{
    struct error error;

    if (!host_is_open)
        assert_ok(host_open(&host, &(struct host_options){0}, &error));
    host_is_open = true;
    if (host_check_kvm(&host, &error) < 0) {
        require(error.kind == ERROR_NO_KVM && !getenv("EXITLAB_LAB"), "%s", error.message);
        print_message("%s\n", error.message);
        skip();
    }
    return &host;
}

struct settings test_settings(const char *assignments)
{
    struct settings settings = settings_default();
    struct error error;

    assert_ok(settings_add_defaults(&settings, "runs=1 samples=20", &error));
    assert_ok(settings_require(&settings, assignments, NULL, &error));
    return settings;
}

bool host_has_shape(const char *assignments)
{
    const struct vm_config config = {.topology = test_settings(assignments).topology};
    const struct kvm *kvm = &test_host()->kvm;
    struct error ignored;

    return topology_vcpus(&config.topology) <= kvm->max_vcpus &&
           arch_check(kvm, &config, &ignored) == 0;
}

struct measurement *test_measurement(const struct probe *probe, const char *assignments)
{
    struct settings settings = test_settings(assignments);
    struct measurement *measurement;
    struct error error;

    assert_ok(
        measurement_create(test_host(), &(struct choice){probe}, &settings, &measurement, &error));
    require(measurement->status == RESULT_OK, "%s", measurement->reason.message);
    return measurement;
}

struct run *test_run(const char *probe, const char *assignments)
{
    struct measurement *measurement = test_measurement(catalogue_find(probe), assignments);
    const struct run wanted = {&measurement->job, .repeat = measurement->repeat,
                               .timed = {.samples = measurement->samples, .timed = true}};
    struct error error;

    assert_ok(run_open(&wanted, &measurement->warm, NULL, &error));
    return measurement->warm;
}

/* A measurement begins with its job. */
void test_run_close(struct run *run)
{
    measurement_destroy((struct measurement *)run->job);
}

/* Runs a plan, frees it, and keeps its results. */
static const json_t *finish(struct plan *plan)
{
    json_t *results = json_array();
    struct error error;

    assert_ok(plan_run(plan, &error));
    for (size_t i = 0; i < plan->count; i++)
        assert_true(json_push(results, measurement_json(plan->measurements[i])));
    plan_free(plan);
    if (!documents)
        documents = json_array();
    assert_true(json_push(documents, results));
    return results;
}

const json_t *measure(const char *probe, const char *assignments)
{
    struct settings settings = test_settings(assignments);
    struct selection selection = {0};
    struct plan plan = {test_host(), timeline_attach};
    struct error error;

    assert_ok(catalogue_select(&selection, probe, &error));
    assert_ok(plan_add(&plan, &selection, &settings, &error));
    assert_int_equal(plan.count, 1);
    return json_array_get(finish(&plan), 0);
}

const char *misbehave(const char *payload, const char *assignments)
{
    const struct probe probe = {.name = payload};
    const struct selection selection = {1, {{&probe}}};
    struct settings settings = test_settings(assignments);
    struct settings plain = test_settings("");
    struct plan plan = {test_host(), timeline_attach};
    struct error error;

    assert_ok(plan_add(&plan, &selection, &settings, &error));
    assert_ok(
        plan_add_one(&plan, &(struct choice){catalogue_find("control.empty")}, &plain, &error));

    const json_t *results = finish(&plan);
    assert_string_equal(text_at(results, "0/status"), "failed");
    assert_null(member_at(results, "0/p50"));
    assert_string_equal(text_at(results, "1/status"), "ok");
    return text_at(results, "0/reason");
}

const json_t *measure_ok(const char *probe, const char *assignments)
{
    const json_t *result = measure(probe, assignments);

    if (!strcmp(text_at(result, "status"), "skipped")) {
        print_message("%s: %s\n", probe, text_at(result, "reason"));
        skip();
    }
    require(!strcmp(text_at(result, "status"), "ok"), "%s %s: %s", probe, assignments,
            text_at(result, "reason"));
    return result;
}

const json_t *member_at(const json_t *value, const char *path)
{
    return *path ? json_at(value, path) : value;
}

double number_at(const json_t *value, const char *path)
{
    require(json_is_number(member_at(value, path)), "no number at %s in %s", path,
            json_dumps(value, 0));
    return json_number_value(member_at(value, path));
}

const char *text_at(const json_t *value, const char *path)
{
    require(json_is_string(member_at(value, path)), "no text at %s in %s", path,
            json_dumps(value, 0));
    return json_string_value(member_at(value, path));
}

double per_operation(const json_t *result, const char *path)
{
    return number_at(result, path) / number_at(result, "operations");
}

bool has_warning(const json_t *result, const char *part)
{
    const json_t *warnings = json_object_get(result, "warnings");

    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(json_string_value(json_array_get(warnings, i)), part))
            return true;
    return false;
}

void only_in_lab(void)
{
    if (!getenv("EXITLAB_LAB"))
        skip();
}

void needs_counter(const char *name)
{
    static const json_t *counters;

    if (!counters)
        counters = member_at(measure_ok("control.empty", ""), "counters");
    if (json_object_get(counters, name))
        return;
    require(!getenv("EXITLAB_LAB"), "KVM has no counter %s", name);
    print_message("KVM has no counter %s\n", name);
    skip();
}
