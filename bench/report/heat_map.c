#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "bench/report/parts.h"
#include "bench/report/plot.h"

#define FULL_SCALE 1.25    /* the least ratio that spans every shade, so that noise looks even */
#define LEAST_NS 0.001     /* stands in for a median of 0, which has no ratio */
#define STEADY_RUNS 8      /* with fewer, the range of a pair's runs understates the noise */
#define SHADES " .:*#"     /* in text, from the fastest to the slowest */
#define LABELLED_VCPUS 16  /* up to here, the cells in HTML hold their figures */
#define DENSE_MAP_SIDE 900 /* in pixels, for more */

struct heat_map {
    size_t vcpus;
    struct range range;
    double
        noise; /* the ratio between two pairs that chance explains; NAN if no pair has two runs */
    const json_t *cells[MATRIX_MAX_VCPUS][MATRIX_MAX_VCPUS]; /* by sender, then target */
};

bool result_in_matrix(const json_t *result)
{
    return figure_at(result, "pair/sender") < MATRIX_MAX_VCPUS &&
           figure_at(result, "pair/target") < MATRIX_MAX_VCPUS;
}

/* The geometric mean, over the pairs, of the slowest run against the fastest. */
static double noise_of(const json_t *group)
{
    double sum = 0, pairs = 0;

    each_item(group, i, result) {
        struct range runs = range_of_runs(result);

        if (!result_in_matrix(result) || result_run_count(result) < 2)
            continue;
        sum += log(fmax(runs.high, LEAST_NS) / fmax(runs.low, LEAST_NS)) *
               fmax(1, STEADY_RUNS / (double)result_run_count(result));
        pairs++;
    }
    return pairs > 0 ? exp(sum / pairs) : NAN;
}

/* Returns a map to free, or NULL if the group has no cells. */
static struct heat_map *make_map(const json_t *group)
{
    struct heat_map *map = NULL;

    each_item(group, i, result) {
        if (!result_in_matrix(result))
            continue;
        if (!map) {
            map = allocate(1, sizeof(*map));
            map->range.low = INFINITY;
            map->noise = noise_of(group);
        }

        size_t sender = (size_t)figure_at(result, "pair/sender");
        size_t target = (size_t)figure_at(result, "pair/target");
        map->cells[sender][target] = result;
        map->vcpus = max_u64(map->vcpus, max_u64(sender, target) + 1);
        range_add(&map->range, result_median(result));
    }
    return map;
}

static double top_of_scale(const struct heat_map *map)
{
    return fmax(map->range.high, fmin(map->range.low * FULL_SCALE, DBL_MAX));
}

/* From 0 for the fastest pair, and all within the noise of it, to 1 for the top of the scale. */
static double heat_of(const struct heat_map *map, double ns)
{
    double least = fmax(map->range.low, LEAST_NS);

    if (ns / least <= map->noise)
        return 0;
    return fmin(fmax(log(ns / least) / log(top_of_scale(map) / least), 0), 1);
}

static size_t text_cell_width(const struct printer *out, const struct heat_map *map)
{
    return 2 + (on_terminal(out) ? strlen("1.23 ms") : strlen(phrase_figure(map->range.high).text));
}

static void add_text_cell(struct table *table, const struct heat_map *map, const json_t *result)
{
    const double levels = (double)strlen(SHADES);
    size_t level = (size_t)fmin(heat_of(map, result_median(result)) * levels, levels - 1);
    struct phrase figure =
        (on_terminal(table->out) ? phrase_duration : phrase_figure)(result_median(result));
    size_t width =
        text_cell_width(table->out, map) - 2 + strlen(figure.text) - text_width(figure.text);

    table_styled(table, isnan(result_median(result)) ? NULL : phrase_of("heat%zu", level).text,
                 phrase_of(" %*s%c", (int)width, result ? figure.text : "", SHADES[level]).text);
}

/* From pale yellow to red, darker all the way, so that it reads in grey too. */
static struct phrase heat_colour(double heat)
{
    return phrase_of("hsl(%.0f,90%%,%.0f%%)", 52 - 46 * heat, 88 - 30 * heat);
}

static void add_html_cell(struct table *table, const struct heat_map *map, const json_t *result)
{
    double ns = result_median(result);

    table_cell(table, "");
    if (!result)
        return;
    emit(table->out, "<div title='%s: %s, proof %s' style='background:%s'>%s</div>",
         result_title(result).text, isnan(ns) ? "no figure" : phrase_time(ns).text,
         result_proof(result), isnan(ns) ? "silver" : heat_colour(heat_of(map, ns)).text,
         map->vcpus <= LABELLED_VCPUS ? phrase_time(ns).text : "");
}

static void print_cells(struct printer *out, const struct heat_map *map)
{
    struct column columns[1 + MATRIX_MAX_VCPUS] = {{"", COLUMN_NUMBER, 4}};
    struct table table = {out, columns, 1 + map->vcpus, .gap = ""};
    char titles[MATRIX_MAX_VCPUS][sizeof(" 255 ")];

    for (size_t target = 0; target < map->vcpus; target++) {
        snprintf(titles[target], sizeof(titles[target]), " %u ", (uint8_t)target);
        columns[1 + target] =
            (struct column){titles[target], COLUMN_NUMBER, text_cell_width(out, map)};
    }
    while (table_pass(&table)) {
        for (size_t sender = 0; sender < map->vcpus; sender++) {
            table_cell(&table, phrase_of("%zu", sender).text);
            for (size_t target = 0; target < map->vcpus; target++)
                (out->syntax == SYNTAX_HTML ? add_html_cell : add_text_cell)(
                    &table, map, map->cells[sender][target]);
            table_end_row(&table);
        }
    }
}

