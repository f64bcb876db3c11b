/* What the public interface does without KVM. */
#include "tests/support/library.h"

static const struct exitlab_options no_kvm = {.size = sizeof(no_kvm), .device = "/nonexistent"};

TEST(library_lists_the_catalogue)
{
    struct selection all;

    catalogue_all(&all);
    for (size_t i = 0; i < all.count; i++) {
        assert_string_equal(exitlab_probe(i, "name"), all.choices[i].probe->name);
        assert_string_equal(exitlab_probe(i, "meaning"), all.choices[i].probe->meaning);
    }
    assert_null(exitlab_probe(all.count, "name"));
    assert_null(exitlab_probe(0, "colour"));
    assert_null(exitlab_probe(0, NULL));
}

TEST(library_names_bad_input_before_a_missing_kvm)
{
    struct exitlab *lab;
    const char *json;

    assert_refused(exitlab_open(&lab, &no_kvm), ENODEV, "/nonexistent does not exist");
    assert_refused(exitlab_select(lab, "exit.mmoi"), EINVAL, "did you mean 'exit.mmio'");
    assert_refused(exitlab_set(lab, "runs", "0"), EINVAL, "runs");
    assert_refused(exitlab_set(lab, "runs", NULL), EINVAL, "a key and a value");
    assert_refused(exitlab_sample(lab, UINT64_MAX), EINVAL, "limit");
    assert_refused(exitlab_set(lab, "idel", "1ms"), EINVAL, "did you mean 'idle'");
    assert_done(exitlab_set(lab, "chain", "1M"));
    assert_refused(exitlab_run(lab), EINVAL, "no selected probe has the parameter 'chain'");
    assert_done(exitlab_set(lab, "chain", ""));
    assert_refused(exitlab_run(lab), ENODEV, "/nonexistent does not exist");
    assert_done(exitlab_reset(lab));
    exitlab_cancel(lab);
    assert_refused(exitlab_run(lab), ENODEV, "/nonexistent does not exist");
    assert_refused(exitlab_sample(lab, 1), ENODEV, "/nonexistent does not exist");
    assert_refused(exitlab_json(lab, &json), ENOENT, "no result");
    exitlab_close(lab);
}

TEST(library_survives_a_null_handle)
{
    double ns;

    assert_int_equal(exitlab_open(NULL, NULL), -EINVAL);
    assert_int_equal(exitlab_run(NULL), -EINVAL);
    assert_int_equal(exitlab_percentile(NULL, 0, 50, &ns), -EINVAL);
    assert_int_equal(exitlab_results(NULL), 0);
    assert_contains(exitlab_error(NULL), "no handle");
    exitlab_cancel(NULL);
    exitlab_close(NULL);
}

static void assert_opening(const struct exitlab_options *options, int code, const char *part)
{
    struct exitlab *lab;

    assert_refused(exitlab_open(&lab, options), code, part);
    exitlab_close(lab);
}

TEST(library_takes_longer_options_and_refuses_bad_ones)
{
    struct {
        struct exitlab_options known;
        uint64_t added;
    } newer = {no_kvm};
    struct exitlab_options bad = no_kvm;

    newer.known.size = sizeof(newer);
    assert_opening(&newer.known, ENODEV, "/nonexistent");
    newer.added = 1;
    assert_opening(&newer.known, EINVAL, "upgrade the library");

    bad.kvm_fd = -1;
    bad.flags = EXITLAB_USE_FD;
    assert_opening(&bad, EINVAL, "kvm_fd is -1");

    bad.flags = 1ULL << 63;
    assert_opening(&bad, EINVAL, "upgrade the library");
    bad.size = 0;
    assert_opening(&bad, EINVAL, "set it to sizeof");
}
