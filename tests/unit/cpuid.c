/* Decodes the leaves as the manuals say, with bit numbers of its own rather than the product's. */
#include "arch/x86/topology/cpuid.h"

#include "tests/unit/shapes.h"

static uint32_t bits(uint32_t word, int high, int low)
{
    return (uint32_t)((word & ((2ULL << high) - 1)) >> low);
}

static uint32_t cache_leaf(enum x86_vendor vendor)
{
    return vendor == VENDOR_AMD ? 0x8000001d : 4;
}

/* What a guest reads: nothing beyond the highest leaf of a range. */
static struct cpuid_leaf query(struct cpuid_table *table, uint32_t function, uint32_t index)
{
    const struct cpuid_leaf *range = cpuid_find(table, function & 0x80000000, 0);
    const struct cpuid_leaf *leaf = cpuid_find(table, function, index);

    return range && function <= range->eax && leaf ? *leaf : (struct cpuid_leaf){0};
}

static void apply(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu)
{
    struct error error;

    assert_ok(x86_topology_check(topology, cpuid_vendor(table), &error));
    assert_ok(cpuid_apply_topology(table, topology, vcpu, &error));
}

/* A recent host. Its topology fields are 0, or all ones, as `noise` says. */
static void make_host(enum x86_vendor vendor, uint32_t noise, struct cpuid_table *table)
{
    uint32_t caches = cache_leaf(vendor);
    uint32_t sharing = noise << 14;
    const struct cpuid_leaf leaves[] = {
        {caches, 0, true, 0x121 | sharing, 0x02c0003f, 63},
        {caches, 1, true, 0x143 | sharing, 0x03c0003f, 2047},
        {caches, 2, true, 0x163 | sharing, 0x0380003f, 114687},
        {caches, 3, true},
        {0xb, 0, true, noise, noise, noise, noise},
        {0x18, 1, true, 0, 0x80001, 8, 0x22 | (sharing & 0x03ffc000)},
        {0x1a, 0, false, noise},
        {0x1f, 0, true, noise, noise, noise, noise},
        {0x1f, 5, true, noise, noise, noise, noise},
        {0x80000008, 0, false, 0x3030, 0, noise & 0xf0ff},
        {0x8000001e, 0, false, noise, noise, noise},
        {0x80000026, 0, true, noise, noise, noise, noise},
    };

    cpuid_model_processor(vendor, table);
    cpuid_find(table, 0, 0)->eax = 0x20;
    cpuid_find(table, 1, 0)->ebx = noise << 16 | 0x800;
    cpuid_find(table, 1, 0)->edx |= noise & 1U << 28;
    cpuid_find(table, 7, 0)->edx = noise & 1U << 15;
    cpuid_find(table, 0x80000000, 0)->eax = 0x80000028;
    cpuid_find(table, 0x80000001, 0)->ecx = 1 | (noise & (1U << 1 | 1U << 22));
    memcpy(&table->leaves[table->count], leaves, sizeof(leaves));
    table->count += COUNT_OF(leaves);
}

static void assert_same_answers(struct cpuid_table *a, struct cpuid_table *b)
{
    assert_int_equal(a->count, b->count);
    for (const struct cpuid_leaf *leaf = a->leaves; leaf < a->leaves + a->count; leaf++) {
        struct cpuid_leaf other = query(b, leaf->function, leaf->index);

        require(leaf->eax == other.eax && leaf->ebx == other.ebx && leaf->ecx == other.ecx &&
                    leaf->edx == other.edx,
                "leaf %#x.%u differs", leaf->function, leaf->index);
    }
}

/* Walks 0xB or 0x1F. Every subleaf, the last too, must hold the APIC ID. */
static struct position decode(struct cpuid_table *table, uint32_t function, uint32_t id,
                              uint32_t per_socket)
{
    uint32_t by_type[6] = {0}, shift = 0, count = 0;

    for (uint32_t index = 0;; index++) {
        struct cpuid_leaf leaf = query(table, function, index);
        uint32_t type = bits(leaf.ecx, 15, 8);

        assert_int_equal(leaf.function, function);
        assert_int_equal(leaf.edx, id);
        assert_int_equal(bits(leaf.ecx, 7, 0), index);
        if (type == 0)
            break;
        require(type < COUNT_OF(by_type), "level type %u", type);
        by_type[type] = (id & ((1U << leaf.eax) - 1)) >> shift;
        shift = leaf.eax;
        count = leaf.ebx;
    }
    assert_int_equal(count, per_socket);
    return (struct position){id >> shift, by_type[5], by_type[3], by_type[2], by_type[1]};
}

