/* Whether it pays to track where an address space is live, so that a flush can stay local. */
#include "bench/probes/rows.h"
#include "bench/studies/common/tables.h"

#define FEWEST_VCPUS 3 /* by default: two senders and the bystander */
#define MOST_VCPUS 9
#define PUBLISHED_SWITCHES 32000
#define FORMS (FORM_IPI + 1)

static const char *const forms[FORMS] = {"none", "local", "broadcast", "ipi"};

enum table {
    SEND = 1,
    BYSTANDER = 2,
    SWITCH = 4,
    YIELD = 8, /* these two are of Linux */
    FLUSH = 16,
};

/* How this architecture's kernels reach other CPUs. */
static enum abi_form remote_form(void)
{
    struct error absent;
    uint64_t scope;

    return parameter_parse(&arch_tlb_parameter, "broadcast", &scope, &absent) == 0 ? FORM_BROADCAST
                                                                                   : FORM_IPI;
}

/* 1, 2, 4 and so on, ending with the most; then zero. */
static uint32_t more_senders(const struct study *study, uint32_t senders)
{
    uint32_t most = topology_vcpus(&study->settings.topology) - 1;

    return senders == most ? 0 : (uint32_t)min_u64(2ULL * senders, most);
}

static struct phrase label_of(enum table table, enum abi_form form, uint32_t senders)
{
    return phrase_of("%s %s x%u", table == SEND ? "send" : "bystander", forms[form], senders);
}

static const struct study_row *find(struct study *study, enum table table, enum abi_form form,
                                    uint32_t senders)
{
    return study_row(study, label_of(table, form, senders).text);
}

/* A form that the architecture lacks gets one row outside the tables, to be skipped with a reason.
 */
static int add_form(struct study *study, enum table table, enum abi_form form, uint32_t senders,
                    struct error *error)
{
    bool exists = form != FORM_BROADCAST || form == remote_form();
    struct study_row row = {
        label_of(table, form, senders), table == SEND ? "tlbi.send" : "tlbi.bystander",
        phrase_of("form=%s senders=%u", forms[form], senders), .tables = exists ? table : 0};

    if (table == BYSTANDER)
        row.baseline = find(study, table, FORM_NONE, senders);
    else if (form == remote_form())
        row.baseline = find(study, table, senders == 1 ? FORM_LOCAL : form, 1);
    return exists || senders == 1 ? study_add(study, row, error) : 0;
}

static int plan(struct study *study, struct error *error)
{
    struct topology *topology = &study->settings.topology;
    uint64_t host_cpus = study->plan->host->allowed.count;

    if (!topology->sockets)
        *topology = topology_flat((uint32_t)min_u64(max_u64(host_cpus, FEWEST_VCPUS), MOST_VCPUS));
    if (topology_vcpus(topology) < 2)
        return error_input(error, "--smp: a sender and a bystander need at least 2 vCPUs");
    for (enum abi_form form = FORM_LOCAL; form < FORMS; form++)
        for (uint32_t senders = 1; senders; senders = more_senders(study, senders))
            TRY(add_form(study, SEND, form, senders, error));
    for (uint32_t senders = 1; senders; senders = more_senders(study, senders))
        for (enum abi_form form = FORM_NONE; form < FORMS; form++)
            TRY(add_form(study, BYSTANDER, form, senders, error));

    struct study_row untracked = {{"switch untracked"},
                                  "tlbi.switch",
                                  {"smp=1 tracking=off"},
                                  .tables = SWITCH,
                                  .about = "0.12304"};
    struct study_row tracked = {{"switch tracked"},    "tlbi.switch",
                                {"smp=1 tracking=on"}, .baseline = study_end(study),
                                .tables = SWITCH,      .about = "0.12595"};
    TRY(study_add(study, untracked, error));
    return study_add(study, tracked, error);
}

static struct phrase published(const struct study_row *row)
{
    return phrase_of("%s", (const char *)row->about);
}

