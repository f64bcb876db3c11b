#include "bench/measure/path.h"

#include "bench/util/phrase.h"

#define MOSTLY 0.9
#define RARELY 0.1
#define WHOLE_WITHIN 0.15

static const struct metric metric_path = {"path", "", .type = METRIC_TEXT, .section = ""};
static const struct metric role_metrics[ROLES] = {
    [ROLE_SENDER] = {"sender_exits_per_op", "count"},
    [ROLE_TARGET] = {"target_exits_per_op", "count"},
};

/* A counter of one role's vCPUs, for each operation. Zero if this kernel lacks it. */
static double role_rate(const struct path_facts *facts, enum abi_role role, const char *counter)
{
    return fmax(statistics_kvm_count(facts->statistics, counter, 1U << role), 0) /
           (double)facts->statistics->operations;
}

static double rate(const struct path_facts *facts, const char *source)
{
    return statistics_rate(facts->statistics, source);
}

static double exits_of(const struct path_facts *facts, enum abi_role role)
{
    double doorbells =
        rate(facts, role == job_recording_role(facts->job) ? "monitor.call" : "guest.waker_calls");

    return fmax(role_rate(facts, role, "exits") - doorbells, 0);
}

/*
 * The exits on the path itself. A host interrupt belongs to it only as the kick that lets KVM
 * inject into a running vCPU; the others are the host's ticks.
 */
static double path_exits(const struct path_facts *facts, enum abi_role role)
{
    double interrupted = role_rate(facts, role, "irq_exits");
    double kicks = role_rate(facts, role, "irq_injections") +
                   role_rate(facts, role, "nmi_injections") -
                   role_rate(facts, role, ARCH_HALT_EXITS);
    double exits = exits_of(facts, role) - interrupted;

    if (!(facts->job->probe->path & PATH_SELF_IPI))
        exits += fmin(interrupted, fmax(kicks, 0));
    return fmax(exits, 0) / (role == ROLE_TARGET ? facts->job->targets : 1);
}

static struct phrase count_exits(double exits)
{
    double whole = round(exits);

    if (fabs(exits - whole) > WHOLE_WITHIN)
        return phrase_of("%.1f exits", exits);
    return whole > 0 ? phrase_of("%.0f exit%s", whole, whole > 1 ? "s" : "") : phrase_of("no exit");
}

/* The share of the guest's interrupts that KVM injected. The processor delivered the rest. */
static double injected_share(const struct path_facts *facts)
{
    double injections = rate(facts, "kvm.irq_injections");

    if (facts->job->probe->path & PATH_NMI)
        return 1;
    if (!isnan(injections))
        return injections / rate(facts, "guest.interrupts");

    /* arm64 does not count injections, but a running target must exit for each. */
    bool kicked = facts->job->targets && !facts->statistics->guest[COUNTER_HALTS] &&
                  path_exits(facts, ROLE_TARGET) >= MOSTLY;
    return !facts->job->acceleration.posts_interrupts ||
           !facts->statistics->guest[COUNTER_IPIS_SENT] || kicked;
}

static const char *name_delivery(const struct path_facts *facts)
{
    double injected = injected_share(facts);

    if (injected > RARELY)
        return injected >= MOSTLY ? "injected" : "partly injected";
    return facts->job->targets || facts->job->probe->path & PATH_DEVICE ? "posted" : "virtualised";
}

/* Nothing, if the sender has other reasons to exit. */
static const char *name_send(const struct path_facts *facts)
{
    if (role_rate(facts, ROLE_SENDER, ARCH_HALT_EXITS) > RARELY ||
        facts->statistics->guest[COUNTER_TIMER_WRITES])
        return "";
    if (path_exits(facts, ROLE_SENDER) <= WHOLE_WITHIN)
        return "virtualised, ";
    if (role_rate(facts, ROLE_SENDER, "insn_emulation") >= MOSTLY)
        return "emulated, ";
    if (facts->job->acceleration.fast_ipis && facts->job->path & PATH_LOGICAL)
        return "trapped (fast path since Linux 6.18), ";
    return facts->job->acceleration.fast_ipis && facts->job->path & PATH_UNICAST ? "fast path, "
                                                                                 : "trapped, ";
}

