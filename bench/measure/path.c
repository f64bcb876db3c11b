#include "bench/measure/path.h"

#include "bench/util/phrase.h"

#define MOSTLY 0.9
#define RARELY 0.1
#define WHOLE_WITHIN 0.15

const struct metric metric_path = {"path", "", .type = METRIC_TEXT, .section = ""};
static const struct metric role_metrics[ROLES] = {
    [ROLE_SENDER] = {"sender_exits_per_op", "count"},
    [ROLE_TARGET] = {"target_exits_per_op", "count"},
};

/* A counter of one role's vCPUs, for each operation. Zero if this kernel lacks it. */
static double role_rate(const struct result *result, enum abi_role role, const char *counter)
{
    return fmax(statistics_kvm_count(result->statistics, counter, 1U << role), 0) /
           (double)result->statistics->operations;
}

static double rate(const struct result *result, const char *source)
{
    return statistics_rate(result->statistics, source);
}

static double exits_of(const struct result *result, enum abi_role role)
{
    double doorbells = role == job_recording_role(result->job) ? rate(result, "monitor.call") : 0;

    return fmax(role_rate(result, role, "exits") - doorbells, 0);
}

/*
 * The exits on the path itself. A host interrupt belongs to it only as the kick that lets KVM
 * inject into a running vCPU; the others are the host's ticks.
 */
static double path_exits(const struct result *result, enum abi_role role)
{
    double interrupted = role_rate(result, role, "irq_exits");
    double kicks =
        role_rate(result, role, "irq_injections") - role_rate(result, role, ARCH_HALT_EXITS);
    double exits = exits_of(result, role) - interrupted;

    if (!(result->job->probe->path & PATH_SELF_IPI))
        exits += fmin(interrupted, fmax(kicks, 0));
    return fmax(exits, 0) / (role == ROLE_TARGET ? result->job->targets : 1);
}

static struct phrase count_exits(double exits)
{
    double whole = round(exits);

    if (fabs(exits - whole) > WHOLE_WITHIN)
        return phrase_of("%.1f exits", exits);
    return whole ? phrase_of("%.0f exit%s", whole, whole > 1 ? "s" : "") : phrase_of("no exit");
}

/* The share of the guest's interrupts that KVM injected. The processor delivered the rest. */
static double injected_share(const struct result *result, const struct acceleration *host)
{
    double injections = rate(result, "kvm.irq_injections");

    if (result->job->probe->path & PATH_NMI)
        return 1;
    if (!isnan(injections))
        return injections / rate(result, "guest.interrupts");

    /* arm64 does not count injections, but a running target must exit for each. */
    bool kicked = result->job->targets && !result->statistics->guest[COUNTER_HALTS] &&
                  path_exits(result, ROLE_TARGET) >= MOSTLY;
    return !host->posts_interrupts || !result->statistics->guest[COUNTER_IPIS_SENT] || kicked;
}

static const char *name_delivery(const struct result *result, const struct acceleration *host)
{
    double injected = injected_share(result, host);

    if (injected > RARELY)
        return injected >= MOSTLY ? "injected" : "partly injected";
    return result->job->targets || result->job->probe->path & PATH_DEVICE ? "posted"
                                                                          : "virtualised";
}

/* Nothing, if the sender has other reasons to exit. */
static const char *name_send(const struct result *result, const struct acceleration *host)
{
    if (role_rate(result, ROLE_SENDER, ARCH_HALT_EXITS) > RARELY ||
        result->statistics->guest[COUNTER_TIMER_WRITES])
        return "";
    if (path_exits(result, ROLE_SENDER) <= WHOLE_WITHIN)
        return "virtualised, ";
    if (role_rate(result, ROLE_SENDER, "insn_emulation") >= MOSTLY)
        return "emulated, ";
    return host->fast_ipis && result->job->probe->sends_unicast ? "fast path, " : "trapped, ";
}

static bool takes_interrupts(const struct result *result)
{
    return rate(result, "guest.interrupts") > RARELY;
}

static struct phrase name_path(const struct result *result, const struct acceleration *host)
{
    const struct job *job = result->job;
    struct phrase sender = count_exits(path_exits(result, ROLE_SENDER));
    bool interrupts = takes_interrupts(result);

    if (job->probe->path & PATH_MONITOR)
        return phrase_of("to the monitor");
    /* An interpreter's pauses count as exits, so their number would mean nothing. */
    if (job->host->kind.interprets_kernel_mode && (interrupts || job->probe->path & PATH_FLUSH ||
                                                   !job_in_user_mode(job, job_recording_role(job))))
        return phrase_of("%sinterpreted", interrupts ? "injected, " : "");
    if (result->claims.exit_removed)
        return phrase_of("virtualised, no exit");
    if (job->targets) {
        struct phrase target = count_exits(path_exits(result, ROLE_TARGET));

        if (!interrupts)
            return phrase_of("%s on the target; %s on the sender", target.text, sender.text);
        return phrase_of("%s, %s on the target; %s%s on the sender", name_delivery(result, host),
                         target.text, name_send(result, host), sender.text);
    }
    if (interrupts)
        return phrase_of("%s, %s%s", name_delivery(result, host), sender.text,
                         host->advances_timer && job->probe->path & PATH_TIMER
                             ? "; KVM advances the timer"
                             : "");
    if (job->host->kind.nested && job->probe->path & PATH_KERNEL &&
        path_exits(result, ROLE_SENDER) < RARELY)
        return phrase_of("no exit that this KVM sees");
    return phrase_of("%s%s", rate(result, "kvm.insn_emulation") >= MOSTLY ? "emulated, " : "",
                     sender.text);
}

static void check_against_host(struct result *result, const struct acceleration *host)
{
    const struct probe *probe = result->job->probe;
    double injected = injected_share(result, host);
    bool could_be_posted = !(probe->path & PATH_NMI) && probe->path & (PATH_IPI | PATH_SELF_IPI);

    if (host->posts_interrupts && could_be_posted && injected >= MOSTLY)
        add_warning(&result->warnings, WARNING_UNEXPECTED_PATH,
                    "this host is set to post interrupts, but KVM injected them: acceleration "
                    "is inhibited for this VM, as it is by large APIC IDs");
    else if (!host->posts_interrupts && injected <= RARELY)
        add_warning(&result->warnings, WARNING_UNEXPECTED_PATH,
                    "KVM injected no interrupts, although its module's parameters say that it "
                    "cannot post them; please report this");
    else if (host->virtualises_ipis && host->nested_paging && probe->sends_unicast &&
             !result->statistics->guest[COUNTER_HALTS] && path_exits(result, ROLE_SENDER) >= MOSTLY)
        add_warning(&result->warnings, WARNING_UNEXPECTED_PATH,
                    "this host is set to virtualise IPIs, but the sender exits; AVIC without "
                    "x2AVIC needs --set apic=xapic");
}

void path_conclude(struct result *result, struct acceleration host)
{
    if (isnan(rate(result, "exits")))
        return;
    metrics_record_text(&result->metrics, &metric_path, name_path(result, &host).text);
    for (enum abi_role role = ROLE_SENDER; result->job->targets && role < ROLES; role++)
        metrics_record(&result->metrics, &role_metrics[role], exits_of(result, role));
    if (takes_interrupts(result) && !result->job->host->kind.interprets_kernel_mode)
        check_against_host(result, &host);
}
