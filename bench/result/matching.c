#include "bench/result/matching.h"

#include <stdlib.h>
#include <string.h>

#include "bench/result/fields.h"

struct match {
    const char *before_name, *after_name;
    const char *side; /* of the second file, or "" */
    bool imported;    /* one is another tool's output, which records no host and no settings */
    json_t *pairs, *report;
};

static bool same_value(const json_t *a, const json_t *b)
{
    return !strcmp(phrase_value(a).text, phrase_value(b).text);
}

static bool add_unmatched(const struct match *match, const char *file, const json_t *result,
                          const char *reason)
{
    return json_push(json_object_get(match->report, "unmatched"),
                     json_pack("{ss ss ss ss}", "probe", json_text_at(result, "probe"), "title",
                               result_title(result).text, "file", file, "reason", reason));
}

/* The files of a side are meant to be alike, so the first that shows a difference stands for all.
 */
static bool is_noted(const struct match *match, const char *path, const json_t *before,
                     const json_t *after)
{
    each_item(json_at(match->report, "differences"), i, noted)
        if (text_is(noted, "key", path) &&
            (*match->side || text_is(noted, "file", match->after_name)) &&
            same_value(json_object_get(noted, "before"), before) &&
            same_value(json_object_get(noted, "after"), after))
            return true;
    return false;
}

/* Whether it means anything that only one of two files has this member. */
static bool is_missed(const char *key, const json_t *value)
{
    return !is_later_fact(key) && !is_later_default(key, phrase_value(value).text);
}

/* Goes through objects, and notes each difference once, however many results have it. */
static bool add_differences(const struct match *match, const char *path, json_t *before,
                            json_t *after)
{
    bool complete = true;

    if (json_is_object(before) || json_is_object(after)) {
        each_member(before, key, value)
            if (json_object_get(after, key) || is_missed(key, value))
                complete = complete && add_differences(match, phrase_of("%s.%s", path, key).text,
                                                       value, json_object_get(after, key));
        each_member(after, key, value)
            if (!json_object_get(before, key) && is_missed(key, value))
                complete = complete &&
                           add_differences(match, phrase_of("%s.%s", path, key).text, NULL, value);
        return complete;
    }
    return match->imported || same_value(before, after) || is_noted(match, path, before, after) ||
           json_push(json_object_get(match->report, "differences"),
                     json_pack("{ss ss sO? sO?}", "file", match->after_name, "key", path, "before",
                               before, "after", after));
}

static bool note_unmeasured(const struct match *match, const char *file, const json_t *result)
{
    return result_run_count(result) ||
           add_unmatched(match, file, result,
                         result_ok(result) ? "it has no runs" : result_outcome(result).text);
}

static bool add_pair(const struct match *match, json_t *before, json_t *after)
{
    if (!result_run_count(before) || !result_run_count(after))
        return note_unmeasured(match, match->before_name, before) &&
               note_unmeasured(match, match->after_name, after);
    return json_push(match->pairs, json_pack("{ss ss sO sO}", "file", match->after_name, "side",
                                             match->side, "before", before, "after", after)) &&
           add_differences(match, "config", json_object_get(before, "config"),
                           json_object_get(after, "config"));
}

static struct phrase setting(const json_t *result, const char *key)
{
    return phrase_value(json_object_get(json_object_get(result, "config"), key));
}

/* Adds to `keys` the settings that tell the results of a list apart. */
static bool find_varied(const json_t *list, json_t *keys)
{
    json_t *all = json_object();
    bool complete = all;

    each_item(list, index, result)
        if (json_is_object(json_object_get(result, "config")))
            complete = complete && !json_object_update(all, json_object_get(result, "config"));
    each_member(all, key, unused)
        each_item(list, index, result)
            if (!is_later_fact(key) &&
                strcmp(setting(result, key).text, setting(json_array_get(list, 0), key).text) != 0)
                complete = complete && json_put(keys, key, json_null());
    json_decref(all);
    return complete;
}

