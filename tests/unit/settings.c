#include "bench/probes/catalogue.h"
#include "tests/support/test.h"

TEST(settings_disabled_exits_are_a_list)
{
    static const char *const bad[] = {"",     "hlt,",     ",hlt",
                                      "halt", "hlt,none", "hlthlthlthlthlthlthlt"};
    struct settings settings = settings_default();
    struct error error;

    assert_ok(settings_set(&settings, "disable-exits", "MWAIT, hlt", &error));
    assert_int_equal(settings.disabled_exits, DISABLE_HLT | DISABLE_MWAIT);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        require(settings_set(&settings, "disable-exits", bad[i], &error) < 0, "'%s'", bad[i]);
    assert_int_equal(settings.disabled_exits, DISABLE_HLT | DISABLE_MWAIT);
    assert_ok(settings_set(&settings, "disable-exits", "none", &error));
    assert_int_equal(settings.disabled_exits, 0);
}

TEST(settings_a_parameter_must_belong_to_a_selected_probe)
{
    struct settings settings = settings_default();
    struct selection selection = {0};
    struct error error;

    assert_ok(settings_assign(&settings, "idle=1us", &error));
    assert_ok(settings_assign(&settings, "Idle=2us", &error));
    assert_string_equal(settings_parameter(&settings, "idle"), "2us");
    assert_ok(catalogue_select(&selection, "tlb.page", &error));
    assert_true(settings_check(&settings, &selection, &error) < 0);
    assert_ok(catalogue_select(&selection, "hlt", &error));
    assert_ok(settings_check(&settings, &selection, &error));
    assert_ok(settings_assign(&settings, "idle=soon", &error));
    assert_true(settings_check(&settings, &selection, &error) < 0);
    assert_contains(error.message, "idle: cannot read 'soon'");
}

TEST(catalogue_rows_are_sound)
{
    struct image image = image_native();
    const struct parameter *parameter;
    struct selection all;
    struct error error;
    uint64_t value;

    catalogue_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        const struct probe *probe = all.choices[i].probe;

        assert_ptr_equal(catalogue_find(probe->name), probe);
        require(probe->needs[0] || probe->guest ||
                    image_symbol(&image, "payload_", probe->name, ""),
                "%s has no payload", probe->name);
        for (size_t p = 0; (parameter = probe_parameter(probe, p)); p++)
            assert_ok(parameter_parse(parameter, parameter->fallback, &value, &error));
    }
}

TEST(catalogue_what_disturbs_the_host_runs_only_when_named)
{
    struct selection all, globbed = {0};
    struct error error;
    size_t disturbing = 0;

    catalogue_all(&all);
    for (size_t i = 0; i < all.count; i++)
        disturbing += all.choices[i].probe->only_when_named;
    assert_ok(catalogue_select(&globbed, "*", &error));
    assert_ok(catalogue_select(&globbed, "exit", &error));
    assert_int_equal(globbed.count, all.count - disturbing);
    for (size_t i = 0; i < globbed.count; i++)
        assert_false(globbed.choices[i].probe->only_when_named);
}

TEST(settings_named_defaults_are_those_of_the_options)
{
    const struct settings settings = settings_default();

    assert_int_equal(settings.runs, DEFAULT_RUNS);
    assert_int_equal(settings.time_ns, DEFAULT_TIME_NS);
}
