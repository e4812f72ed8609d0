/* `make validate`: sets the estimate beside published timings. docs/figures.md has the figures.
 * Usage: validate FOLDER ROWS [SHARD SHARDS]. A shard only makes its part of the outcomes. */
#include "base/file.h"
#include "tests/validation/machine.h"

#include <stdlib.h>

enum {
    SEED = 1,
    FULL_ROWS = 100,
    PART_STEP = 13
};

typedef struct {
    places at;
    size_t rows;
    size_t shard;
    size_t shards;
    bool missed;
} request;

static wm_status take_survey(wm_arena *arena, const request *asked, const space *of, survey *made,
                             wm_error *error) {
    size_t *chosen = NULL;
    char column[32];
    *made = (survey){.of = of};
    snprintf(column, sizeof column, "ms_%s", of->card);
    WM_TRY(wm_card_find(of->card, &made->card, error));
    WM_TRY(table_load(arena, asked->at.corpus, of->file, &made->rows, error));
    const size_t count = wm_min(asked->rows, made->rows.rows);
    WM_NEW(arena, chosen, count, error);
    table_choose(&made->rows, of->parameters, SEED, chosen, count);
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

static void write_details(FILE *details, const survey *of) {
    for (const point *at = of->points; at < of->points + of->count; at++) {
        const wm_prediction predicted = wm_predict(&at->made.demand, of->card, wm_fitted_overlaps);
        fprintf(details, "%s,%s,%zu,%.4g,%.4g", of->of->file, of->card->name, at->row,
                at->seconds * 1e3, predicted.seconds * 1e3);
        for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
            fprintf(details, ",%.3g", predicted.limits[i] * 1e3);
        }
        fprintf(details, ",%.0f,%.0f,%.0f\n", at->made.resources.registers,
                at->made.resources.spill_bytes, at->made.resources.blocks_per_sm);
    }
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
        if (!crossed) {
            write_details(asked->at.details, of);
        }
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

static wm_status validate(wm_arena *arena, request *asked, wm_error *error) {
    survey surveys[SPACES];
    WM_TRY(wm_folder_make(asked->at.folder, error));
    for (size_t i = 0; i < SPACES; i++) {
        WM_TRY(take_survey(arena, asked, &spaces[i], &surveys[i], error));
    }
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
    report(asked, "rows within 5% of the card's instruction counter",
           check_instructions(&surveys[0], asked->at.details), 0.85, true);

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
