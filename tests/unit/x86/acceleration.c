/* What the parameters of KVM's modules promise, on hosts that no lab can be. */
#include "bench/measure/x86/configure.h"
#include "bench/util/phrase.h"
#include "tests/unit/sysroot.h"

/* `parameters` are those of the back end's module: "name=value name=value". */
static struct acceleration promised(struct host_kind host, const char *parameters)
{
    struct phrase words = phrase_of("%s", parameters);
    char root[] = TEMPLATE, *rest = words.text, *name;

    assert_non_null(mkdtemp(root));
    while ((name = strtok_r(rest, "=", &rest)))
        put(root, phrase_of("sys/module/%s/parameters/%s", host.module, name).text,
            strtok_r(rest, " ", &rest));

    struct acceleration found = x86_acceleration(root, &host, true, false);
    remove_tree(root);
    return found;
}

TEST(path_what_each_module_promises)
{
    const struct host_kind intel = {.backend = "vmx", .module = "kvm_intel"};
    const struct host_kind amd = {.backend = "svm", .module = "kvm_amd"};
    const struct {
        struct host_kind host;
        const char *parameters;
        struct acceleration expected;
    } cases[] = {
        {intel, "ept=N enable_apicv=N enable_ipiv=N", {false, false, false, true}},
        {intel, "ept=Y enable_apicv=Y", {true, true, false, true}},
        {intel, "ept=Y enable_apicv=Y enable_ipiv=N", {true, true, false, true}},
        {intel, "ept=Y enable_apicv=Y enable_ipiv=Y", {true, true, true, true}},
        {amd, "npt=Y avic=N nrips=0", {true, false, false, false}},
        {amd, "npt=Y avic=N nrips=1 enable_ipiv=Y", {true, false, false, true}},
        {amd, "npt=Y avic=Y nrips=1", {true, true, true, false}},
        {amd, "npt=Y avic=Y nrips=1 enable_ipiv=N", {true, true, false, false}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct acceleration found = promised(cases[i].host, cases[i].parameters);

        require(!memcmp(&found, &cases[i].expected, sizeof(found)), "%s with %s",
                cases[i].host.module, cases[i].parameters);
    }
}
