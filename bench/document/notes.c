#include "bench/document/notes.h"

#include <string.h>

#include "bench/document/allocate.h"
#include "bench/document/fields.h"
#include "bench/host/fingerprint.h"
#include "vmm/text.h"

#define MAX_NAMED 3

/* `about` is a result or a row of a comparison, or NULL. */
static void add_note(json_t *notes, const char *kind, const char *code, const json_t *about,
                     const char *text)
{
    json_t *subject = json_at(about, "title") ? json_incref(json_at(about, "title"))
                                              : json_text(result_title(about).text);

    json_push(notes,
              json_pack("{ss ss ss so so}", "kind", kind, "code", code, "probe",
                        json_text_at(about, "probe"), "subject", subject, "text", json_text(text)));
}

static void note_result(json_t *notes, const json_t *result)
{
    const json_t *warnings = json_at(result, "warnings");
    const char *status = json_text_at(result, "status");

    if (!result_ok(result))
        add_note(notes, status, "", result,
                 json_string_value(
                     temporary(json_sprintf("%s: %s", status, json_text_at(result, "reason")))));
    if (result_ok(result) && proof_of(result) != PROOF_OK && !json_at(result, "imported"))
        add_note(
            notes, "warning", "proof", result,
            phrase_of("proof %s; the figures may not be of the probe's path", result_proof(result))
                .text);
    each_item(warnings, i, warning)
        add_note(notes, "warning", text_in(json_at(result, "warning_codes"), i), result,
                 text_in(warnings, i));
}

static struct phrase spell_setting(const json_t *value)
{
    return *phrase_value(value).text ? phrase_value(value) : (struct phrase){"unset"};
}

/* A study gives its doubts in its own conclusion. */
static void note_comparison(json_t *notes, const json_t *report)
{
    each_item(json_at(report, "study") ? NULL : json_at(report, "comparisons"), i, row) {
        if (json_at(row, "advice"))
            add_note(notes, "advice", json_text_at(row, "doubt"), row, json_text_at(row, "advice"));
        if (json_at(row, "note"))
            add_note(notes, "advice", "", row, json_text_at(row, "note"));
    }
    each_item(json_at(report, "unmatched"), i, row)
        add_note(notes, "unmatched", "", row,
                 phrase_of("not compared in %s: %s", json_text_at(row, "file"),
                           json_text_at(row, "reason"))
                     .text);
    each_item(json_at(report, "differences"), i, row)
        add_note(notes, "difference", "", NULL,
                 phrase_of("%s: %s, but %s in %s", json_text_at(row, "key"),
                           spell_setting(json_at(row, "before")).text,
                           spell_setting(json_at(row, "after")).text, json_text_at(row, "file"))
                     .text);
    each_item(json_at(report, "warnings"), i, warning)
        add_note(notes, "warning", "", NULL, json_string_value(warning) ?: "");
}

json_t *document_notes(const json_t *document)
{
    json_t *notes = temporary(json_array());
    const char *banners[HOST_MAX_BANNERS];
    size_t count = used_kvm(document) ? host_banners(json_at(document, "host"), banners) : 0;

    for (size_t i = 0; i < count; i++)
        add_note(notes, "host", "", NULL, banners[i]);
    each_item(json_at(document, "results"), i, result)
        note_result(notes, result);
    note_comparison(notes, document);
    each_item(json_at(document, "watch/limits"), i, limit)
        add_note(notes, "warning", "", NULL, json_string_value(limit) ?: "");
    return notes;
}

static json_t *as_line(const json_t *group, bool brief)
{
    const char *text = json_text_at(group, "0/text");
    json_t *subjects = temporary(json_object());
    char named[4096] = "";
    size_t count = 0;
    bool alike = true;

    each_item(group, i, note) {
        alike &= text_is(note, "text", text);
        json_put(subjects, json_text_at(note, "subject"), json_true());
    }

    size_t all = json_object_size(subjects), most = brief && all > MAX_NAMED ? 1 : all;

    each_member(subjects, subject, unused)
        if (count < most && strlen(named) < sizeof(named) / 2)
            text_append(named, sizeof(named), "%s%s", count++ ? ", " : "", subject);
    if (count < all)
        text_append(named, sizeof(named), " and %zu more", all - count);
    return json_sprintf("%s%s%s%s", named, alike ? "" : " (the first; -v has each)",
                        *named ? ": " : "", text);
}

json_t *notes_as_lines(const json_t *notes, bool brief)
{
    json_t *by_text = temporary(json_object()), *groups = temporary(json_object());
    json_t *lines = temporary(json_array());

    each_item(notes, i, note)
        group_add(by_text, json_text_at(note, "text"), note);
    each_item(notes, i, note) {
        const char *text = json_text_at(note, "text"), *code = json_text_at(note, "code");
        bool by_code = brief && *code && json_array_size(json_object_get(by_text, text)) == 1;

        group_add(groups,
                  by_code ? phrase_of("%s %s", json_text_at(note, "probe"), code).text : text,
                  note);
    }
    each_member(groups, key, group)
        json_push(lines, as_line(group, brief));
    return lines;
}
