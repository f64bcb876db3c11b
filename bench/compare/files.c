#include "bench/compare/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/document/notes.h"

static void warn(json_t *report, json_t *text)
{
    json_push(json_at(report, "warnings"), text);
}

/* A copy within a side counts once. One on the other side stays, or that side might be empty. */
static json_t *without_copies(const json_t *given, json_t *report)
{
    json_t *files = temporary(json_array()), *seen = temporary(json_object());

    each_item(given, i, file) {
        const char *side = json_text_at(file, "side"), *name = json_text_at(file, "name");
        const char *key =
            *side ? key_of(json_at(file, "document/watch") ?: json_at(file, "document/results"))
                  : "";
        const json_t *first = *side ? json_object_get(seen, key) : NULL;
        bool dropped = first && text_is(first, "side", side);

        if (first)
            warn(report,
                 json_sprintf("%s is a copy of %s, so %s.", name, json_text_at(first, "name"),
                              dropped ? "the two count as one boot"
                                      : "it is no evidence of another boot"));
        if (dropped)
            continue;
        json_object_set(seen, key, file);
        json_array_append(files, file);
    }
    return files;
}

static double time_of(const json_t *file)
{
    return figure_at(file, "document/taken/time");
}

static int by_time(const void *left, const void *right)
{
    double a = time_of(*(json_t *const *)left), b = time_of(*(json_t *const *)right);

    return (a > b) - (a < b);
}

/* If the files come in pairs with one of each side, gives each side in that order. Else NULL. */
static json_t *in_pairs(const json_t *files)
{
    size_t count = json_array_size(files);
    json_t **order = temporary_array(count, sizeof(json_t *));
    json_t *sides = temporary(json_object());

    each_item(files, i, file) {
        order[i] = file;
        if (isnan(time_of(file)) || count % 2)
            return NULL;
    }
    qsort(order, count, sizeof(json_t *), by_time);
    for (size_t i = 0; i < count; i++) {
        const char *side = json_text_at(order[i], "side");

        if (text_is(order[i ^ 1], "side", side) || (i && !by_time(&order[i - 1], &order[i])))
            return NULL;
        group_add(sides, side, order[i]);
    }
    json_array_extend(json_at(sides, "before"), json_at(sides, "after"));
    return json_at(sides, "before");
}

/* Whether several files of a side share a boot, while no boot has files of both sides. */
static bool hides_drift_between_boots(const json_t *files)
{
    json_t *seen = temporary(json_object());
    bool shared = false;

    each_item(files, i, file) {
        const char *boot = json_text_at(file, "document/taken/boot");
        const json_t *first = *boot ? json_object_get(seen, boot) : NULL;

        if (first && !text_is(first, "side", json_text_at(file, "side")))
            return false;
        shared |= first != NULL;
        json_object_set(seen, boot, file);
    }
    return shared;
}

/* What the files warn of holds for their comparison too. A row's status is under `unmatched`. */
static void carry_warnings(const json_t *files, json_t *report)
{
    json_t *notes = temporary(json_object());

    each_item(files, f, file) {
        const json_t *own = document_notes(json_at(file, "document"));

        each_item(own, i, note)
            if (text_is(note, "kind", "host") || text_is(note, "kind", "warning"))
                json_object_set(
                    notes,
                    phrase_of("%s %s %s", json_text_at(note, "subject"), json_text_at(note, "code"),
                              text_is(note, "kind", "host") ? json_text_at(note, "text") : "")
                        .text,
                    note);
    }
    each_member(notes, key, note)
        warn(report,
             json_sprintf("%s%s%s", json_text_at(note, "subject"),
                          *json_text_at(note, "subject") ? ": " : "", json_text_at(note, "text")));
}

json_t *files_to_compare(const json_t *given, struct compare_options *options, json_t *report)
{
    json_t *files = without_copies(given, report), *paired;

    each_item(given, i, file) {
        json_array_append(json_at(report, "files"), json_at(file, "name"));
        if (json_at(file, "side"))
            group_add(report, phrase_of("files_%s", json_text_at(file, "side")).text,
                      json_at(file, "name"));
    }
    if (json_at(files, "0/side") && json_array_size(files) > 2)
        options->design = DESIGN_BOOTS;
    paired = options->design == DESIGN_BOOTS ? in_pairs(files) : NULL;
    options->alternates = paired != NULL;
    options->drifts = options->design != DESIGN_BOOTS || hides_drift_between_boots(files);
    if (options->design == DESIGN_BOOTS)
        json_put(report, "paired", json_boolean(paired));
    if (options->drifts && options->metric != COMPARE_EXITS)
        warn(report,
             json_sprintf("%s cannot show how far the host drifts, so the spread of the runs "
                          "stands in for that. Files that alternate between boots decide more, "
                          "and 'exitlab sweep' interleaves its runs.",
                          options->design == DESIGN_BOOTS ? "Files from one boot"
                                                          : "One file a side"));
    carry_warnings(files, report);
    return paired ?: files;
}

const char *find_other_host(const json_t *files)
{
    static const char *const facts[][2] = {
        {"arch", "architecture"}, {"backend", "KVM back end"}, {"cpu", "CPU"}};

    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *first = "";

        each_item(files, f, file) {
            const char *fact = json_text_at(json_at(file, "document/host"), facts[i][0]);

            first = *first ? first : fact;
            if (*fact && strcmp(fact, first) != 0)
                return json_string_value(temporary(json_sprintf(
                    "%s is from another %s (%s, not %s); measure both sides on one host",
                    json_text_at(file, "name"), facts[i][1], fact, first)));
        }
    }
    return NULL;
}
