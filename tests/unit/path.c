/* Naming the path, on the counts that each kind of host gives for one operation. */
#include "bench/measure/path.h"

#include "bench/probes/catalogue.h"
#include "bench/probes/rows.h"
#include "tests/support/test.h"

#define OPERATIONS 1000
#define HOST_TICKS 300 /* on each vCPU; they are no part of a path */

static const struct acceleration software = {true, .fast_ipis = true};
static const struct acceleration apicv = {true, true, .fast_ipis = true};
static const struct acceleration ipiv = {true, true, true, true};
static const struct acceleration x2avic = {true, true, true};

/* Of one vCPU in one operation. `exits` includes the others. */
struct counts {
    uint64_t exits, halts, kicks, injections, emulations;
};

static const struct example {
    const char *probe;
    const struct acceleration *host;
    struct counts sender, target;
    const char *path;
    bool unexpected;
} examples[] = {
    {"ipi.self", &ipiv, {0}, {0}, "virtualised, no exit"},
    {"ipi.self", &apicv, {1}, {0}, "virtualised, 1 exit"},
    {"ipi.self", &software, {2, .injections = 1}, {0}, "injected, 2 exits"},
    {"ipi.self", &x2avic, {0}, {0}, "virtualised, no exit"},
    {"exit.eoi", &software, {2, .injections = 1}, {0}, "2 exits with the untimed IPI"},
    {"hlt.timer", &ipiv, {2, 1}, {0}, "virtualised, 2 exits"},
    {"hlt.timer", &x2avic, {2, 1}, {0}, "virtualised, 2 exits"},
    {"hlt.timer", &apicv, {2, 1}, {0}, "virtualised, 2 exits"},
    {"hlt.timer", &software, {3, 1, 0, 1}, {0}, "injected, 3 exits"},
    {"ipi.running",
     &ipiv,
     {0},
     {0},
     "posted, no exit on the target; virtualised, no exit on the sender"},
    {"ipi.running",
     &apicv,
     {1},
     {0},
     "posted, no exit on the target; fast path, 1 exit on the sender"},
    {"tlb.shootdown",
     &x2avic,
     {0},
     {0},
     "posted, no exit on the target; virtualised, no exit on the sender"},
    {"tlb.shootdown",
     &software,
     {1},
     {2, 0, 1, 1},
     "injected, 2 exits on the target; fast path, 1 exit on the sender"},
    {"ipi.running",
     &software,
     {2, .emulations = 2},
     {2, 0, 1, 1},
     "injected, 2 exits on the target; emulated, 2 exits on the sender"},
    {"ipi.broadcast",
     &ipiv,
     {1},
     {0},
     "posted, no exit on the target; trapped, 1 exit on the sender"},
    {"ipi.halted",
     &ipiv,
     {0},
     {1, 1},
     "posted, 1 exit on the target; virtualised, no exit on the sender"},
    {"hlt.wake",
     &apicv,
     {1},
     {1, 1},
     "posted, 1 exit on the target; fast path, 1 exit on the sender"},
    {"hlt.wake",
     &software,
     {1},
     {2, 1, 0, 1},
     "injected, 2 exits on the target; fast path, 1 exit on the sender"},
    {"hlt.wake",
     &x2avic,
     {0},
     {1, 1}, /* the target polled */
     "posted, 1 exit on the target; virtualised, no exit on the sender"},
    {"hlt.wake",
     &x2avic,
     {1},
     {1, 1}, /* the target slept */
     "posted, 1 exit on the target; trapped, 1 exit on the sender"},

    /* AVIC is inhibited; AVIC has no x2APIC mode; the parameters are not what they seem. */
    {"ipi.running",
     &x2avic,
     {1},
     {2, 0, 1, 1},
     "injected, 2 exits on the target; trapped, 1 exit on the sender",
     true},
    {"ipi.running",
     &x2avic,
     {1},
     {1},
     "posted, 1 exit on the target; trapped, 1 exit on the sender",
     true},
    {"ipi.self", &software, {1}, {0}, "virtualised, 1 exit", true},
};

static void add_counts(struct statistics *statistics, enum abi_role role, struct counts counts)
{
    const struct {
        const char *name;
        uint64_t count;
    } counters[] = {{"exits", counts.exits * OPERATIONS + HOST_TICKS},
                    {ARCH_HALT_EXITS, counts.halts * OPERATIONS},
                    {"irq_exits", counts.kicks * OPERATIONS + HOST_TICKS},
                    {"irq_injections", counts.injections * OPERATIONS},
                    {"insn_emulation", counts.emulations * OPERATIONS}};

    statistics->kvm_count = COUNT_OF(counters);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        snprintf(statistics->kvm[i].name, sizeof(statistics->kvm[i].name), "%s", counters[i].name);
        statistics->kvm[i].by_role[role] = counters[i].count;
    }
    statistics->guest[COUNTER_HALTS] += counts.halts * OPERATIONS;
}

/* The recording vCPU rings the doorbell once for each operation. */
static struct statistics *counted(const struct job *job, struct counts sender, struct counts target)
{
    struct statistics *statistics = statistics_new(1 + job->targets);

    require(statistics, "out of memory");
    statistics->operations = statistics->guest[COUNTER_INTERRUPTS] = OPERATIONS;
    statistics->guest[COUNTER_SETUP_IPIS] = strcmp(job->probe->name, "exit.eoi") ? 0 : OPERATIONS;
    statistics->vcpus[0].timed[EXIT_CALL].count = OPERATIONS;
    (job_recording_role(job) == ROLE_TARGET ? &target : &sender)->exits++;
    add_counts(statistics, ROLE_SENDER, sender);
    if (job->targets)
        add_counts(statistics, ROLE_TARGET, target);
    return statistics;
}

