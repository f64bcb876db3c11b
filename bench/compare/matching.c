#include "bench/compare/matching.h"

#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/document/watch.h"

struct match {
    const char *before_name, *after_name;
    const char *side; /* of the second file, or "" */
    bool imported;    /* one is another tool's output, which records no host and no settings */
    json_t *pairs, *report, *noted;
};

static bool same_value(const json_t *a, const json_t *b)
{
    return !strcmp(phrase_value(a).text, phrase_value(b).text);
}

static void add_unmatched(const struct match *match, const char *file, const json_t *result,
                          const char *reason)
{
    json_push(json_at(match->report, "unmatched"),
              json_pack("{ss ss ss ss}", "probe", json_text_at(result, "probe"), "title",
                        result_title(result).text, "file", file, "reason", reason));
}

/* The files of a side are meant to be alike, so the first that shows a difference stands for all.
 */
static void note_difference(const struct match *match, const char *path, json_t *before,
                            json_t *after)
{
    const char *key =
        key_of(temporary(json_pack("[ssss]", *match->side ? "" : match->after_name, path,
                                   phrase_value(before).text, phrase_value(after).text)));

    if (json_object_get(match->noted, key))
        return;
    json_put(match->noted, key, json_true());
    json_push(json_at(match->report, "differences"),
              json_pack("{ss ss sO? sO?}", "file", match->after_name, "key", path, "before", before,
                        "after", after));
}

/* Goes through objects, and notes each difference once, however many results have it. */
static void add_differences(const struct match *match, const char *path, json_t *before,
                            json_t *after)
{
    each_member(before, key, value)
        add_differences(match, phrase_of("%s.%s", path, key).text, value,
                        json_object_get(after, key));
    each_member(after, key, value)
        if (!json_object_get(before, key))
            add_differences(match, phrase_of("%s.%s", path, key).text, NULL, value);
    if (!json_is_object(before) && !json_is_object(after) && !match->imported &&
        !same_value(before, after))
        note_difference(match, path, before, after);
}

static void note_unmeasured(const struct match *match, const char *file, const json_t *result)
{
    if (!result_run_count(result))
        add_unmatched(match, file, result,
                      result_ok(result) ? "it has no runs" : result_outcome(result).text);
}

static void add_pair(const struct match *match, json_t *before, json_t *after)
{
    note_unmeasured(match, match->before_name, before);
    note_unmeasured(match, match->after_name, after);
    if (!result_run_count(before) || !result_run_count(after))
        return;
    json_push(match->pairs, json_pack("{ss ss sO sO}", "file", match->after_name, "side",
                                      match->side, "before", before, "after", after));
    add_differences(match, "config", json_at(before, "config"), json_at(after, "config"));
    add_differences(match, "repeat", json_at(before, "repeat"), json_at(after, "repeat"));
}

static const json_t *setting(const json_t *result, const char *key)
{
    return json_object_get(json_at(result, "config"), key);
}

/* Adds to `keys` the settings that tell the results of a list apart. */
static void find_varied(const json_t *list, json_t *keys)
{
    const json_t *first = json_array_get(list, 0);

    each_item(list, index, result) {
        each_member(json_at(result, "config"), key, value)
            if (!same_value(value, setting(first, key)))
                json_put(keys, key, json_null());
        each_member(json_at(first, "config"), key, value)
            if (!same_value(value, setting(result, key)))
                json_put(keys, key, json_null());
    }
}

/* What a result is known by: the values of `keys`, or its label if that is NULL. "" is nothing. */
static const char *identity(const json_t *result, const json_t *keys)
{
    if (!keys || json_is_null(result))
        return json_text_at(result, "label");

    json_t *values = temporary(json_array());
    each_member(keys, key, unused)
        json_push(values, json_string(phrase_value(setting(result, key)).text));
    return key_of(values);
}

/* Pairs results of one identity in the order of the files, and leaves null in their places. */
static void pair_up(const struct match *match, json_t *befores, json_t *afters, const json_t *keys)
{
    json_t *waiting = temporary(json_object());

    each_item(afters, index, result) {
        const char *name = identity(result, keys);

        if (*name)
            group_add(waiting, name, temporary(json_count(index)));
    }
    each_item(befores, index, result) {
        json_t *places = json_object_get(waiting, identity(result, keys));
        size_t place = (size_t)json_integer_value(json_array_get(places, 0));

        if (!json_array_size(places))
            continue;
        add_pair(match, result, json_array_get(afters, place));
        json_array_remove(places, 0);
        json_array_set(afters, place, json_null());
        json_array_set(befores, index, json_null());
    }
}

static bool is_recorded(const json_t *results, const char *key)
{
    each_item(results, index, result)
        if (setting(result, key))
            return true;
    return false;
}

static void match_probe(const struct match *match, json_t *befores, json_t *afters)
{
    json_t *varied = temporary(json_object()), *in_both = temporary(json_object());

    find_varied(befores, varied);
    find_varied(afters, varied);
    each_member(varied, key, unused)
        if (is_recorded(befores, key) && is_recorded(afters, key))
            json_put(in_both, key, json_null());
    pair_up(match, befores, afters, NULL);
    pair_up(match, befores, afters, varied);
    pair_up(match, befores, afters, in_both);
}

static void add_leftovers(const struct match *match, json_t *groups, const char *file,
                          const char *other)
{
    each_member(groups, probe, group)
        each_item(group, index, result)
            if (!json_is_null(result))
                add_unmatched(match, file, result,
                              phrase_of("nothing matches it in %s", other).text);
}

/* Beside another tool's output, a result has the `variant` of its probe that its alias selects. */
static json_t *group_by_probe(const json_t *document, const json_t *other)
{
    json_t *groups = temporary(json_object());

    const json_t *results = json_at(document, "watch") ? watch_as_results(document, other)
                                                       : json_at(document, "results");

    each_item(results, index, result) {
        struct phrase key =
            phrase_of("%s %s", json_text_at(result, "probe"), json_text_at(result, "variant"));

        group_add(groups, key.text, result);
    }
    return groups;
}

void match_files(const json_t *before, const json_t *after, json_t *pairs, json_t *report,
                 json_t *noted)
{
    const json_t *old = json_at(before, "document"), *new = json_at(after, "document");
    struct match match = {json_text_at(before, "name"),
                          json_text_at(after, "name"),
                          json_text_at(after, "side"),
                          json_at(old, "imported") || json_at(new, "imported"),
                          pairs,
                          report,
                          noted};
    json_t *befores = group_by_probe(old, new), *afters = group_by_probe(new, old);

    add_differences(&match, "version", json_at(old, "version"), json_at(new, "version"));
    add_differences(&match, "host", json_at(old, "host"), json_at(new, "host"));
    each_member(befores, probe, group)
        match_probe(&match, group, json_object_get(afters, probe));
    add_leftovers(&match, befores, match.before_name, match.after_name);
    add_leftovers(&match, afters, match.after_name, match.before_name);
}
