/* Whether it pays to track where an address space is live, so that a flush can stay local. */
#include <string.h>

#include "bench/probes/rows.h"
#include "bench/result/fields.h"
#include "bench/studies/common/study.h"

#define FEWEST_VCPUS 3 /* by default: two senders and the bystander */
#define MOST_VCPUS 9
#define FORMS (FORM_IPI + 1)

static const char *const forms[FORMS] = {"none", "local", "broadcast", "ipi"};
static const char *const switches[] = {"switch untracked", "switch tracked"};

/* What the rows are, on this host and with these settings. */
struct layout {
    uint32_t most_senders;
    bool broadcasts;
    enum abi_form remote; /* how this architecture's kernels reach other CPUs */
    size_t comparisons;
};

static struct phrase label_of(const char *role, enum abi_form form, uint32_t senders)
{
    return phrase_of("%s %s x%u", role, forms[form], senders);
}

/* 1, 2, 4 and so on, ending with the most; then zero. */
static uint32_t more_senders(const struct layout *layout, uint32_t senders)
{
    return senders == layout->most_senders
               ? 0
               : (uint32_t)min_u64(2ULL * senders, layout->most_senders);
}

static struct layout lay_out(const struct inquiry *inquiry)
{
    struct layout layout = {topology_vcpus(&inquiry->settings.topology) - 1, .comparisons = 3};
    struct error absent;
    uint64_t scope;

    layout.broadcasts = parameter_parse(&arch_tlb_parameter, "broadcast", &scope, &absent) == 0;
    layout.remote = layout.broadcasts ? FORM_BROADCAST : FORM_IPI;
    for (uint32_t senders = 1; senders; senders = more_senders(&layout, senders))
        layout.comparisons += layout.broadcasts ? 3 : 2;
    return layout;
}

static bool has_form(const struct layout *layout, enum abi_form form)
{
    return form != FORM_BROADCAST || layout->broadcasts;
}

static int plan_form(struct inquiry *inquiry, enum abi_form form, uint32_t senders,
                     struct error *error)
{
    if (form != FORM_NONE)
        TRY(inquiry_add(inquiry, label_of("send", form, senders).text, "tlbi.send", error,
                        "form=%s senders=%u", forms[form], senders));
    return inquiry_add(inquiry, label_of("bystander", form, senders).text, "tlbi.bystander", error,
                       "form=%s senders=%u", forms[form], senders);
}

static int plan(struct inquiry *inquiry, struct error *error)
{
    struct topology *topology = &inquiry->settings.topology;
    uint64_t host_cpus = inquiry->plan.host->allowed.count;

    if (!topology->sockets)
        *topology = topology_flat((uint32_t)min_u64(max_u64(host_cpus, FEWEST_VCPUS), MOST_VCPUS));
    if (topology_vcpus(topology) < 2)
        return error_input(error, "--smp: a sender and a bystander need at least 2 vCPUs");

    struct layout layout = lay_out(inquiry);
    for (uint32_t senders = 1; senders; senders = more_senders(&layout, senders))
        for (enum abi_form form = FORM_NONE; form < FORMS; form++)
            if (has_form(&layout, form) || senders == 1) /* one skip, for its reason */
                TRY(plan_form(inquiry, form, senders, error));
    TRY(inquiry_add(inquiry, switches[false], "tlbi.switch", error, "smp=1 tracking=off"));
    return inquiry_add(inquiry, switches[true], "tlbi.switch", error, "smp=1 tracking=on");
}

static const json_t *result_of(const struct write_up *write_up, const char *role,
                               enum abi_form form, uint32_t senders)
{
    return result_labelled(write_up, label_of(role, form, senders).text);
}

static struct contrast slowdown(struct write_up *write_up, const struct layout *layout,
                                enum abi_form form, uint32_t senders)
{
    return contrast_results(write_up, result_of(write_up, "bystander", FORM_NONE, senders),
                            result_of(write_up, "bystander", form, senders), layout->comparisons);
}

static void add_sender(struct write_up *write_up, enum abi_form form, uint32_t senders)
{
    const json_t *result = result_of(write_up, "send", form, senders);

    add_row(write_up, label_of("send", form, senders).text);
    add_number(write_up, result_median(result));
    add_figures(write_up, result, TEXTS("p99", "metrics/exits_per_op"));
    add_number(write_up, result_rate(result, "guest/ipis_sent"));
}

static void add_bystander(struct write_up *write_up, const struct layout *layout,
                          enum abi_form form, uint32_t senders)
{
    const json_t *result = result_of(write_up, "bystander", form, senders);

    add_row(write_up, label_of("bystander", form, senders).text);
    add_number(write_up, result_median(result));
    add_text(write_up, form == FORM_NONE ? NULL : slowdown(write_up, layout, form, senders).brief);
    add_number(write_up, result_rate(result, "guest/flushes_met"));
    add_number(write_up, result_rate(result, "guest/interrupts"));
}