static bool takes_interrupts(const struct path_facts *facts)
{
    return rate(facts, "guest.interrupts") > RARELY;
}

static struct phrase name_path(const struct path_facts *facts)
{
    const struct job *job = facts->job;
    struct phrase sender = count_exits(path_exits(facts, ROLE_SENDER));
    bool interrupts = takes_interrupts(facts);

    if (job->probe->path & PATH_MONITOR)
        return phrase_of("to the monitor");
    /* An interpreter's pauses count as exits, so their number would mean nothing. */
    if (job->host->kind.interprets_kernel_mode && (interrupts || job->probe->path & PATH_FLUSH ||
                                                   !job_in_user_mode(job, job_recording_role(job))))
        return phrase_of("%sinterpreted", interrupts ? "injected, " : "");
    if (facts->exit_removed)
        return phrase_of("virtualised, no exit");
    if (facts->statistics->guest[COUNTER_SETUP_IPIS])
        return phrase_of("%s with the untimed IPI", sender.text);
    if (job->targets) {
        struct phrase target = count_exits(path_exits(facts, ROLE_TARGET));

        if (!interrupts)
            return phrase_of("%s on the target; %s on the sender", target.text, sender.text);
        return phrase_of("%s, %s on the target; %s%s on the sender", name_delivery(facts),
                         target.text, name_send(facts), sender.text);
    }
    if (interrupts)
        return phrase_of("%s, %s%s", name_delivery(facts), sender.text,
                         facts->job->acceleration.advances_timer && job->probe->path & PATH_TIMER
                             ? "; KVM advances the timer"
                             : "");
    if (job->host->kind.nested && job->probe->path & PATH_KERNEL &&
        path_exits(facts, ROLE_SENDER) < RARELY)
        return phrase_of("no exit that this KVM sees");
    return phrase_of("%s%s", rate(facts, "kvm.insn_emulation") >= MOSTLY ? "emulated, " : "",
                     sender.text);
}

static void check_against_host(const struct path_facts *facts, struct warnings *warnings)
{
    const struct probe *probe = facts->job->probe;
    double injected = injected_share(facts);
    bool could_be_posted = !(probe->path & PATH_NMI) && probe->path & (PATH_IPI | PATH_SELF_IPI);

    if (facts->job->acceleration.posts_interrupts && could_be_posted && injected >= MOSTLY)
        add_warning(warnings, WARNING_UNEXPECTED_PATH,
                    "this host is set to post interrupts, but KVM injected them: acceleration "
                    "is inhibited for this VM, as it is by large APIC IDs");
    else if (!facts->job->acceleration.posts_interrupts && injected <= RARELY)
        add_warning(warnings, WARNING_UNEXPECTED_PATH,
                    "KVM injected no interrupts, although its settings say that it cannot post "
                    "them here; please report this");
    else if (facts->job->acceleration.virtualises_ipis && facts->job->acceleration.nested_paging &&
             facts->job->path & PATH_UNICAST && !facts->statistics->guest[COUNTER_HALTS] &&
             path_exits(facts, ROLE_SENDER) >= MOSTLY)
        add_warning(warnings, WARNING_UNEXPECTED_PATH,
                    "this host is set to virtualise IPIs, but the sender exits; AVIC without "
                    "x2AVIC needs --set apic=xapic");
}

void path_conclude(const struct path_facts *facts, struct metrics *metrics,
                   struct warnings *warnings)
{
    if (isnan(rate(facts, "exits")) || facts->job->probe->path & PATH_CREATE)
        return;

    bool broadcast = facts->job->acceleration.broadcasts_flushes && facts->job->path & PATH_FLUSH;
    metrics_record_text(metrics, &metric_path,
                        phrase_of("%s%s", name_path(facts).text,
                                  broadcast ? "; KVM makes even a local TLBI a broadcast" : "")
                            .text);
    for (enum abi_role role = ROLE_SENDER; facts->job->targets && role < ROLES; role++)
        metrics_record(metrics, &role_metrics[role], exits_of(facts, role));
    if (takes_interrupts(facts) && !facts->job->host->kind.interprets_kernel_mode)
        check_against_host(facts, warnings);
}
