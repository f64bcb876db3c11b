#include "bench/probes/mem.h"

#include "bench/measure/run.h"
#include "tests/support/measure.h"
#include "vmm/memory.h"

#define LINKS 512 /* in a chain of 64K */

TEST(mem_a_chain_is_one_cycle_in_no_simple_order)
{
    static struct abi_link links[LINKS];
    struct error error;

    for (size_t count = 1; count <= LINKS; count += count / 2 + 1) {
        const struct abi_link *link = links;
        size_t neighbours = 0;

        assert_ok(chain_build(links, count, (uintptr_t)links, count, &error));
        for (size_t step = 1; step <= count; step++) {
            neighbours += link->next == (uintptr_t)(link + 1);
            link = (const struct abi_link *)link->next;
            assert_int_equal(link == links, step == count);
            assert_int_equal(link->position, (links->position + step) % count);
        }
        assert_true(neighbours < 8);
    }
}

TEST(mem_every_load_is_counted_and_checked)
{
    const json_t *result = measure_ok("mem.chase", "senders=2 chain=63K loads=100 samples=20");

    assert_int_equal(number_at(result, "operations"), 20 * 100);
    assert_int_equal(number_at(result, "guest/links_checked"), 20 * 100);
    assert_int_equal(number_at(result, "config/chain"), 64 * KIB);
    assert_int_equal(number_at(result, "metrics/reclaim_rounds"), 0);
    assert_true(
        number_at(measure_ok("mem.chase", "reclaim=age samples=20"), "metrics/reclaim_rounds") > 0);
}

/* Damages the chain of a booted VM, and returns why its run then failed. */
static struct error run_damaged(const char *assignments, void (*damage)(struct vm *vm))
{
    struct error error;

    struct run *run = test_run("mem.chase", assignments);
    damage(run->vm);

    int status = run_sample(run, &error);
    test_run_close(run);
    assert_true(status < 0);
    return error;
}

/* Makes the link that comes last, seen from the first, skip its successor. */
static void take_a_short_cut(struct vm *vm)
{
    struct abi_link *links = (void *)vm->arena.host;

    for (size_t i = 0; i < LINKS; i++)
        if (links[i].next == ABI_ARENA_BASE)
            links[i].next = links[0].next;
}

static void lose_a_page(struct vm *vm)
{
    struct error error;

    assert_ok(memory_discard(vm, 0, vm->boot->host_page_bytes, &error));
}

TEST(mem_a_wrong_link_is_caught_whether_the_guest_gets_there_or_not)
{
    struct error passed = run_damaged("chain=64K samples=4", take_a_short_cut);
    struct error beyond = run_damaged("chain=64K samples=4 loads=1", take_a_short_cut);

    assert_contains(passed.message, "chain_is_intact");
    assert_contains(beyond.message, "a chain changed");
}

TEST(mem_a_lost_page_is_caught)
{
    only_in_lab();
    assert_int_equal(run_damaged("chain=64K samples=4", lose_a_page).kind, ERROR_FAILED);
}
