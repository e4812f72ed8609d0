/* `make validate`: sets the estimate beside published timings. docs/figures.md has the figures.
 * Usage: validate FOLDER ROWS [SHARD SHARDS]. A shard only makes its part of the outcomes. */
#include "base/file.h"
#include "tests/validation/kinds.h"

#include <stdlib.h>
#include <string.h>

enum {
    SEED = 1,
    FULL_ROWS = 100,
    COUNTED_DRAWS = 4,  /* for each row whose counter is of loads alone */
    POLYGON_SHARE = 40, /* in a hundred rows */
    PART_STEP = 13
};

typedef struct {
    places at;
    size_t rows;
    size_t shard;
    size_t shards;
    bool missed;
    readings all;
} request;

static wm_status take_survey(wm_arena *arena, const request *asked, const space *of, survey *made,
                             wm_error *error) {
    size_t *chosen = NULL;
    char column[32];
    *made = (survey){.of = of};
    snprintf(column, sizeof column, "ms_%s", of->card);
    WM_TRY(wm_card_find(of->card, &made->card, error));
    WM_TRY(table_load(arena, asked->at.corpus, of->file, &made->rows, error));
    const size_t wanted_rows =
        of == &polygon_space ? asked->rows * POLYGON_SHARE / FULL_ROWS + 1 : asked->rows;
    const size_t drawn =
        wm_min(of == &counted_space ? COUNTED_DRAWS * wanted_rows : wanted_rows, made->rows.rows);
    size_t count = 0;
    WM_NEW(arena, chosen, drawn, error);
    table_choose(&made->rows, of->parameters, SEED, chosen, drawn);
    for (size_t i = 0; i < drawn && count < wanted_rows; i++) {
        chosen[count] = chosen[i];
        count += of != &counted_space || space_counts_loads_alone(&made->rows, chosen[i]);
    }
    for (size_t i = asked->shard; i < count; i += wm_max(asked->shards, 1)) {
        point next = {chosen[i], table_number(&made->rows, chosen[i], column) / 1e3};
        experiment wanted;
        WM_TRY(space_experiment(arena, of, &made->rows, next.row, SIDE, &wanted, error));
        WM_TRY(experiment_run(asked->at.folder, &wanted, made->card, &next.made, error));
        if (next.made.ran && next.seconds > 0) {
            WM_PUSH(arena, made->points, made->count, next);
        }
        if (asked->shards > 0 && (i + 1) % 10 == 0) {
            fprintf(stderr, "%s on %s: %zu of %zu\n", of->file, of->card, i + 1, count);
        }
    }
    return WM_OK;
}

static void keep(wm_arena *arena, request *asked, const readings *more) {
    readings_write(asked->at.details, more);
    for (size_t i = 0; i < more->count; i++) {
        WM_PUSH(arena, asked->all.items, asked->all.count, more->items[i]);
    }
}

static readings readings_of(wm_arena *arena, const survey *of) {
    readings made = {0};
    for (const point *at = of->points; at < of->points + of->count; at++) {
        WM_PUSH(arena, made.items, made.count,
                (reading){wm_arena_format(arena, "%s:%zu", of->of->file, at->row), of->card->name,
                          at->seconds, wm_predict(&at->made.demand, of->card, wm_fitted_overlaps)});
    }
    return made;
}

/* A negative target is a most. Only a `binding` one can be missed. */
static void report_number(request *asked, const char *name, double value, double target,
                          bool binding) {
    const bool met = target >= 0 ? value >= target : value <= -target;
    printf("%-62s %5.2f", name, value);
    if (binding) {
        printf("             target %.2f%s", fabs(target), met ? "" : "   MISSED");
    }
    putchar('\n');
    asked->missed |= binding && !met;
}

/* A negative target is a most. Only a `binding` one can be missed. */
static void report(request *asked, const char *name, share figure, double target, bool binding) {
    const double value = share_of(figure);
    const bool met = target >= 0 ? value >= target : value <= -target;
    printf("%-62s %5.1f%% of %5.0f", name, value * 100, figure.total);
    if (binding) {
        printf("   target %.0f%%%s", fabs(target) * 100, met ? "" : "   MISSED");
    }
    putchar('\n');
    asked->missed |= binding && !met;
}

/* With `crossed`, each family is judged with constants that were fitted on the other, and so has
 * had no say in them. Otherwise they are the product's. */