static void add_tables(struct study *study)
{
    add_table(study, SEND, "Invalidating one page, by form and xN senders",
              COLUMNS({"row"}, {NS("median"), .figure = row_median}, {NS("p99"), "p99"},
                      {"exits", "metrics/exits_per_op"},
                      {"IPIs", "guest/ipis_sent", .per_operation = true}));
    add_bars(study, "median ns", "ns");
    add_table(study, BYSTANDER,
              "A bystander's walk over pages of its own, against senders that only spin",
              COLUMNS({"row"}, {NS("median"), .figure = row_median}, {"time", .text = cell_verdict},
                      {"flushes met", "guest/flushes_met", .per_operation = true},
                      {"interrupts", "guest/interrupts", .per_operation = true}));
    add_bars(study, "median ns", "ns");
    add_table(study, SWITCH,
              "A task switch (published: seconds for about 32,000 switches of Linux on another "
              "machine; Rafael Aquini, linux-kernel, 3 March 2020)",
              COLUMNS({"row"}, {NS("median"), .figure = row_median}, {NS("p99"), "p99"},
                      {"exits", "metrics/exits_per_op"}, {"published", .text = published}));
    add_bars(study, "median ns", "ns");
}

static void conclude_senders(struct study *study)
{
    enum abi_form form = remote_form();
    uint32_t most = 0;

    for (uint32_t senders = 1; senders; senders = more_senders(study, senders))
        if (row_holds(find(study, SEND, form, senders)))
            most = senders;
    if (most < 2)
        add_conclusion(study, "Growth with the number of senders could not be tested: that needs "
                              "3 vCPUs with a host CPU each.");
    else
        add_conclusion(study, "%s against one sender: %s.", label_of(SEND, form, most).text,
                       against_baseline(find(study, SEND, form, most)).text.text);
    if (most)
        add_conclusion(study, "The bystander's walk beside %s: %s. Beside %s: %s.",
                       label_of(SEND, form, most).text,
                       against_baseline(find(study, BYSTANDER, form, most)).text.text,
                       label_of(SEND, FORM_LOCAL, most).text,
                       against_baseline(find(study, BYSTANDER, FORM_LOCAL, most)).text.text);
}

static void conclude_break_even(struct study *study)
{
    const struct host_kind *host = &study->plan->host->kind;
    const struct study_row *remote = find(study, SEND, remote_form(), 1);
    const struct study_row *tracked = study_row(study, "switch tracked");
    struct judgement reach = against_baseline(remote), tracking = against_baseline(tracked);
    /* One percent of each baseline, in ns. */
    double flush = row_median(remote->baseline) / 100, change = row_median(tracked->baseline) / 100;

    add_conclusion(study,
                   "A remote flush (%s), against a local one: %s. A tracked switch, against an "
                   "untracked one: %s.",
                   forms[remote_form()], reach.text.text, tracking.text.text);
    if (remote_form() == FORM_BROADCAST)
        add_conclusion(study, "No break-even is given. KVM sets HCR_EL2.FB, which makes a guest's "
                              "local TLBI a broadcast, so the two forms should match and take no "
                              "exits; a difference between them is no saving to count on.");
    else if (host->interprets_kernel_mode || host->emulated)
        add_conclusion(study, "No break-even is given: this host interprets or emulates the code "
                              "of the switch, so its cost is not the processor's.");
    else if (reach.verdict != VERDICT_SLOWER || !tracking.tested || !(tracking.change.high > 0))
        add_conclusion(study, "No break-even is given: these runs do not establish both a saving "
                              "for each flush and a cost for each switch.");
    else if (tracking.verdict == VERDICT_SLOWER && tracking.change.low > 0)
        add_conclusion(study,
                       "Break-even: staying local saves %.0f ns a flush and tracking adds %.1f ns "
                       "a switch, so it pays below %.1f switches for each flush that stays local "
                       "(%.1f to %.1f, from the two intervals).",
                       flush * reach.change.estimate, change * tracking.change.estimate,
                       flush * reach.change.estimate / (change * tracking.change.estimate),
                       flush * reach.change.low / (change * tracking.change.high),
                       flush * reach.change.high / (change * tracking.change.low));
    else
        add_conclusion(study,
                       "Staying local saves %.0f ns a flush, but the cost of tracking is not "
                       "resolved. By the two intervals, the break-even is at least %.1f switches "
                       "for each such flush.",
                       flush * reach.change.estimate,
                       flush * reach.change.low / (change * tracking.change.high));
}

static void conclude(struct study *study)
{
    for (struct study_row *row = study->rows; row < study_end(study); row++)
        row_needs_own_cpus(row);
    add_tables(study);
    conclude_senders(study);
    conclude_break_even(study);
    add_difference(study, "Aquini ran Linux on 32 bare arm64 cores, where a kernel build went from "
                          "1852.7 s to 1830.8 s. These are single operations in a guest.");
    add_difference(study, "The switch is a model, on one vCPU whatever --smp says: a new "
                          "page-table root and one load, with or without counting the CPUs where "
                          "each space is live. It has no scheduler, so compare the added ns, and "
                          "not the percentage.");
    if (remote_form() != FORM_BROADCAST)
        add_difference(study, "Guests have no broadcast invalidation here, so an IPI shootdown of "
                              "one other vCPU stands in for it.");
}

