#include "bench/report/heat_map.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/output.h"
#include "bench/result/fields.h"

#define FULL_SCALE 1.25 /* the least ratio that spans every shade, so that noise looks even */
#define LEAST_NS 0.001  /* stands in for a median of 0, which has no ratio */

static const char shades[] = " .:*#";
static const int colours[] = {153, 195, 230, 216, 203}; /* backgrounds, of a terminal's 256 */

bool result_in_matrix(const json_t *result)
{
    const json_t *pair = json_object_get(result, "pair");

    return figure_at(pair, "sender") < MATRIX_MAX_VCPUS &&
           figure_at(pair, "target") < MATRIX_MAX_VCPUS;
}

double heat_map_latency(const json_t *result)
{
    return result_ok(result) ? figure_at(result, "p50") : NAN;
}

bool heat_map_fill(struct heat_map *map, const json_t *group)
{
    const json_t *result;
    size_t index;

    map->vcpus = 0;
    json_array_foreach(group, index, result) {
        if (!result_in_matrix(result))
            continue;
        if (!map->vcpus) /* not sooner: the map is large, and most results have none */
            *map = (struct heat_map){.low = INFINITY};

        size_t sender = (size_t)figure_at(json_object_get(result, "pair"), "sender");
        size_t target = (size_t)figure_at(json_object_get(result, "pair"), "target");
        map->cells[sender][target] = result;
        map->vcpus = max_u64(map->vcpus, max_u64(sender, target) + 1);
        map->low = fmin(map->low, heat_map_latency(result));
        map->high = fmax(map->high, heat_map_latency(result));
    }
    return map->vcpus > 0;
}

double heat_map_hottest(const struct heat_map *map)
{
    return fmax(map->high, fmin(map->low * FULL_SCALE, DBL_MAX));
}

double heat_map_heat(const struct heat_map *map, double ns)
{
    double least = fmax(map->low, LEAST_NS);

    return fmin(fmax(log(ns / least) / log(heat_map_hottest(map) / least), 0), 1);
}

static void print_cell(FILE *out, const struct heat_map *map, const json_t *result, bool colour)
{
    size_t levels = COUNT_OF(colours);
    double value = heat_map_latency(result);
    size_t level = (size_t)fmin(heat_map_heat(map, value) * (double)levels, (double)levels - 1);

    if (colour && !isnan(value))
        fprintf(out, "\033[30;48;5;%dm", colours[level]);
    fprintf(out, " %*s%c%s", (int)strlen(phrase_figure(map->high).text),
            result ? phrase_figure(value).text : "", shades[level], colour ? PLAIN : "");
}

static void print_map(FILE *out, const struct heat_map *map, bool colour)
{
    fputs("    ", out);
    for (size_t target = 0; target < map->vcpus; target++)
        fprintf(out, " %*zu ", (int)strlen(phrase_figure(map->high).text), target);
    for (size_t sender = 0; sender < map->vcpus; sender++) {
        fprintf(out, "\n%4zu", sender);
        for (size_t target = 0; target < map->vcpus; target++)
            print_cell(out, map, map->cells[sender][target], colour);
    }
    fputc('\n', out);
}

static json_t *describe_relation(const json_t *results)
{
    const json_t *config = json_object_get(json_array_get(results, 0), "config");
    json_t *as_runs = json_pack("{ss s[]}", "status", "ok", "runs"), *row = NULL, *member;
    bool complete = as_runs;
    struct series series;
    struct error error;
    size_t index;

    json_array_foreach(results, index, member)
        complete = complete && !json_array_append(json_object_get(as_runs, "runs"),
                                                  json_object_get(member, "p50"));
    if (complete && result_series(as_runs, &series, &error) == 0) {
        row = json_pack("{ss ss so sf sf sf}", "guest", json_text_at(config, "guest_relation"),
                        "host", json_text_at(config, "host_relation"), "pairs",
                        json_count(series.count), "lowest", series.values[0], "median",
                        series_median(&series), "highest", series.values[series.count - 1]);
        series_free(&series);
    }
    json_decref(as_runs);
    return row;
}