TEST(path_is_named_for_each_kind_of_host)
{
    static struct host host;

    for (const struct example *each = examples; each < examples + COUNT_OF(examples); each++) {
        const struct job job = {
            &host, catalogue_find(each->probe), .targets = strstr(each->path, "target") != NULL,
            .path = catalogue_find(each->probe)->path, .acceleration = *each->host};
        struct statistics *statistics = counted(&job, each->sender, each->target);
        struct result result = {0};

        path_conclude(&(struct path_facts){&job, statistics}, &result.metrics, &result.warnings);
        assert_string_equal(result.metrics.list[0].text, each->path);
        assert_int_equal(result.warnings.count, each->unexpected);
        if (job.targets) {
            assert_between(result.metrics.list[1].value - (double)each->sender.exits, 0.29, 0.31);
            assert_between(result.metrics.list[2].value - (double)each->target.exits, 0.29, 0.31);
        }
        result_free(&result);
        statistics_free(statistics);
    }
}

/* `ticks` host interrupts come on top of `exits` in each operation. */
static struct claims claims_with_ticks(struct evidence evidence, struct host_kind kind,
                                       uint64_t exits, uint64_t ticks)
{
    struct host host = {.kind = kind};
    const struct probe probe = {"test", .evidence = CLAIMS(evidence)};
    const struct job job = {&host, &probe};
    struct statistics *statistics = counted(&job, (struct counts){exits}, (struct counts){0});
    struct warnings warnings = {0};
    struct claims claims;
    char failure[64] = "";

    statistics->kvm[0].by_role[ROLE_SENDER] += ticks - HOST_TICKS;
    statistics->kvm[2].by_role[ROLE_SENDER] = ticks; /* irq_exits */
    evidence_check(&job, statistics, &claims, &warnings, failure, sizeof(failure));
    assert_int_equal(warnings.count, claims.proof != PROOF_OK);
    warnings_free(&warnings);
    statistics_free(statistics);
    return claims;
}

static struct claims claims_for(struct evidence evidence, struct host_kind kind, uint64_t exits)
{
    return claims_with_ticks(evidence, kind, exits, 0);
}

TEST(path_host_interrupts_neither_hide_a_removed_exit_nor_pass_for_it)
{
    const struct evidence msr = TAKES_EXITS(1, EXITS_IF_ACCELERATED(0));

    assert_true(claims_with_ticks(msr, (struct host_kind){0}, 0, OPERATIONS / 2).exit_removed);
    assert_true(claims_with_ticks(msr, (struct host_kind){0}, 0, OPERATIONS).exit_removed);
    assert_false(claims_with_ticks(msr, (struct host_kind){0}, 1, OPERATIONS).exit_removed);
}

TEST(path_a_row_with_too_many_claims_fails_its_result)
{
    struct evidence list[MAX_CLAIMS + 2] = {0};
    const struct probe probe = {"test", .evidence = list};
    static struct host host;
    const struct job job = {&host, &probe};
    struct statistics *statistics = counted(&job, (struct counts){1}, (struct counts){0});
    struct warnings warnings = {0};
    struct claims claims;
    char failure[128] = "";

    for (size_t i = 0; i <= MAX_CLAIMS; i++) {
        assert_string_equal(failure, "");
        list[i] = (struct evidence){"exits", 0, INFINITY};
        evidence_check(&job, statistics, &claims, &warnings, failure, sizeof(failure));
    }
    assert_non_null(strstr(failure, "more claims than the limit"));
    statistics_free(statistics);
}

TEST(path_a_removed_exit_is_a_finding_only_on_bare_metal)
{
    const struct evidence eoi = TAKES_EXITS(2, EXITS_IF_ACCELERATED(1)), cpuid = TAKES_EXITS(1);
    const struct host_kind metal = {0}, nested = {.nested = true};

    assert_int_equal(claims_for(eoi, metal, 1).proof, PROOF_OK);
    assert_true(claims_for(eoi, metal, 1).exit_removed);
    assert_int_equal(claims_for(eoi, metal, 2).proof, PROOF_OK);
    assert_false(claims_for(eoi, metal, 2).exit_removed);
    assert_int_equal(claims_for(eoi, nested, 1).proof, PROOF_NO);
    assert_int_equal(claims_for(cpuid, metal, 0).proof, PROOF_NO);
}

static const char *blind(const struct job *job)
{
    (void)job;
    return "this host cannot tell";
}

TEST(path_a_claim_that_the_host_cannot_settle_is_unproven)
{
    const struct evidence claim = {"exits", 0, 0.1, CLAIM_WARNS, "", .unprovable = blind};

    assert_int_equal(claims_for(claim, (struct host_kind){0}, 0).proof, PROOF_UNPROVEN);
}

/* The default idle time is 50 us. */
TEST(path_a_bound_can_grow_with_the_idle_time)
{
    const struct evidence claim = {"exits", 0, 1, CLAIM_WARNS, "", .max_per_idle_ms = 40};

    assert_int_equal(claims_for(claim, (struct host_kind){0}, 3).proof, PROOF_OK);
    assert_int_equal(claims_for(claim, (struct host_kind){0}, 4).proof, PROOF_NO);
}
