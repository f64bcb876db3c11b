#include "bench/document/watch.h"

#include "bench/document/allocate.h"

static void add_result(json_t *results, struct phrase name, const char *unit, double figure,
                       json_t *runs)
{
    if (isnan(figure) || json_object_get(results, name.text))
        return;
    json_put(results, name.text,
             json_pack("{so ss ss ss s{} sf sO s{sO}}", "probe", json_text(name.text), "status",
                       "ok", "proof", "ok", "unit", unit, "imported", "mean", figure, "runs", runs,
                       "run_figures", "mean", runs));
}

static struct phrase name_of(const json_t *row)
{
    const char *detail = json_text_at(row, "detail");

    return phrase_of("%s%s%s", json_text_at(row, "reason"), *detail ? " " : "", detail);
}

json_t *watch_as_results(const json_t *document, const json_t *other)
{
    const json_t *watch = json_at(document, "watch"), *exits = json_at(watch, "exits");
    json_t *results = temporary(json_object()), *list = temporary(json_array()),
           *zeroes = temporary(json_array());

    each_item(json_at(watch, "intervals"), i, interval)
        json_push(zeroes, json_integer(0));
    each_member(json_at(watch, "cores"), part, cores) {
        json_t *runs = temporary(json_array());

        each_item(json_at(watch, "intervals"), i, interval)
            json_array_append(runs, json_object_get(interval, part));
        add_result(results, phrase_of("cores.%s", part), "cores", figure_of(cores), runs);
    }
    each_item(exits, i, row)
        add_result(results, name_of(row), "a second", figure_at(row, "per_second"),
                   json_at(row, "rates"));
    each_item(json_is_array(exits) ? json_at(other, "watch/exits") : NULL, i, row)
        add_result(results, name_of(row), "a second", 0, zeroes);
    each_member(results, name, result)
        json_array_append(list, result);
    return list;
}

const json_t *results_of(const json_t *document)
{
    return json_at(document, "watch") ? watch_as_results(document, NULL)
                                      : json_at(document, "results");
}