static void draw_map(struct printer *out, const struct heat_map *map)
{
    emit(out, "<figure class='map%s' style='--side:%zupx'>",
         map->vcpus <= LABELLED_VCPUS ? "" : " dense", DENSE_MAP_SIDE / map->vcpus);
    print_cells(out, map);
    emit(out, "<figcaption>");
    if (map->range.low <= map->range.high)
        emit(out,
             "%s <span class='scale' style='background:linear-gradient(90deg,%s,%s,%s)'></span> "
             "%s<br>",
             phrase_time(map->range.low).text, heat_colour(0).text, heat_colour(0.5).text,
             heat_colour(1).text, phrase_time(top_of_scale(map)).text);
    emit(out, "Medians. Senders go down, targets across.</figcaption></figure>\n");
}

static void add_relation(struct table *table, const json_t *pairs)
{
    spelling *spell = table->out->syntax == SYNTAX_HTML || on_terminal(table->out) ? phrase_duration
                                                                                   : phrase_figure;
    struct series medians = series_of_list(pairs, "p50");

    if (!medians.count)
        return;
    table_fields(table, json_array_get(pairs, 0));
    table_cell(table, phrase_of("%zu", medians.count).text);
    table_cell(table, spell(medians.values[0]).text);
    table_cell(table, spell(series_median(&medians)).text);
    table_cell(table, spell(medians.values[medians.count - 1]).text);
    table_end_row(table);
}

/* Summarises the pairs by how close their vCPUs are, in the guest and on the host. */
static void print_relations(struct printer *out, const json_t *group)
{
    struct column columns[] = {
        {"in the guest", COLUMN_TEXT, 13, "config/guest_relation"},
        {"on the host", COLUMN_TEXT, 13, "config/host_relation"},
        {"share", COLUMN_TEXT, 6, "config/host_shares", .hidden = true},
        {"pairs", COLUMN_NUMBER, 5},
        {"lowest", COLUMN_NUMBER, 9},
        {"median", COLUMN_NUMBER, 9},
        {"highest", COLUMN_NUMBER, 9},
    };
    struct table table = {out, columns, COUNT_OF(columns), .indent = "  "};
    json_t *relations = temporary(json_object());

    each_item(group, i, result) {
        struct phrase key = phrase_of("%s\n%s\n%s", json_text_at(result, "config/guest_relation"),
                                      json_text_at(result, "config/host_relation"),
                                      json_text_at(result, "config/host_shares"));

        columns[2].hidden &= !json_at(result, "config/host_shares");
        if (result_in_matrix(result) && !isnan(result_median(result)))
            group_add(relations, key.text, result);
    }
    if (out->syntax != SYNTAX_HTML && !json_object_size(relations))
        return;
    emit_gap(out);
    while (table_pass(&table))
        each_member(relations, key, pairs)
            add_relation(&table, pairs);
}

static struct phrase describe_noise(const struct heat_map *map)
{
    if (isnan(map->noise))
        return phrase_of("With one run a pair, differences may be noise; take more --runs.");
    return phrase_of("%s within the noise between runs, %+.0f%%%s.",
                     map->range.high <= map->range.low * map->noise ? "Every pair is" : "Pairs",
                     100 * (map->noise - 1),
                     map->range.high <= map->range.low * map->noise ? "" : ", are not marked");
}

static void print_map(struct printer *out, const struct heat_map *map, const json_t *group)
{
    const char *name = result_name(json_array_get(group, 0));
    enum syntax syntax = out->syntax;

    if (syntax == SYNTAX_HTML) {
        emit(out, "<h3>Pairs of %s</h3><p class='answer'>%s</p><div class='figures'>", name,
             describe_noise(map).text);
        draw_map(out, map);
        print_relations(out, group);
        emit(out, "</div>\n");

        return;
    }
    /* Markdown gets the text in a fence. */
    out->syntax = SYNTAX_TEXT;
    emit_gap(out);
    if (syntax == SYNTAX_MARKDOWN)
        emit(out, "```text\n");
    emit(out, "%s of %s", on_terminal(out) ? "Medians" : "p50 ns", name);
    emit(out, ", senders down, targets across (%s marks the slower)\n", &SHADES[1]);
    print_cells(out, map);
    if (map->range.low <= map->range.high)
        emit(out, "%s\n", describe_noise(map).text);
    print_relations(out, group);
    if (syntax == SYNTAX_MARKDOWN)
        emit(out, "```\n");
    out->syntax = syntax;
}

void print_heat_map(struct printer *out, const json_t *group)
{
    struct heat_map *map = make_map(group);

    if (map)
        print_map(out, map, group);
    free(map);
}

void print_heat_maps(struct printer *out, const json_t *document)
{
    const json_t *groups = results_by_name(document);

    each_member(groups, name, group)
        print_heat_map(out, group);
}
