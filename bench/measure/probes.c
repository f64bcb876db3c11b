#include "bench/measure/probes.h"

#include "bench/host/resident.h"
#include "bench/measure/session.h"
#include "bench/util/json.h"
#include "bench/util/parse.h"

const struct parameter parameter_sender = {
    "sender", "the (first) vCPU that acts: an index, or its relation to the target", PARAMETER_TEXT,
    "0"};
const struct parameter parameter_vcpu_state = {
    "vcpu-state", "who tells the guest which vCPUs run: nobody, the monitor, or KVM",
    CHOICES_OF(VCPU_STATES), .fallback = "off"};
const struct parameter parameter_senders = {
    "senders", "how many vCPUs do it at once: a number, or all", PARAMETER_TEXT, "1"};
const struct parameter parameter_all_send = {
    "senders", "how many vCPUs take part: a number, or all", PARAMETER_TEXT, "all"};
const struct parameter parameter_target = {
    "target", "the other vCPU: an index, next, smt-sibling, same-socket or other-socket",
    PARAMETER_TEXT, "next"};
const struct parameter parameter_targets = {"targets", "how many other vCPUs: a number, or all",
                                            PARAMETER_TEXT, "all"};
const struct parameter parameter_all_targets = {"targets", "every other vCPU", PARAMETER_TEXT,
                                                "all", .fixed = true};

const struct parameter parameter_state = {"state", "what the targets do meanwhile",
                                          CHOICES_OF(ABI_TARGET_STATES), .fallback = "running"};
const struct parameter parameter_always_halted = {"state", "the target halts",
                                                  CHOICES_OF(ABI_TARGET_STATES),
                                                  .fallback = "halted", .fixed = true};
const struct parameter parameter_idle = {
    "idle", "how long a vCPU is halted before its wake-up", PARAMETER_TIME, "50us", 0, NS_PER_S};
const struct parameter parameter_delay = {
    "delay",        "busy time added in the monitor, as a known slowdown", PARAMETER_TIME, "0", 0,
    100 * NS_PER_MS};
const struct parameter parameter_host_page = {
    "host-page", "the host's backing; huge asks for transparent huge pages",
    CHOICES("base", "huge"), .fallback = "base"};

const struct parameter *probe_parameter(const struct probe *probe, size_t index)
{
    for (size_t i = 0; i < MAX_PARAMETERS && probe->parameters[i]; i++)
        if (index-- == 0)
            return probe->parameters[i];
    for (size_t i = 0; arch_common_parameters[i]; i++)
        if (index-- == 0)
            return arch_common_parameters[i];
    return index == 0 ? &parameter_sender : index == 1 ? &parameter_vcpu_state : NULL;
}

int parameter_parse(const struct parameter *parameter, const char *text, uint64_t *value,
                    struct error *error)
{
    static const enum quantity quantities[] = {
        [PARAMETER_COUNT] = QUANTITY_COUNT,
        [PARAMETER_TIME] = QUANTITY_NANOSECONDS,
        [PARAMETER_BYTES] = QUANTITY_BYTES,
    };
    int choice = 0;

    if (parameter->kind < COUNT_OF(quantities))
        return parse_quantity(parameter->name, text, quantities[parameter->kind], parameter->min,
                              parameter->max, value, error);
    if (parameter->kind == PARAMETER_CHOICE)
        TRY(choice = parse_choice(parameter->name, text, parameter->choices, error));
    *value = (uint64_t)choice;
    return 0;
}

/* Reports the least that any run obtained. Base pages need no look: they were demanded. */
int note_host_pages(struct session *session, struct error *error)
{
    const struct job *job = session->job;
    const json_t *earlier = json_object_get(job->findings.metrics, "huge_page_fraction");
    double fraction = job->vm.huge_host_pages ? resident_huge_fraction(session->vm) : 0;

    if (earlier)
        fraction = fmin(fraction, json_is_number(earlier) ? json_number_value(earlier) : -1);
    if (!json_put(job->findings.metrics, "huge_page_fraction",
                  json_figure(fraction < 0 ? NAN : fraction)) ||
        (job->vm.huge_host_pages && fraction < NEARLY &&
         job_warn(job, "the host did not back all of the memory with huge pages; see "
                       "/sys/kernel/mm/transparent_hugepage/enabled") < 0))
        return error_no_memory(error);
    return 0;
}

static bool halts(const struct job *job)
{
    return job_value(job, "state", TARGET_HALTED) == TARGET_HALTED;
}

bool job_halts_with_exits(const struct job *job)
{
    return halts(job) && !(job->vm.disabled_exits & DISABLE_HLT);
}

bool job_halts_without_exits(const struct job *job)
{
    return halts(job) && job->vm.disabled_exits & DISABLE_HLT;
}