/* Two vCPUs share a cache if their IDs agree above its span; those must be a core's or a die's. */
static void check_caches(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu)
{
    uint32_t per_die = topology->clusters * topology->cores * topology->threads;
    uint32_t level = 0;

    for (uint32_t index = 0;; index++) {
        struct cpuid_leaf leaf = query(table, cache_leaf(cpuid_vendor(table)), index);
        uint32_t span = bits(leaf.eax, 25, 14) + 1;

        if (bits(leaf.eax, 4, 0) == 0)
            break;
        level = bits(leaf.eax, 7, 5);
        uint32_t sharers = level < 3 ? topology->threads : per_die;
        assert_int_equal(span & (span - 1), 0);
        for (uint32_t other = 0; other < topology_vcpus(topology); other++)
            assert_int_equal(x86_apic_id(topology, other) / span ==
                                 x86_apic_id(topology, vcpu) / span,
                             other / sharers == vcpu / sharers);
    }
    assert_int_equal(level, 3);
}

static void check_amd(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu)
{
    struct position at = topology_position(topology, vcpu);
    uint32_t per_socket = topology_vcpus(topology) / topology->sockets;
    uint32_t id = x86_apic_id(topology, vcpu);
    uint32_t features = query(table, 0x80000001, 0).ecx, sizes = query(table, 0x80000008, 0).ecx;
    struct cpuid_leaf ids = query(table, 0x8000001e, 0);

    assert_int_equal(bits(features, 22, 22), 1);
    assert_int_equal(bits(features, 1, 1), per_socket > 1);
    assert_int_equal(bits(sizes, 7, 0) + 1, min_u64(per_socket, 256));
    assert_int_equal(id >> bits(sizes, 15, 12), at.socket);
    assert_int_equal(ids.eax, id);
    assert_int_equal(bits(ids.ebx, 7, 0), decode(table, 0xb, id, per_socket).core % 256);
    assert_int_equal(bits(ids.ebx, 15, 8) + 1, min_u64(topology->threads, 256));
    assert_int_equal(bits(ids.ecx, 7, 0), (at.socket * topology->dies + at.die) % 256);
    assert_int_equal(bits(ids.ecx, 10, 8) + 1, min_u64(topology->dies, 8));
    if (topology->dies > 1) {
        struct cpuid_leaf die = query(table, 0x80000026, 2), socket = query(table, 0x80000026, 3);

        assert_int_equal(die.ecx, 0x302);
        assert_int_equal(id >> socket.eax, at.socket);
        assert_int_equal((id & ((1U << socket.eax) - 1)) >> die.eax, at.die);
    }
}

static void check_vcpu(struct cpuid_table *table, const struct topology *topology, uint32_t vcpu)
{
    struct position wanted = topology_position(topology, vcpu);
    uint32_t per_socket = topology_vcpus(topology) / topology->sockets;
    uint32_t id = x86_apic_id(topology, vcpu);

    apply(table, topology, vcpu);
    struct position got = decode(table, query(table, 0x1f, 0).ebx ? 0x1f : 0xb, id, per_socket);
    assert_memory_equal(&got, &wanted, sizeof(got));
    got = decode(table, 0xb, id, per_socket);
    assert_true(got.socket == wanted.socket && got.thread == wanted.thread);
    check_caches(table, topology, vcpu);

    struct cpuid_leaf features = query(table, 1, 0);
    uint32_t span = 1U << query(table, 0xb, 1).eax;
    assert_int_equal(bits(features.ebx, 31, 24), id % 256);
    assert_int_equal(bits(features.edx, 28, 28), per_socket > 1);
    if (cpuid_vendor(table) == VENDOR_AMD) {
        assert_int_equal(bits(features.ebx, 23, 16), min_u64(per_socket, 255));
        check_amd(table, topology, vcpu);
    } else {
        assert_int_equal(bits(features.ebx, 23, 16), min_u64(span, 255));
        assert_int_equal(bits(query(table, 4, 0).eax, 31, 26) + 1,
                         min_u64(span >> query(table, 0xb, 0).eax, 64));
    }
}

TEST(cpuid_twelve_cores_take_four_bits)
{
    struct topology topology = shape("sockets=2,cores=12");

    for (uint32_t core = 0; core < 12; core++) {
        assert_int_equal(x86_apic_id(&topology, core), core);
        assert_int_equal(x86_apic_id(&topology, 12 + core), 16 + core);
    }
}

TEST(cpuid_intel_threads_share_l1_and_l2)
{
    struct topology topology = shape("cores=2,threads=2");
    struct cpuid_table table;

    make_host(VENDOR_INTEL, 0, &table);
    apply(&table, &topology, 3);
    assert_int_equal(bits(query(&table, 4, 0).eax, 25, 14), 1);
    assert_int_equal(bits(query(&table, 4, 1).eax, 25, 14), 1);
    assert_int_equal(bits(query(&table, 0x18, 1).edx, 25, 14), 1);
}

