/*
 * How often verdicts are wrong. Reads the figures of identical runs, in the order of time, and
 * plants changes by scaling them. Prints a line "NAME PERCENT" for each kind of trial.
 * usage: error_rates files|rounds <FIGURES
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/compare/compare.h"
#include "bench/document/allocate.h"

#define MAX_FIGURES 1000000
#define RUNS 10 /* in a file */
#define MAX_PAIRS 40
#define MAX_ROUNDS 400
#define LIMIT 5.0

static double figures[MAX_FIGURES];
static size_t count;

struct share {
    double hits, trials;
};

static void note(struct share *share, bool hit)
{
    share->hits += hit;
    share->trials++;
}

static void print(const char *name, struct share share)
{
    printf("%s %.1f\n", name, 100 * share.hits / share.trials);
}

static json_t *result(size_t first, size_t runs, size_t stride, double factor)
{
    json_t *list = json_array();

    for (size_t i = 0; i < runs; i++)
        json_push(list, json_real(factor * figures[(first + i * stride) % count]));
    return temporary(json_pack("{ss ss so}", "status", "ok", "proof", "ok", "runs", list));
}

static struct result_pair judge(json_t *before, json_t *after, struct compare_options options)
{
    struct result_pair pair = {{before}, {after}};

    compare_pairs(&pair, 1, &options, NULL);
    release_temporaries();
    return pair;
}

static enum gate one_file(size_t a, size_t b, double factor)
{
    return judge(result(a * RUNS, RUNS, 1, 1), result(b * RUNS, RUNS, 1, factor),
                 (struct compare_options){DEFAULT_ALPHA, LIMIT, LIMIT, .drifts = true})
        .gate;
}

static struct result_pair boots(size_t first, size_t each, bool alternates, double factor)
{
    json_t *before = temporary(json_array()), *after = temporary(json_array());

    for (size_t i = 0; i < each; i++) {
        size_t old = first + (alternates ? 2 * i : i);

        json_array_append(before, result(old * RUNS, RUNS, 1, 1));
        json_array_append(after, result((old + (alternates ? 1 : each)) * RUNS, RUNS, 1, factor));
    }
    return judge(before, after,
                 (struct compare_options){DEFAULT_ALPHA, LIMIT, NAN, .design = DESIGN_BOOTS,
                                          .alternates = alternates});
}

static bool is_slower(struct result_pair pair)
{
    return pair.comparison.verdict == VERDICT_SLOWER;
}

static bool differs(struct result_pair pair)
{
    return is_slower(pair) || pair.comparison.verdict == VERDICT_FASTER;
}

static void try_files(void)
{
    struct share fails = {0}, passes = {0}, doubled = {0}, alarms[2] = {0}, found[2] = {0};
    struct share advised = {0}, hidden = {0};
    size_t files = count / RUNS;

    for (size_t a = 0; a < files; a++) {
        for (size_t b = a + 1; b < a + files && b <= a + MAX_PAIRS; b++) {
            note(&fails, one_file(a, b, 1) == GATE_FAIL);
            note(&passes, one_file(a, b, 1) == GATE_PASS);
            note(&doubled, one_file(a, b, 2) == GATE_FAIL);
        }
        for (int alternates = 0; alternates <= 1; alternates++) {
            note(&alarms[alternates], differs(boots(a, 5, alternates, 1)));
            note(&found[alternates], is_slower(boots(a, 5, alternates, 1.1)));
        }
        note(&hidden, boots(a, 5, true, 1.1).comparison.verdict == VERDICT_SAME);

        size_t needed = boots(a, 5, true, 1).boots_needed;

        /* Boots that would wrap round the recording are no further evidence. */
        if (2 * needed <= files)
            note(&advised, is_slower(boots(a + 10, needed, true, 1 + 2 * LIMIT / 100)));
    }
    print("one-fails", fails);
    print("one-passes", passes);
    print("one-doubled", doubled);
    print("apart-alarms", alarms[0]);
    print("paired-alarms", alarms[1]);
    print("apart-found", found[0]);
    print("paired-found", found[1]);
    print("paired-hidden", hidden);
    print("advised-found", advised);
}

/* Looks as often as `sweep --decide 2` does. Returns the verdict, and adds the rounds taken. */
static enum change_verdict decide_2(size_t first, double factor, double *taken)
{
    struct result_pair pair = {.doubt = DOUBT_NOISE};
    size_t rounds = 0;

    while (pair.doubt == DOUBT_NOISE && rounds < MAX_ROUNDS) {
        rounds = rounds ? rounds + max_u64(4, rounds / 8) : RUNS;
        pair = judge(result(first, rounds, 2, 1), result(first + 1, rounds, 2, factor),
                     (struct compare_options){DEFAULT_ALPHA, 2, NAN, .design = DESIGN_ROUNDS});
    }
    *taken = (double)rounds;
    return pair.comparison.verdict;
}

static void try_rounds(void)
{
    struct share alarms = {0}, under = {0}, found = {0};
    struct series taken = {allocate(count, sizeof(double))};
    double unused;

    for (size_t first = 0; first < count; first += max_u64(count / 100, 1) | 1) {
        enum change_verdict alike = decide_2(first, 1, &unused);

        note(&alarms, alike == VERDICT_SLOWER || alike == VERDICT_FASTER);
        note(&under, decide_2(first, 1.019, &unused) == VERDICT_SLOWER);
        note(&found, decide_2(first, 1.05, &taken.values[taken.count++]) == VERDICT_SLOWER);
    }
    series_sort(&taken);
    print("rounds-alarms", alarms);
    print("rounds-under", under);
    print("rounds-found", found);
    printf("rounds-taken %.0f\n", taken.values[taken.count * 9 / 10]);
    free(taken.values);
}

int main(int argc, char **argv)
{
    char line[64];

    exit_when_out_of_memory();
    while (count < MAX_FIGURES && fgets(line, sizeof(line), stdin))
        figures[count++] = strtod(line, NULL);
    if (argc != 2 || count < 2 * RUNS)
        return EXIT_FAILURE;
    (strcmp(argv[1], "files") ? try_rounds : try_files)();
    return EXIT_SUCCESS;
}