/* With --kernel: Rafael Aquini's yield test, and the flush that his patch keeps local. */
static int plan_linux(struct study *study, struct error *error)
{
    uint32_t others = topology_vcpus(&study->settings.topology) - 1;
    struct study_row yield = {{"yield"}, "linux.yield", .tables = YIELD};
    struct study_row one = {{"shootdown x1"}, "linux.shootdown", {"targets=1"}, .tables = FLUSH};
    struct study_row all = {phrase_of("shootdown x%u", others),
                            "linux.shootdown",
                            {"targets=all"},
                            .baseline = &study->rows[1],
                            .tables = FLUSH};

    if (!others)
        return error_input(error, "--smp: a shootdown needs at least 2 vCPUs");
    TRY(study_add(study, yield, error));
    TRY(study_add(study, one, error));
    return others > 1 ? study_add(study, all, error) : 0;
}

/* A sample is a round, in which each thread yields once. */
static double switch_ns(const struct study_row *row)
{
    return row_median(row) / row_figure(row, "config/yielders");
}

static double published_test_ns(const struct study_row *row)
{
    return PUBLISHED_SWITCHES * switch_ns(row);
}

static void conclude_linux(struct study *study)
{
    const struct study_row *yield = &study->rows[0], *one = &study->rows[1];

    for (struct study_row *row = study->rows; row < study_end(study); row++)
        if (row != yield)
            row_needs_own_cpus(row);
    add_table(study, YIELD, "Threads that yield to each other on one CPU",
              COLUMNS({"row"}, {"threads", "config/yielders"}, {NS("switch"), .figure = switch_ns},
                      {NS("32,000 switches"), .figure = published_test_ns},
                      {"exits a round", "metrics/exits_per_op"}));
    add_table(study, FLUSH, "Taking a page away from threads on xN other CPUs",
              COLUMNS({"row"}, {NS("median"), .figure = row_median}, {NS("p99"), "p99"},
                      {"IPIs", "metrics/ipis_per_op"}, {"exits", "metrics/exits_per_op"},
                      {"time", .text = cell_verdict}));
    if (row_holds(yield))
        add_conclusion(study, "In the yield test a switch takes %s.", TIME(switch_ns(yield)));
    if (row_holds(one))
        add_conclusion(study, "A flush that reaches one other CPU takes %s and %s IPIs.",
                       TIME(row_median(one)), RATE(row_figure(one, "metrics/ipis_per_op")));
    if (one + 1 < study_end(study))
        add_conclusion(study, "'%s' against '%s': %s.", one[1].label.text, one->label.text,
                       against_baseline(one + 1).text.text);
    add_conclusion(study, "One kernel gives no break-even. Save a result file with and without the "
                          "patch, and join them with 'exitlab compare'.");
    add_difference(study,
                   "Published, for 32 bare arm64 cores (Rafael Aquini, linux-kernel, 3 March "
                   "2020): about 32,000 switches took 0.12304 s without the patch, and "
                   "0.12595 s with it. Here Linux is a guest.");
}

static const struct study_spec tlbi_on_linux = {
    .name = "tlbi",
    .title = "Does it pay to keep a TLB invalidation local, at a price for each task switch?",
    .defaults = "smp=4 runs=10 time=200ms",
    .quick = "runs=5 time=50ms",
    .probes = {"linux.yield", "linux.shootdown"},
    .metric = COMPARE_P50,
    .plan = plan_linux,
    .conclude = conclude_linux,
};

const struct study_spec tlbi_study = {
    .name = "tlbi",
    .title = "Does it pay to keep a TLB invalidation local, at a price for each task switch?",
    .defaults = "runs=15 time=100ms",
    .quick = "runs=8 time=15ms",
    .probes = {"tlbi.send", "tlbi.bystander", "tlbi.switch"},
    .interprets = {"smp"},
    .on_linux = &tlbi_on_linux,
    .model = "a task switch and flushes of ours stand in for Linux's",
    .metric = COMPARE_P50,
    .plan = plan,
    .conclude = conclude,
};