/* What a result is known by: the values of `keys`, or its label if that is NULL. */
static json_t *identity(const json_t *result, json_t *keys)
{
    json_t *text = json_string(keys ? "settings" : json_text_at(result, "label"));

    each_member(keys, key, unused) {
        json_t *longer =
            text ? json_sprintf("%s\n%s", json_string_value(text), setting(result, key).text)
                 : NULL;

        json_decref(text);
        text = longer;
    }
    return text;
}

/* Pairs results of one identity in the order of the files, and leaves null in their places. */
static bool pair_up(const struct match *match, json_t *befores, json_t *afters, json_t *keys)
{
    json_t *waiting = json_object();
    bool complete = waiting;

    each_item(afters, index, result) {
        json_t *name = identity(result, keys), *place = json_count(index);

        complete = complete && name &&
                   (json_is_null(result) || !json_string_length(name) ||
                    group_add(waiting, json_string_value(name), place));
        json_decref(name);
        json_decref(place);
    }
    each_item(befores, index, result) {
        json_t *name = identity(result, keys);
        json_t *places = json_object_get(waiting, json_string_value(name));
        size_t place = (size_t)json_integer_value(json_array_get(places, 0));

        complete = complete && name;
        if (complete && json_array_size(places) && !json_is_null(result))
            complete = add_pair(match, result, json_array_get(afters, place)) &&
                       !json_array_remove(places, 0) &&
                       !json_array_set(afters, place, json_null()) &&
                       !json_array_set(befores, index, json_null());
        json_decref(name);
    }
    json_decref(waiting);
    return complete;
}

static bool match_probe(const struct match *match, json_t *befores, json_t *afters)
{
    json_t *varied = json_object();
    bool complete = varied && find_varied(befores, varied) && find_varied(afters, varied) &&
                    pair_up(match, befores, afters, NULL) &&
                    pair_up(match, befores, afters, varied);

    json_decref(varied);
    return complete;
}

static bool add_leftovers(const struct match *match, json_t *groups, const char *file,
                          const char *other)
{
    struct phrase reason = phrase_of("nothing matches it in %s", other);

    each_member(groups, probe, group)
        each_item(group, index, result)
            if (!json_is_null(result) && !add_unmatched(match, file, result, reason.text))
                return false;
    return true;
}

/* Beside another tool's output, a result has the `variant` of its probe that its alias selects. */
static json_t *group_by_probe(const json_t *document)
{
    json_t *groups = json_object();
    bool complete = true;

    each_item(json_object_get(document, "results"), index, result)
        complete = complete && group_add(groups,
                                         phrase_of("%s %s", json_text_at(result, "probe"),
                                                   json_text_at(result, "variant"))
                                             .text,
                                         result);
    return json_finish(groups, complete);
}

bool match_files(const json_t *before, const json_t *after, json_t *pairs, json_t *report)
{
    const json_t *old = json_object_get(before, "document");
    const json_t *new = json_object_get(after, "document");
    struct match match = {json_text_at(before, "name"),
                          json_text_at(after, "name"),
                          json_text_at(after, "side"),
                          json_object_get(old, "imported") || json_object_get(new, "imported"),
                          pairs,
                          report};
    json_t *befores = group_by_probe(old), *afters = group_by_probe(new);
    bool complete =
        befores && afters &&
        add_differences(&match, "version", json_object_get(old, "version"),
                        json_object_get(new, "version")) &&
        add_differences(&match, "host", json_object_get(old, "host"), json_object_get(new, "host"));

    each_member(befores, probe, group)
        complete = complete && match_probe(&match, group, json_object_get(afters, probe));
    complete = complete && add_leftovers(&match, befores, match.before_name, match.after_name) &&
               add_leftovers(&match, afters, match.after_name, match.before_name);
    json_decref(befores);
    json_decref(afters);
    return complete;
}
