#include <stdio.h>

#include "bench/util/smp.h"
#include "tests/unit/shapes.h"
#include "vmm/text.h"

TEST(topology_shapes_mean_what_they_mean_to_qemu)
{
    static const struct {
        const char *text;
        struct topology wanted;
    } cases[] = {
        {"8", {1, 1, 1, 8, 1}},
        {"cpus=8", {1, 1, 1, 8, 1}},
        {"8,sockets=2", {2, 1, 1, 4, 1}},
        {"8,threads=2", {1, 1, 1, 4, 2}},
        {"8,cores=2", {4, 1, 1, 2, 1}},
        {"8,sockets=2,threads=2", {2, 1, 1, 2, 2}},
        {"8,sockets=2,cores=2", {2, 1, 1, 2, 2}},
        {"sockets=2,cores=3", {2, 1, 1, 3, 1}},
        {"sockets=2", {2, 1, 1, 1, 1}},
        {"12,sockets=2,dies=2", {2, 2, 1, 3, 1}},
        {"8, sockets=8, cores=1, threads=1", {8, 1, 1, 1, 1}},
        {"8,Sockets=2,CORES=4", {2, 1, 1, 4, 1}},
        {"2x2x2", {2, 1, 1, 2, 2}},
        {"8,maxcpus=8,sockets=2", {2, 1, 1, 4, 1}},
        {"12,clusters=3", {1, 1, 3, 4, 1}},
        {"8,sockets=1,modules=2,cores=2,threads=2", {1, 1, 2, 2, 2}},
        {"8,clusters=1,modules=2", {1, 1, 2, 4, 1}},
        {"maxcpus=6,threads=2", {1, 1, 1, 3, 2}},
        {" 2 X 3 x 4\n", {2, 1, 1, 3, 4}},
        {"4096,", {1, 1, 1, 4096, 1}},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct topology got = shape(cases[i].text);

        require(!memcmp(&got, &cases[i].wanted, sizeof(got)), "'%s' is misread", cases[i].text);
    }
}

TEST(topology_errors_name_their_cause)
{
    static const char *const cases[][2] = {
        {"7,sockets=2", "7 is not the product of the levels"},
        {"8,sockets=2,cores=2,threads=1", "is 4, not 8"},
        {"8,socket=2", "unknown key 'socket'; did you mean 'sockets'"},
        {"4,maxcpus=8", "CPU hot-plug is not offered"},
        {"0", "at least one vCPU"},
        {"8,threads=0", "at least one vCPU"},
        {"sockets=65536,cores=65536,threads=2", "vCPU limit of 4096"},
        {"clusters=2,modules=2", "the same level"},
        {"sockets=4096,dies=4096,clusters=4096,cores=4096,threads=4096", "vCPU limit"},
        {"18446744073709551617", "vCPU limit"},
        {"4097", "vCPU limit"},
        {"cores=2,cores=4", "cores is given twice"},
        {"8,cpus=8", "cpus is given twice"},
        {"2,cores=4", "multiple of 4"},
        {"", "cannot read"},
        {"-1", "cannot read"},
        {"cores=", "cannot read"},
        {"8,2", "KEY=NUMBER"},
        {"2x2", "three numbers"},
        {"2x2x2x2", "three numbers"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct topology topology;
        struct error error;

        require(topology_parse(cases[i][0], &topology, &error) < 0, "'%s' passed", cases[i][0]);
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(topology_any_one_of_sockets_cores_and_threads_can_be_left_out)
{
    static const char *const keys[] = {"sockets", "cores", "threads"};
    uint64_t seed = 1;

    for (int round = 0; round < 500; round++) {
        struct topology wanted = random_shape(&seed);
        const uint32_t counts[] = {wanted.sockets, wanted.cores, wanted.threads};
        uint64_t left_out = test_random(&seed, COUNT_OF(keys) + 1);
        char text[128];

        snprintf(text, sizeof(text), "%u,dies=%u,clusters=%u", topology_vcpus(&wanted), wanted.dies,
                 wanted.clusters);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (i != left_out)
                text_append(text, sizeof(text), ",%s=%u", keys[i], counts[i]);
        struct topology got = shape(text);
        assert_memory_equal(&got, &wanted, sizeof(got));
    }
}

TEST(topology_jumbled_text_is_refused_or_gives_a_possible_shape)
{
    static const char *const pieces[] = {
        ",",  ",",           "=",      "x",     " ",     "0",        "2",
        "64", "99999999999", "cores=", "dies=", "cpus=", "maxcpus=", "-"};
    uint64_t seed = 2;
    int accepted = 0;

    for (int round = 0; round < 20000; round++) {
        struct topology got;
        struct error error;
        char text[128] = "";

        for (uint64_t left = test_random(&seed, 8); left > 0; left--)
            text_append(text, sizeof(text), "%s", pieces[test_random(&seed, COUNT_OF(pieces))]);
        if (topology_parse(text, &got, &error) < 0)
            continue;
        accepted++;
        assert_between(1.0 * got.sockets * got.dies * got.clusters * got.cores * got.threads, 1,
                       TOPOLOGY_MAX_VCPUS);
    }
    assert_true(accepted > 100);
}

TEST(topology_positions_count_up_and_give_the_relations)
{
    struct topology topology = shape("sockets=2,dies=3,clusters=2,cores=5,threads=2");

    for (uint32_t vcpu = 0; vcpu < topology_vcpus(&topology); vcpu++) {
        struct position at = topology_position(&topology, vcpu);

        assert_true(at.socket < 2 && at.die < 3 && at.cluster < 2 && at.core < 5 && at.thread < 2);
        assert_int_equal(at.socket * 60 + at.die * 20 + at.cluster * 10 + at.core * 2 + at.thread,
                         vcpu);
    }
    assert_string_equal(relation_name(topology_relation(&topology, 3, 3)), "same-cpu");
    assert_string_equal(relation_name(topology_relation(&topology, 3, 2)), "smt-sibling");
    assert_string_equal(relation_name(topology_relation(&topology, 3, 4)), "same-socket");
    assert_string_equal(relation_name(topology_relation(&topology, 0, 59)), "same-socket");
    assert_string_equal(relation_name(topology_relation(&topology, 59, 60)), "other-socket");
}