json_t *heat_map_relations(const json_t *group)
{
    json_t *relations = json_object(), *rows = json_array(), *member;
    bool complete = relations;
    const char *key;
    size_t index;

    json_array_foreach(group, index, member) {
        const json_t *config = json_object_get(member, "config");
        struct phrase both = phrase_of("%s\n%s", json_text_at(config, "guest_relation"),
                                       json_text_at(config, "host_relation"));

        if (result_in_matrix(member) && !isnan(heat_map_latency(member)))
            complete = complete && group_add(relations, both.text, member);
    }
    json_object_foreach(relations, key, member)
        complete = complete && json_push(rows, describe_relation(member));
    json_decref(relations);
    return json_finish(rows, complete);
}

json_t *heat_map_notes(const json_t *group)
{
    json_t *notes = json_object(), *lines = json_array(), *member;
    bool complete = notes;
    const char *note;
    size_t index;

    json_array_foreach(group, index, member) {
        const json_t *warnings = json_object_get(member, "warnings");
        struct phrase reason =
            phrase_of("%s: %s", json_text_at(member, "status"), json_text_at(member, "reason"));

        complete = complete && (result_ok(member) || group_add(notes, reason.text, member));
        for (size_t i = 0; i < json_array_size(warnings); i++)
            complete = complete && group_add(notes, text_in(warnings, i), member);
    }
    json_object_foreach(notes, note, member) {
        size_t others = json_array_size(member) - 1;
        struct phrase line = phrase_of("%s%s: %s", json_text_at(json_array_get(member, 0), "label"),
                                       others ? phrase_of(" and %zu more", others).text : "", note);

        complete = complete && json_push(lines, json_text(line.text));
    }
    json_decref(notes);
    return json_finish(lines, complete);
}

static bool print_relations(FILE *out, const json_t *group)
{
    json_t *rows = heat_map_relations(group), *row;
    bool complete = rows;
    size_t index;

    if (json_array_size(rows))
        fprintf(out, "\n  %-13s %-13s %5s %9s %9s %9s\n", "in the guest", "on the host", "pairs",
                "lowest", "median", "highest");
    json_array_foreach(rows, index, row) {
        print_text(
            out,
            phrase_of("  %-13s %-13s", json_text_at(row, "guest"), json_text_at(row, "host")).text);
        fprintf(out, " %5.0f %9s %9s %9s\n", figure_at(row, "pairs"),
                phrase_figure(figure_at(row, "lowest")).text,
                phrase_figure(figure_at(row, "median")).text,
                phrase_figure(figure_at(row, "highest")).text);
    }
    json_decref(rows);
    return complete;
}

static bool print_notes(FILE *out, const json_t *group)
{
    json_t *lines = heat_map_notes(group);
    bool complete = lines;

    for (size_t i = 0; i < json_array_size(lines); i++) {
        print_text_line(out, phrase_of("  ! %s", text_in(lines, i)).text);
    }
    json_decref(lines);
    return complete;
}

bool print_heat_maps(FILE *out, const json_t *document, const struct style *style, bool markdown)
{
    json_t *groups = results_by_name(document);
    struct heat_map *map = malloc(sizeof(*map));
    bool complete = groups && map;

    for (size_t i = 0; complete && i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);

        if (!heat_map_fill(map, group))
            continue;
        fputs(markdown ? "\n```text\n" : "\n", out);
        fputs("p50 ns of ", out);
        print_text(out, result_name(json_array_get(group, 0)));
        fprintf(out, ", senders down, targets across (%s marks the slower)\n", shades + 1);
        print_map(out, map, style->colour && !markdown);
        complete = print_relations(out, group) && (markdown || print_notes(out, group));
        fputs(markdown ? "```\n" : "", out);
    }
    free(map);
    json_decref(groups);
    return complete;
}