static void report_spaces(request *asked, const survey *surveys, bool crossed) {
    const bool full = asked->rows >= FULL_ROWS;
    score total = {0};
    share correlation = {0};
    share worst = {1, 1};
    printf("%-18s %-10s %5s %9s %12s %8s %7s %9s\n", "space", "card", "rows", "constants",
           "correlation", "ordered", "scaled", "absolute");
    for (const survey *of = surveys; of < surveys + SPACES; of++) {
        const wm_overlaps overlaps =
            crossed ? fit_overlaps(surveys, SPACES, of->of->kind == GEMM ? CONVOLUTION : GEMM)
                    : wm_fitted_overlaps;
        score own = {0};
        score_survey(of, overlaps, &own);
        score_survey(of, overlaps, &total);
        printf("%-18s %-10s %5zu %4.1f %4.1f %12.3f %7.1f%% %6.1f%% %8.1f%%\n", of->of->file,
               of->card->name, of->count, overlaps.pipes, overlaps.latency, own.correlation,
               share_of(own.ordered) * 100, share_of(own.scaled_error) * 100,
               share_of(own.error) * 100);
        correlation = (share){correlation.hits + own.correlation, correlation.total + 1};
        worst.hits = fmin(worst.hits, own.correlation);
    }
    report(asked, "rank correlation with time: mean", correlation, 0.9, full);
    report(asked, "rank correlation with time: worst space", worst, 0.8, full);
    report(asked, "pairs over 20% apart, in the right order", total.ordered, 0.93, full);
    report(asked, "mean error after one scale factor for a space", total.scaled_error, -0.15, full);
    report(asked, "mean absolute error", total.error, -0.3, true);
    report(asked, "times within the estimate's range", total.in_range, 0, false);
    report(asked, "one-parameter slowdowns over 20% that the default gate fails", total.slowdowns,
           0.9, full);
    report(asked, "one-parameter speed-ups over 20% that it fails", total.speedups, -0.03, full);
    report(asked, "one-parameter changes within 2% that it fails", total.ties, 0, false);
}

static void print_agreement(const char *name, agreement found) {
    printf("%-28s %5zu %9.1f%% %6.2f %8.1f%% %13.2f\n", name, found.count, 100 * found.mean_error,
           found.worst, 100 * found.in_range, found.median_range);
}

static wm_status report_kinds(wm_arena *arena, request *asked, wm_error *error) {
    const bool full = asked->rows >= FULL_ROWS;
    readings kinds = {0};
    readings atomics = {0};
    readings ladders[2] = {{0}};
    WM_TRY(read_kinds(arena, &asked->at, full ? 1 : PART_STEP / 2, &kinds, error));
    WM_TRY(read_atomics(arena, &asked->at, full ? 1 : PART_STEP * PART_STEP, &atomics, error));
    WM_TRY(full ? read_ladders(arena, &asked->at, &ladders[0], &ladders[1], error) : WM_OK);
    printf("\n%-28s %5s %10s %6s %9s %13s\n", "table", "rows", "mean error", "worst", "in range",
           "median range");
    for (size_t i = 0; i < kinds.count; i++) {
        if (i == 0 || strcmp(kinds.items[i].card, kinds.items[i - 1].card) != 0) {
            print_agreement(kinds.items[i].card,
                            readings_agreement(&kinds, kinds.items[i].card, false));
        }
    }
    const agreement unseen = readings_agreement(&kinds, NULL, false);
    print_agreement("kernels.csv", unseen);
    print_agreement("with the rows that set any", readings_agreement(&kinds, NULL, true));
    print_agreement("atomic-add.csv, which set some", readings_agreement(&atomics, NULL, true));
    report_number(asked, "kernels.csv: mean error", unseen.mean_error, full ? -0.12 : -0.3, true);
    report_number(asked, "kernels.csv: the worst factor", unseen.worst, -2, true);
    report_number(asked, "kernels.csv: within their range", unseen.in_range, 0.9, full);
    report_number(asked, "kernels.csv: the median range", unseen.median_range, -1.3, full);
    if (full) {
        report_number(asked, "the transposes' worst step", readings_worst_step(&ladders[0]), -1.3,
                      true);
        report_number(asked, "the histograms' worst step", readings_worst_step(&ladders[1]), -1.3,
                      true);
    }
    keep(arena, asked, &kinds);
    keep(arena, asked, &ladders[0]);
    keep(arena, asked, &ladders[1]);
    keep(arena, asked, &atomics);
    return WM_OK;
}