TEST(cpuid_amd_gives_each_vcpu_its_own_core_id)
{
    struct topology topology = shape("cores=4,threads=2");
    struct cpuid_table table;

    make_host(VENDOR_AMD, 0, &table);
    for (uint32_t vcpu = 0; vcpu < 8; vcpu++) {
        check_vcpu(&table, &topology, vcpu);
        assert_int_equal(query(&table, 0x8000001e, 0).ebx, 0x100 | vcpu / 2);
    }
}

TEST(cpuid_a_widely_shared_host_l3_becomes_one_per_socket_and_keeps_its_size)
{
    struct topology topology = shape("sockets=2,cores=2");
    struct cpuid_table table;

    for (enum x86_vendor vendor = VENDOR_INTEL; vendor <= VENDOR_AMD; vendor++) {
        make_host(vendor, UINT32_MAX, &table);
        apply(&table, &topology, 2);
        struct cpuid_leaf l3 = query(&table, cache_leaf(vendor), 2);
        assert_int_equal(bits(l3.eax, 25, 0), 1 << 14 | 0x163);
        assert_true(l3.ebx == 0x0380003f && l3.ecx == 114687);
        assert_int_equal(query(&table, 0x80000008, 0).eax, 0x3030);
        assert_int_equal(bits(query(&table, 1, 0).ebx, 15, 0), 0x800);
    }
}

TEST(cpuid_any_shape_decodes_to_itself_on_old_and_new_hosts)
{
    struct cpuid_table table;
    uint64_t seed = 3;

    for (int round = 0; round < 400; round++) {
        struct topology topology = random_shape(&seed);
        enum x86_vendor vendor = round % 2 ? VENDOR_AMD : VENDOR_INTEL;

        if (test_random(&seed, 2))
            make_host(vendor, UINT32_MAX, &table);
        else
            cpuid_model_processor(vendor, &table);
        check_vcpu(&table, &topology, topology_vcpus(&topology) - 1);
        for (int i = 0; i < 4; i++)
            check_vcpu(&table, &topology, (uint32_t)test_random(&seed, topology_vcpus(&topology)));
    }
}

TEST(cpuid_neither_the_host_nor_an_earlier_vcpu_leaves_a_trace)
{
    struct cpuid_table clean, noisy;
    uint64_t seed = 4;

    for (int round = 0; round < 200; round++) {
        struct topology topology = round < 2 ? topology_flat(1) : random_shape(&seed);
        enum x86_vendor vendor = round % 2 ? VENDOR_AMD : VENDOR_INTEL;
        uint32_t vcpu = (uint32_t)test_random(&seed, topology_vcpus(&topology));

        make_host(vendor, 0, &clean);
        make_host(vendor, UINT32_MAX, &noisy);
        apply(&clean, &topology, vcpu);
        apply(&noisy, &topology, topology_vcpus(&topology) - 1);
        apply(&noisy, &topology, vcpu);
        assert_same_answers(&clean, &noisy);
    }
}

TEST(cpuid_wide_shapes_saturate_the_narrow_fields)
{
    static const char *const shapes[] = {"1",    "255",      "256",     "1024",
                                         "4096", "4096x1x1", "1x1x512", "dies=300"};
    struct cpuid_table table;

    for (enum x86_vendor vendor = VENDOR_INTEL; vendor <= VENDOR_AMD; vendor++) {
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            struct topology topology = shape(shapes[i]);

            cpuid_model_processor(vendor, &table);
            check_vcpu(&table, &topology, topology_vcpus(&topology) - 1);
        }
    }
}

TEST(cpuid_missing_caches_are_supplied)
{
    struct topology topology = shape("2x3x2");
    struct cpuid_table table;

    for (enum x86_vendor vendor = VENDOR_INTEL; vendor <= VENDOR_AMD; vendor++) {
        for (uint32_t kept = 0; kept <= 2; kept += 2) {
            make_host(vendor, 0, &table);
            cpuid_find(&table, cache_leaf(vendor), kept)->eax = 0;
            check_vcpu(&table, &topology, 7);
        }
    }
}

TEST(cpuid_refuses_a_die_too_wide_to_share_a_cache_and_a_full_table)
{
    struct topology topology = shape("cores=1025,threads=3");
    struct cpuid_table table;
    struct error error;

    assert_true(x86_topology_check(&topology, VENDOR_INTEL, &error) < 0);
    assert_contains(error.message, "spans 8192 APIC IDs");

    topology = topology_flat(2);
    cpuid_model_processor(VENDOR_INTEL, &table);
    for (; table.count < CPUID_MAX_LEAVES; table.count++)
        table.leaves[table.count] = (struct cpuid_leaf){0x40000000 + table.count};
    assert_int_equal(cpuid_apply_topology(&table, &topology, 0, &error), -E2BIG);
}