static void add_tables(struct write_up *write_up, const struct layout *layout)
{
    add_table(write_up, "Invalidating one page, by form and xN senders",
              TEXTS("row", "median ns", "p99 ns", "exits", "IPIs"));
    for (enum abi_form form = FORM_LOCAL; form < FORMS; form++)
        for (uint32_t n = 1; n && has_form(layout, form); n = more_senders(layout, n))
            add_sender(write_up, form, n);
    add_table(write_up, "A bystander's walk over pages of its own, against senders that only spin",
              TEXTS("row", "median ns", "time", "flushes met", "interrupts"));
    for (uint32_t n = 1; n; n = more_senders(layout, n))
        for (enum abi_form form = FORM_NONE; form < FORMS; form++)
            if (has_form(layout, form))
                add_bystander(write_up, layout, form, n);
    add_table(write_up,
              "A task switch (published: seconds for about 32,000 switches of Linux on another "
              "machine; Rafael Aquini, linux-kernel, 3 March 2020)",
              TEXTS("row", "median ns", "p99 ns", "exits", "published"));
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const json_t *result = result_labelled(write_up, switches[i]);

        add_row(write_up, switches[i]);
        add_number(write_up, result_median(result));
        add_figures(write_up, result, TEXTS("p99", "metrics/exits_per_op"));
        add_text(write_up, i ? "0.12595" : "0.12304");
    }
}

/* A row whose vCPUs share host CPUs shows the host's scheduler, so no conclusion rests on it. */
static const json_t *undisturbed(const json_t *result)
{
    const json_t *warnings = json_object_get(result, "warnings");

    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (strstr(json_string_value(json_array_get(warnings, i)), "share a host CPU"))
            return NULL;
    return result;
}

static void conclude_senders(struct write_up *write_up, const struct layout *layout)
{
    enum abi_form form = layout->remote;
    uint32_t most = 0;

    for (uint32_t n = 1; n; n = more_senders(layout, n))
        if (undisturbed(result_of(write_up, "send", form, n)))
            most = n;
    if (most < 2)
        add_conclusion(write_up,
                       "Growth with the number of senders could not be tested: that needs "
                       "3 vCPUs with a host CPU each.");
    else
        add_conclusion(write_up, "%s against one sender: %s.", label_of("send", form, most).text,
                       contrast_results(write_up, result_of(write_up, "send", form, 1),
                                        result_of(write_up, "send", form, most),
                                        layout->comparisons)
                           .text);
    if (most)
        add_conclusion(write_up, "The bystander's walk beside %s: %s. Beside %s: %s.",
                       label_of("send", form, most).text,
                       slowdown(write_up, layout, form, most).text,
                       label_of("send", FORM_LOCAL, most).text,
                       slowdown(write_up, layout, FORM_LOCAL, most).text);
}

static void conclude_break_even(struct write_up *write_up, const struct layout *layout)
{
    const json_t *local = result_of(write_up, "send", FORM_LOCAL, 1);
    const json_t *remote = undisturbed(result_of(write_up, "send", layout->remote, 1));
    const json_t *untracked = result_labelled(write_up, switches[false]);
    const json_t *tracked = result_labelled(write_up, switches[true]);
    struct contrast reach = contrast_results(write_up, local, remote, layout->comparisons);
    struct contrast tracking = contrast_results(write_up, untracked, tracked, layout->comparisons);
    double saved = result_median(remote) - result_median(local);
    double added = result_median(tracked) - result_median(untracked);

    add_conclusion(write_up,
                   "A remote flush (%s), against a local one: %s. A tracked switch, against an "
                   "untracked one: %s.",
                   forms[layout->remote], reach.text, tracking.text);
    if (layout->broadcasts)
        add_conclusion(write_up,
                       "No break-even is given. KVM sets HCR_EL2.FB, which makes a "
                       "guest's local TLBI a broadcast, so the two forms should match and take no "
                       "exits; a difference between them is no saving that a guest can count on.");
    else if (reach.effect != EFFECT_SLOWER || isnan(added))
        add_conclusion(write_up, "No break-even is given: these runs do not establish both a "
                                 "saving for each flush and a cost for each switch.");
    else if (tracking.effect == EFFECT_SLOWER)
        add_conclusion(write_up,
                       "Break-even: staying local saves %.0f ns a flush and tracking adds "
                       "%.1f ns a switch, so it pays below %.1f switches for each flush that stays "
                       "local.",
                       saved, added, saved / added);
    else
        add_conclusion(
            write_up,
            "Staying local saves %.0f ns a flush, but the cost of tracking is "
            "not resolved. The break-even is at least %.1f switches for each such flush, "
            "where it would be if tracking cost a whole switch.",
            saved, saved / result_median(tracked));
}

static void write_up_tlbi(const struct inquiry *inquiry, struct write_up *write_up)
{
    struct layout layout = lay_out(inquiry);

    add_tables(write_up, &layout);
    conclude_senders(write_up, &layout);
    conclude_break_even(write_up, &layout);
    add_difference(write_up, "The mail ran Linux on 32 bare arm64 cores, where a kernel build went "
                             "from 1852.7 s to 1830.8 s. These are single operations in a guest.");
    add_difference(write_up, "The switch is a model: a new page-table root and one load, with or "
                             "without counting the CPUs where each space is live. It has no "
                             "scheduler, so compare the added ns, and not the percentage.");
    if (!layout.broadcasts)
        add_difference(write_up, "Guests have no broadcast invalidation here, so an IPI shootdown "
                                 "of one other vCPU stands in for it.");
}

const struct study tlbi_study = {
    .name = "tlbi",
    .title = "Does it pay to keep a TLB invalidation local, at a price for each task switch?",
    .defaults = "runs=15 time=100ms",
    .quick = "runs=8 time=15ms",
    .probes = {"tlbi.send", "tlbi.bystander", "tlbi.switch"},
    .plan = plan,
    .write_up = write_up_tlbi,
};
