#include "bench/studies/overhead/overhead.h"

#include <stdlib.h>
#include <string.h>

#include "bench/measure/command.h"
#include "bench/measure/workload.h"
#include "bench/studies/common/tables.h"
#include "vmm/text.h"

#define GUESTS 1U /* the tables have a line for each guest's row, whose baseline is the host's */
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
        if ((selection->choices[i].probe == exec) == settings_have_command(settings))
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

static int add_guest(struct study *study, const struct study_row *host, const char *setting,
                     struct error *error)
{
    const char *variant = host->about;
    bool has_kvm = !study->plan->host->no_kvm.code;
    struct phrase settings = phrase_of("%s%son=guest%s", variant, *variant ? " " : "", setting);

    return study_add(study,
                     (struct study_row){settings, has_kvm ? host->probe : NULL, settings,
                                        .baseline = host, .tables = GUESTS, .about = setting},
                     error);
}

/*
 * KVM polls through a short idle time for which the host's own CPU would sleep, so a guest can seem
 * the faster. A workload that idles therefore gets a row without polling too.
 */
static int add_pair(struct study *study, const struct probe *probe, const char *variant,
                    struct error *error)
{
    struct study_row *host = study_end(study);
    struct phrase settings = phrase_of("%s%son=host", variant, *variant ? " " : "");
    bool idles = probe->path & PATH_HALT || takes(probe, parameter_program.name) ||
                 !strcmp(variant, "tasks=apart");

    TRY(study_add(study, (struct study_row){settings, probe->name, settings, .about = variant},
                  error));
    TRY(add_guest(study, host, "", error));
    if (!host[1].measurement || host[1].measurement->status != RESULT_OK)
        return 0;
    forget_unused_settings(&host->measurement->job.warnings);
    return idles && !settings_given(&study->settings, "halt-poll")
               ? add_guest(study, host, " halt-poll=0", error)
               : 0;
}

