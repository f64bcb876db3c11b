#include "bench/report/parts.h"
#include "bench/report/table.h"
#include "vmm/text.h"

#define EXITS_SHOWN 8 /* without -v */
#define MAX_NAMED 8

static void say(struct printer *out, struct phrase sentence)
{
    emit_gap(out);
    if (out->syntax == SYNTAX_HTML)
        emit(out, "<p>%s</p>\n", sentence.text);
    else
        emit_paragraph(out, "", sentence.text);
}

static void print_cores(struct printer *out, const json_t *cores)
{
    bool has_polling = !isnan(figure_at(cores, "polling"));
    struct column columns[] = {
        {"guest code", COLUMN_NUMBER, .path = "guest", phrase_hundredths},
        {has_polling ? "KVM" : "KVM and polling", COLUMN_NUMBER, .path = "kernel",
         phrase_hundredths},
        {"halt polling", COLUMN_NUMBER, .path = "polling", phrase_hundredths,
         .hidden = !has_polling},
        {"monitor", COLUMN_NUMBER, .path = "monitor", phrase_hundredths},
        {"other threads", COLUMN_NUMBER, .path = "other_threads", phrase_hundredths},
        {"vCPUs waiting", COLUMN_NUMBER, .path = "run_queue", phrase_hundredths, .gap = "     "},
    };

    emit_gap(out);
    table_print(&(struct table){out, columns, COUNT_OF(columns), "  ", "  "},
                temporary(json_pack("[O]", cores)));
}

static void print_halts(struct printer *out, const json_t *watch)
{
    double polled = figure_at(watch, "halts/polled"), slept = figure_at(watch, "halts/slept");
    double never = figure_at(watch, "halts/never_waited"), all = polled + slept + fmax(never, 0);
    struct series idle = series_of_list(json_at(watch, "halts/idle_ns"), NULL);
    struct phrase text =
        phrase_of("Halts: %.0f a second; %.0f%% polled, %.0f%% slept",
                  all / figure_at(watch, "seconds"), 100 * polled / all, 100 * slept / all);

    if (!(all > 0))
        return say(out, phrase_of(all == 0 ? "Halts: none ended." : "Halts: not visible."));
    if (!isnan(never))
        text = phrase_of("%s, %.0f%% never waited", text.text, 100 * never / all);
    if (idle.count)
        text = phrase_of("%s. Idle for %s at the median, %s at p90", text.text,
                         phrase_duration(series_median(&idle)).text,
                         phrase_duration(idle.values[idle.count * 9 / 10]).text);
    say(out, phrase_of("%s.", text.text));
}

static struct phrase spell_cores(double cores)
{
    return isnan(cores) ? phrase_whole(cores) : phrase_of("%.3f", cores);
}

static void print_exits(struct printer *out, const json_t *watch)
{
    const json_t *exits = json_at(watch, "exits");
    double transition = figure_at(watch, "transition_ns");
    size_t shown =
        out->style.verbose ? json_array_size(exits) : min_u64(json_array_size(exits), EXITS_SHOWN);
    struct column columns[] = {
        {"exit", COLUMN_TEXT, .path = "reason"},
        {"of", COLUMN_TEXT, .path = "detail"},
        {"cores", COLUMN_NUMBER, .path = "cores", spell_cores},
        {"+ estimate", COLUMN_NUMBER, .path = "estimated_transition_cores", spell_cores,
         .hidden = isnan(transition)},
        {"a second", COLUMN_NUMBER, .path = "per_second", phrase_whole},
        {"p50", COLUMN_NUMBER, .path = "latency/p50", phrase_whole, "ns"},
        {"p99", COLUMN_NUMBER, .path = "latency/p99", phrase_whole, "ns"},
        {"timed by", COLUMN_TEXT, .path = "probe"},
    };
    struct table table = {out, columns, COUNT_OF(columns), "  ", "  "};

    if (!isnan(figure_at(watch, "exits_per_second")))
        say(out, phrase_of("Exits: %.0f a second%s", figure_at(watch, "exits_per_second"),
                           shown ? ", by their time on a host CPU. A halt's includes its polling, "
                                   "and not its sleep."
                                 : "."));
    if (shown && out->syntax == SYNTAX_MARKDOWN)
        emit_gap(out);
    while (shown && table_pass(&table)) {
        for (size_t i = 0; i < shown; i++) {
            table_fields(&table, json_array_get(exits, i));
            table_end_row(&table);
        }
    }
    if (shown < json_array_size(exits))
        emit(out, "  -v adds %zu more.\n", json_array_size(exits) - shown);
    if (shown && !isnan(transition))
        say(out, phrase_of("The estimate is of the hardware's transition, at %s an exit.",
                           phrase_duration(transition).text));
}

static void print_placement(struct printer *out, const json_t *vcpus)
{
    json_t *nodes = temporary(json_object());
    size_t count = json_array_size(vcpus), on_cpu = 0, on_core = 0;
    struct phrase text = {"vCPUs ran on host CPU "};

    each_item(vcpus, i, vcpu) {
        if (i < MAX_NAMED)
            text_append(text.text, sizeof(text.text), "%s%.0f", i ? ", " : "",
                        figure_at(vcpu, "host_cpu"));
        on_cpu += json_is_true(json_at(vcpu, "shares_cpu"));
        on_core += json_is_true(json_at(vcpu, "shares_core"));
        json_put(nodes, phrase_value(json_at(vcpu, "node")).text, json_true());
    }
    if (count > MAX_NAMED)
        text_append(text.text, sizeof(text.text), " and others");
    if (on_cpu)
        text_append(text.text, sizeof(text.text), "; %zu share a host CPU", on_cpu);
    if (on_core)
        text_append(text.text, sizeof(text.text), "; %zu share a core", on_core);
    if (json_object_size(nodes) > 1)
        text_append(text.text, sizeof(text.text), "; they are spread over %zu nodes",
                    json_object_size(nodes));
    if (count)
        say(out, phrase_of("%s.", text.text));
}

void print_watch(struct printer *out, const json_t *document)
{
    const json_t *watch = json_at(document, "watch");
    double share = figure_at(watch, "traced_share");

    if (!watch)
        return;
    say(out,
        phrase_of(
            "Process %s (%s), with %s vCPU%s, used %s cores over %s s%s:",
            phrase_whole(figure_at(watch, "pid")).text, json_text_at(watch, "name"),
            phrase_whole(figure_at(watch, "vcpus")).text, figure_at(watch, "vcpus") == 1 ? "" : "s",
            phrase_hundredths(figure_at(watch, "cores/total")).text,
            phrase_figure(figure_at(watch, "seconds")).text,
            isnan(share) ? "" : phrase_of(", of which %.1f%% were traced", 100 * share).text));
    print_cores(out, json_at(watch, "cores"));
    print_halts(out, watch);
    print_exits(out, watch);
    print_placement(out, json_at(watch, "placement"));
    emit_list(out, "What to try", "answer", json_at(watch, "advice"));
}