static void report_counters(request *asked, const survey *any, const survey *alone) {
    report(asked, "rows within 5% of the card's instruction counter",
           check_instructions(any, asked->at.details), 0.85, true);
    for (const survey *of = any; of != NULL; of = of == any ? alone : NULL) {
        const hit_agreement found = check_hits(of, asked->at.details);
        printf("Rank correlations with the card's L1 hit rate, in %zu rows%s:\n", found.count,
               of == alone ? " with no spills, and code that fits its cache" : "");
        report_number(asked, "  the static hit rate", found.hit_rate, 0.8,
                      of == alone && asked->rows >= FULL_ROWS);
        report_number(asked, "  the loads' degree of coalescing", found.degree, 0, false);
    }
}

static wm_status validate(wm_arena *arena, request *asked, wm_error *error) {
    survey surveys[SPACES];
    survey polygon;
    survey counted;
    WM_TRY(wm_folder_make(asked->at.folder, error));
    for (size_t i = 0; i < SPACES; i++) {
        WM_TRY(take_survey(arena, asked, &spaces[i], &surveys[i], error));
    }
    WM_TRY(take_survey(arena, asked, &polygon_space, &polygon, error));
    WM_TRY(take_survey(arena, asked, &counted_space, &counted, error));
    if (asked->shards > 0) {
        return WM_OK;
    }
    const char *path = wm_path_join(arena, asked->at.folder, "details.csv");
    if ((asked->at.details = fopen(path, "w")) == NULL) {
        return WM_FAIL(error, WM_ENVIRONMENT, "cannot write %s", path);
    }
    const bool full = asked->rows >= FULL_ROWS;

    share streams = {0};
    share l1 = {0};
    if (full) {
        const wm_overlaps both = fit_overlaps(surveys, SPACES, FAMILIES);
        printf("Fitted on both families, the constants are %g and %g. With the other family's:\n",
               both.pipes, both.latency);
        report_spaces(asked, surveys, true);
    }
    puts("\nWith the product's constants:");
    report_spaces(asked, surveys, false);
    for (size_t i = 0; i < SPACES; i++) {
        const readings own = readings_of(arena, &surveys[i]);
        keep(arena, asked, &own);
    }
    score order = {0};
    const readings of_polygon = readings_of(arena, &polygon);
    readings_write(asked->at.details, &of_polygon);
    score_survey(&polygon, wm_fitted_overlaps, &order);
    report_number(asked, "point in polygon: rank correlation", order.correlation, 0.85, full);
    report_number(asked, "  scaled to the published build's instructions",
                  check_order_by_counter(&polygon), 0, false);
    report_counters(asked, &surveys[0], &counted);
    WM_TRY(report_kinds(arena, asked, error));
    readings_print_doubts(&asked->all);

    WM_TRY(check_streams(arena, &asked->at, full ? 1 : PART_STEP, &streams, error));
    report(asked, "stream readings within 15%", streams, 0.9, true);
    WM_TRY(check_l1(arena, &asked->at, full ? 1 : PART_STEP, &l1, error));
    report(asked, "L1 readings within 15%", l1, 0, false);
    printf("Each row is in %s\n", path);
    return fclose(asked->at.details) == 0 ? WM_OK
                                          : WM_FAIL(error, WM_ENVIRONMENT, "cannot write %s", path);
}

int main(int count, char **words) {
    const char *corpus = getenv("WARPMARK_CORPUS");
    if (corpus == NULL || (count != 3 && count != 5) || strtoul(words[2], NULL, 10) < 2) {
        fputs("validate: set WARPMARK_CORPUS to the folder that holds timings/, and ROWS to 2 or "
              "more\n",
              stderr);
        return 2;
    }
    request asked = {{corpus, words[1]},
                     strtoul(words[2], NULL, 10),
                     count == 5 ? strtoul(words[3], NULL, 10) : 0,
                     count == 5 ? strtoul(words[4], NULL, 10) : 0};
    wm_arena arena = {0};
    wm_error error;
    const wm_status status = validate(&arena, &asked, &error);
    wm_arena_free(&arena);
    if (status != WM_OK) {
        fprintf(stderr, "validate: %s\n", error.text);
    }
    return status != WM_OK ? 2 : asked.missed;
}