/* Left alone, the two kernels might place the tasks differently, which is different work. */
static int plan(struct study *study, struct error *error)
{
    struct selection *selection = study->selection;

    if (!selection->count)
        TRY(select_default(&study->settings, selection, error));
    TRY(check_workloads(selection, &study->settings, error));
    if (!settings_have_command(&study->settings))
        study->judging.metric = study->judging.metric ?: COMPARE_P50;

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

/* These take a guest's row. */
static struct phrase workload_name(const struct study_row *guest)
{
    const struct study_row *host = guest->baseline;
    const char *variant = host->about, *command = json_text_at(host->entry, "config/command/0");

    return phrase_of("%s%s%s%s", *command ? command : host->probe, *variant ? " " : "", variant,
                     (const char *)guest->about);
}

static double held_median(const struct study_row *row)
{
    return row_holds(row) ? row_median(row) : NAN;
}

static double host_median(const struct study_row *guest)
{
    return held_median(guest->baseline);
}

static double added_ns(const struct study_row *guest)
{
    return held_median(guest) - host_median(guest);
}

static double ratio(const struct study_row *guest)
{
    struct judgement judged = against_baseline(guest);

    return judged.tested ? 1 + judged.change.estimate / 100 : NAN;
}

static struct phrase interval(const struct study_row *guest)
{
    struct judgement judged = against_baseline(guest);

    if (!judged.tested)
        return judged.brief;
    if (!isfinite(judged.change.high))
        return phrase_of("too few --runs");
    return phrase_of("%.2f to %.2f", 1 + judged.change.low / 100, 1 + judged.change.high / 100);
}

static double host_ipis(const struct study_row *guest)
{
    return row_figure(guest->baseline, "metrics/ipis_per_op");
}

static double polled_percent(const struct study_row *guest)
{
    return 100 * row_figure(guest, "metrics/polled_per_op") /
           row_figure(guest, "metrics/halt_exits_per_op");
}

/* In percent of one core, over the timed phase. */
static double cpu_percent(const struct study_row *row)
{
    const struct statistics *statistics = row->result ? row->measurement->statistics : NULL;
    double cpu_ns = 0;

    each_item(json_at(row->result, "vcpus"), i, vcpu)
        cpu_ns += figure_at(vcpu, "cpu_ns");
    return statistics ? 100 * cpu_ns / (double)statistics->timed_ns : NAN;
}

static double host_cpu_percent(const struct study_row *guest)
{
    return cpu_percent(guest->baseline);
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
static struct phrase commonest_exits(const struct study_row *guest)
{
    const json_t *traced = json_at(guest->result, "exit_reasons");
    struct reason top[REASONS_SHOWN] = {0};
    struct phrase list = {""};
    double unnamed = row_figure(guest, "metrics/exits_per_op");

    each_item(traced, i, row)
        offer(top, (struct reason){json_text_at(row, "reason"), figure_at(row, "per_op")});
    each_member(traced ? NULL : json_at(guest->result, "counters"), name, count)
        if (strstr(name, "_exit") && strcmp(name, "signal_exits") != 0)
            offer(top, (struct reason){name, figure_of(count) / row_figure(guest, "operations")});
    for (size_t i = 0; i < REASONS_SHOWN && top[i].per_op >= RARE; i++) {
        text_append(list.text, sizeof(list.text), "%s%.2f %s", i ? ", " : "", top[i].per_op,
                    top[i].name);
        unnamed -= top[i].per_op;
    }
    if (unnamed >= RARE)
        text_append(list.text, sizeof(list.text), "%s%.2f unnamed", *list.text ? ", " : "",
                    unnamed);
    return list;
}

static void doubt_unlike_placement(struct study_row *guest)
{
    const char *share = "metrics/same_cpu_share";

    if (fabs(row_figure(guest->baseline, share) - row_figure(guest, share)) > SAME_PLACEMENT)
        guest->doubt =
            "the two kernels placed the tasks differently; use --set tasks=together or apart";
}

static void conclude_workload(struct study *study, const struct study_row *guest)
{
    const struct result_pair *pair = guest->against_baseline;
    struct judgement judged = against_baseline(guest);
    struct phrase name = workload_name(guest);

    if (!guest->baseline->result || !guest->result)
        return;
    if (!judged.tested)
        add_conclusion(study, "%s: %s.", name.text, judged.text.text);
    else if (pair->metric == COMPARE_SCORE)
        add_conclusion(study, "%s: %s in the guest, against %s on the host: %s.", name.text,
                       phrase_number(pair->after.figure).text,
                       phrase_number(pair->before.figure).text, judged.text.text);
    else if (judged.verdict == VERDICT_SLOWER && pair->metric == COMPARE_P50)
        add_conclusion(study,
                       "%s: the guest adds %s to the host's %s (%.2f times as long), with %s exits "
                       "an operation.",
                       name.text, TIME(added_ns(guest)), TIME(host_median(guest)), ratio(guest),
                       RATE(row_figure(guest, "metrics/exits_per_op")));
    else
        add_conclusion(study, "%s, guest against host: %s.", name.text, judged.text.text);
}

/* Each side describes its kernel in lines of "NAME: VALUE". */
static void conclude_settings(struct study *study, const struct study_row *guest)
{
    const char *ours = json_text_at(guest->result, "kernel_settings");
    const char *hosts = json_text_at(guest->baseline->result, "kernel_settings");
    char names[512] = "";

    for (size_t length; *ours && *hosts; hosts += length + (hosts[length] == '\n')) {
        length = strcspn(hosts, "\n");
        if (!strstr(ours, phrase_of("%.*s\n", (int)length, hosts).text))
            text_append(names, sizeof(names), "%s%.*s", *names ? ", " : "",
                        (int)strcspn(hosts, ":\n"), hosts);
    }
    if (*names)
        add_conclusion(study,
                       "The two kernels differ in %s, which counts as overhead here. Each "
                       "result's kernel_settings has the values.",
                       names);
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
    if (!*guest && !study->rows->result)
        add_conclusion(study, "Nothing was measured.");
    else if (!*guest)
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

static void add_tables(struct study *study)
{
    add_table(study, GUESTS,
              "One operation: the median of the runs, and guest over host with its interval",
              COLUMNS({"workload", .text = workload_name}, {NS("host"), .figure = host_median},
                      {NS("guest"), .figure = held_median}, {NS("added"), .figure = added_ns},
                      {"ratio", .figure = ratio}, {"interval", .text = interval}));
    add_chart(study, json_pack("{ss s[ss] ss sb}", "kind", "bars", "values", "host ns", "guest ns",
                               "unit", "ns", "log", true));
    add_table(study, GUESTS, "What accounts for it, for each operation",
              COLUMNS({"workload", .text = workload_name}, {"host IPIs", .figure = host_ipis},
                      {"guest IPIs", "metrics/ipis_per_op"}, {"exits", "metrics/exits_per_op"},
                      {"polled %", .figure = polled_percent},
                      {"commonest exits", .text = commonest_exits},
                      {"host CPU %", .figure = host_cpu_percent},
                      {"guest CPU %", .figure = cpu_percent}));
}

/* A command of the user's has tables of its own, which every format makes from its results. */
static void conclude(struct study *study)
{
    const struct study_row *measured = NULL;

    for (struct study_row *row = study->rows; row < study_end(study); row++) {
        if (!row->baseline)
            continue;
        doubt_unlike_placement(row);
        conclude_workload(study, row);
        measured = row->result && row->baseline->result ? row : measured;
    }
    conclude_kernels(study);
    if (measured)
        conclude_settings(study, measured);
    if (!settings_have_command(&study->settings) || study->selection->count > 1)
        add_tables(study);
}

/* Seven runs a side let the rank test find a change in each of the workloads. */
const struct study_spec overhead_spec = {
    .name = "overhead",
    .title = "What does virtualisation add to the same work on this host?",
    .defaults = "runs=7 time=100ms",
    .plan = plan,
    .conclude = conclude,
};
