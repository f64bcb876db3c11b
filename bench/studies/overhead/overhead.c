#include "bench/studies/overhead/overhead.h"

#include <stdlib.h>
#include <string.h>

#include "bench/measure/workload.h"
#include "bench/studies/common/tables.h"
#include "vmm/text.h"

#define WORKLOADS 1U /* the tables have a line for each host row; the guest's row follows it */
#define SAME_PLACEMENT 0.25 /* the most by which the two sides' same_cpu_share may differ */
#define REASONS_SHOWN 3
#define RARE 0.005 /* exits for each operation that would show as 0.00 */

static bool takes(const struct probe *probe, const char *name)
{
    const struct parameter *parameter;

    for (size_t i = 0; (parameter = probe_parameter(probe, i)); i++)
        if (!strcmp(parameter->name, name))
            return true;
    return false;
}

/* The user's own program is measured where they gave one, and the built-in workloads otherwise. */
static int select_default(const struct settings *settings, struct selection *selection,
                          struct error *error)
{
    const struct probe *exec = catalogue_find("linux.exec");
    size_t kept = 0;

    TRY(catalogue_select(selection, "linux", error));
    for (size_t i = 0; i < selection->count; i++)
        if ((selection->choices[i].probe == exec) ==
            settings_given(settings, parameter_program.name))
            selection->choices[kept++] = selection->choices[i];
    selection->count = kept;
    return 0;
}

static int check_workloads(const struct selection *selection, const struct settings *settings,
                           struct error *error)
{
    for (size_t i = 0; i < selection->count; i++)
        if (!takes(selection->choices[i].probe, parameter_on.name))
            return error_input(error,
                               "%s is a bare payload, which has nothing on the host to be held "
                               "against; name workloads of the linux family, or use 'exitlab run'",
                               selection->choices[i].probe->name);
    if (settings_given(settings, parameter_on.name))
        return error_input(
            error, "overhead measures both sides; for one, use 'exitlab run --set on=host'");
    return settings_check(settings, selection, error);
}

/* Settings for the VM are rightly of no use on the host, so that row does not warn of them. */
static void forget_unused_settings(struct warnings *warnings)
{
    size_t kept = 0;

    for (size_t i = 0; i < warnings->count; i++) {
        if (strcmp(warnings->list[i].code, "setting-unused") != 0)
            warnings->list[kept++] = warnings->list[i];
        else
            free(warnings->list[i].text);
    }
    warnings->count = kept;
}

static int add_pair(struct study *study, const struct probe *probe, const char *variant,
                    struct error *error)
{
    const char *space = *variant ? " " : "";
    struct study_row *host = study_end(study);
    bool has_kvm = !study->plan->host->no_kvm.code;

    TRY(study_add(study,
                  (struct study_row){phrase_of("%s%son=host", variant, space), probe->name,
                                     phrase_of("%s on=host", variant), .tables = WORKLOADS,
                                     .about = variant},
                  error));
    TRY(study_add(study,
                  (struct study_row){phrase_of("%s%son=guest", variant, space),
                                     has_kvm ? probe->name : NULL,
                                     phrase_of("%s on=guest", variant), .baseline = host},
                  error));
    if (has_kvm && host[1].measurement->status == RESULT_OK)
        forget_unused_settings(&host->measurement->job.warnings);
    return 0;
}

/* Left alone, the two kernels might place the tasks differently, which is different work. */
static int plan(struct study *study, struct error *error)
{
    struct selection *selection = study->selection;

    if (!selection->count)
        TRY(select_default(&study->settings, selection, error));
    TRY(check_workloads(selection, &study->settings, error));

    for (size_t i = 0; i < selection->count; i++) {
        const struct probe *probe = selection->choices[i].probe;

        if (takes(probe, "tasks") && !settings_given(&study->settings, "tasks")) {
            TRY(add_pair(study, probe, "tasks=together", error));
            TRY(add_pair(study, probe, "tasks=apart", error));
        } else {
            TRY(add_pair(study, probe, "", error));
        }
    }
    return 0;
}

/* These take the host's row. */
static struct phrase workload_name(const struct study_row *host)
{
    const char *variant = host->about;

    return phrase_of("%s%s%s", host->probe, *variant ? " " : "", variant);
}

static double held_median(const struct study_row *row)
{
    return row_holds(row) ? row_median(row) : NAN;
}

static double added_ns(const struct study_row *host)
{
    return held_median(host + 1) - held_median(host);
}

static double ratio(const struct study_row *host)
{
    struct judgement judged = against_baseline(host + 1);

    return judged.tested ? 1 + judged.change.estimate / 100 : NAN;
}

static struct phrase interval(const struct study_row *host)
{
    struct judgement judged = against_baseline(host + 1);

    if (!judged.tested)
        return judged.brief;
    if (!isfinite(judged.change.high))
        return phrase_of("too few --runs");
    return phrase_of("%.2f to %.2f", 1 + judged.change.low / 100, 1 + judged.change.high / 100);
}

static double guest_exits(const struct study_row *host)
{
    return row_figure(host + 1, "metrics/exits_per_op");
}

/* Of a workload that hardly exits, the exits explain nothing. */
static double added_ns_per_exit(const struct study_row *host)
{
    return guest_exits(host) >= 0.5 ? added_ns(host) / guest_exits(host) : NAN;
}

struct reason {
    const char *name;
    double per_op;
};

/* Keeps the most frequent, in descending order. */
static void offer(struct reason top[REASONS_SHOWN], struct reason next)
{
    for (size_t i = 0; i < REASONS_SHOWN; i++) {
        if (next.per_op > top[i].per_op) {
            struct reason displaced = top[i];

            top[i] = next;
            next = displaced;
        }
    }
}

/* By the hardware's reason where the kernel's clock was on, and otherwise by KVM's counters. */
static struct phrase commonest_exits(const struct study_row *host)
{
    const struct study_row *guest = host + 1;
    const json_t *traced = json_at(guest->result, "exit_reasons");
    struct reason top[REASONS_SHOWN] = {0};
    struct phrase list = {""};

    each_item(traced, i, row)
        offer(top, (struct reason){json_text_at(row, "reason"), figure_at(row, "per_op")});
    each_member(traced ? NULL : json_at(guest->result, "counters"), name, count)
        if (strstr(name, "_exit"))
            offer(top, (struct reason){name,
                                       json_number_value(count) / row_figure(guest, "operations")});
    for (size_t i = 0; i < REASONS_SHOWN && top[i].per_op >= RARE; i++)
        text_append(list.text, sizeof(list.text), "%s%.2f %s", i ? ", " : "", top[i].per_op,
                    top[i].name);
    return list;
}

static void doubt_unlike_placement(struct study_row *host)
{
    const char *share = "metrics/same_cpu_share";

    if (fabs(row_figure(host, share) - row_figure(host + 1, share)) > SAME_PLACEMENT)
        host[1].doubt =
            "the two kernels placed the tasks differently; use --set tasks=together or apart";
}

static void conclude_workload(struct study *study, const struct study_row *host)
{
    struct judgement judged = against_baseline(host + 1);
    struct phrase name = workload_name(host);

    if (!host->result || !host[1].result)
        return;
    if (!judged.tested)
        add_conclusion(study, "%s: %s.", name.text, judged.text.text);
    else if (judged.verdict == VERDICT_SLOWER)
        add_conclusion(
            study,
            "%s: the guest adds %s to the host's %s (%.2f times as long), with %s exits an "
            "operation.",
            name.text, TIME(added_ns(host)), TIME(row_median(host)), ratio(host),
            RATE(guest_exits(host)));
    else
        add_conclusion(study, "%s, guest against host: %s.", name.text, judged.text.text);
}

static void conclude_kernels(struct study *study)
{
    const char *host = json_text_at(study->host, "kernel"), *guest = "",
               *reason = study->plan->host->no_kvm.message;

    for (const struct study_row *row = study->rows; row < study_end(study); row++) {
        if (row->baseline && row->result)
            guest = json_text_at(row->result, "config/guest_kernel");
        else if (row->baseline && !*reason)
            reason = json_text_at(row->entry, "reason");
    }
    if (!*guest)
        add_conclusion(
            study,
            "Only the host was measured, so there is no overhead to give. For a Linux guest: %s.",
            reason);
    else if (strcmp(host, guest) != 0)
        add_conclusion(
            study,
            "The kernels differ: the host runs %s and the guest %s. What changed between them "
            "counts as overhead here; give --kernel the host's own image to leave it out.",
            host, guest);
}

static void conclude(struct study *study)
{
    conclude_kernels(study);
    for (struct study_row *host = study->rows; host < study_end(study); host += 2) {
        doubt_unlike_placement(host);
        conclude_workload(study, host);
    }

    add_table(study, WORKLOADS,
              "One operation: the median of the runs, and guest over host with its 95% interval",
              COLUMNS({"workload", .text = workload_name}, {NS("host"), .figure = held_median},
                      {NS("guest"), .figure = held_median, .offset = 1},
                      {NS("added"), .figure = added_ns}, {"ratio", .figure = ratio},
                      {"interval", .text = interval}));
    add_chart(study, json_pack("{ss s[ss] ss sb}", "kind", "bars", "values", "host ns", "guest ns",
                               "unit", "ns", "log", true));
    add_table(study, WORKLOADS, "What accounts for it, for each operation",
              COLUMNS({"workload", .text = workload_name}, {"host IPIs", "metrics/ipis_per_op"},
                      {"guest IPIs", "metrics/ipis_per_op", .offset = 1},
                      {"exits", .figure = guest_exits},
                      {NS("added an exit"), .figure = added_ns_per_exit},
                      {"commonest exits", .text = commonest_exits}));
}

/* Seven runs a side let the rank test find a change in each of the workloads. */
const struct study_spec overhead_spec = {
    .name = "overhead",
    .title = "What does virtualisation add to the same work on this host?",
    .defaults = "runs=7 time=100ms",
    .plan = plan,
    .conclude = conclude,
};
