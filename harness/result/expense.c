#include "result/expense.h"

#include "base/sizes.h"

#include <stdlib.h>

/* An SM issues four instructions a cycle, and takes in that time a wavefront, four sectors from
 * L1 or one from L2. Its share of DRAM is about half a sector. */
#define INSTRUCTION_CYCLES 0.25
#define HIT_CYCLES 0.25
#define DRAM_SECTOR_CYCLES 2.0

enum {
    HELPER_LINES = 2
};

double wm_expense_of(const wm_counts *counts, wm_expense expense) {
    double total = 0;
    switch (expense) {
    case WM_SPENT_ON_INSTRUCTIONS:
        return wm_count(counts, WM_COUNT_WARP_INSTRUCTIONS) * INSTRUCTION_CYCLES;
    case WM_SPENT_ON_GLOBAL:
        return wm_counts_global_sectors(counts) -
               wm_count(counts, WM_COUNT_L1_HIT_SECTORS) * (1 - HIT_CYCLES) +
               wm_count(counts, WM_COUNT_DRAM_BYTES) / WM_SECTOR_BYTES * DRAM_SECTOR_CYCLES;
    case WM_SPENT_ON_SHARED:
        return wm_figure_value(&wm_figures[WM_FIGURE_SHARED_WAVEFRONTS], counts, NULL);
    case WM_SPENT_ON_ATOMICS:
        return wm_count(counts, WM_COUNT_ATOMICS);
    case WM_SPENT_ON_LOCAL:
        return wm_count(counts, WM_COUNT_LOCAL_REQUESTS);
    default:
        for (wm_expense each = 0; each < WM_SPENT_ON_ALL; each++) {
            total += wm_expense_of(counts, each);
        }
        return total;
    }
}

wm_expense wm_expense_chief(const wm_counts *base, const wm_counts *now) {
    wm_expense chief = 0;
    for (wm_expense each = 1; each < WM_SPENT_ON_ALL; each++) {
        if (wm_expense_of(now, each) - wm_expense_of(base, each) >
            wm_expense_of(now, chief) - wm_expense_of(base, chief)) {
            chief = each;
        }
    }
    return chief;
}

wm_expense wm_expense_named(const char *figure) {
    static const char *const words[WM_SPENT_ON_ALL] = {"instructions", "global_", "shared_",
                                                       "atomic", "local_"};
    wm_expense expense = 0;
    while (expense < WM_SPENT_ON_ALL && strstr(figure, words[expense]) == NULL) {
        expense++;
    }
    return expense;
}

double wm_counts_wasted_sectors(const wm_counts *counts) {
    const double used = wm_count(counts, WM_COUNT_GLOBAL_LOAD_BYTES) +
                        wm_count(counts, WM_COUNT_GLOBAL_STORE_BYTES);
    return fmax(wm_counts_global_sectors(counts) - ceil(used / WM_SECTOR_BYTES), 0);
}

static bool is_whole_function(const wm_line *line) {
    return strstr(wm_line_text(line), "__device__") != NULL;
}

bool wm_lines_are_estimated(const wm_row *row) {
    bool any = false;
    for (size_t i = 0; i < row->line_count; i++) {
        any |= row->lines[i].seconds > 0;
    }
    return any && row->forecast != NULL;
}

wm_status wm_lines_weigh(wm_arena *arena, const wm_row *row, wm_ranked_line **lines,
                         wm_error *error) {
    const bool estimated = wm_lines_are_estimated(row);
    const wm_counts all = wm_row_line_counts(row);
    uint32_t *callees = NULL;
    WM_NEW(arena, callees, row->line_count + 1, error);
    WM_NEW(arena, *lines, row->line_count, error);
    for (size_t i = 0; i < row->line_count; i++) {
        callees[row->lines[i].caller] += !is_whole_function(&row->lines[i]);
    }
    for (size_t i = 0; i < row->line_count; i++) {
        const wm_line *line = &row->lines[i];
        const bool passes_on =
            line->caller != 0 && (callees[line->caller] <= HELPER_LINES ||
                                  is_whole_function(line) || line->file[0] == '/');
        (*lines)[i] = (wm_ranked_line){line, passes_on ? (*lines)[line->caller - 1].focus : line,
                                       estimated ? line->seconds / wm_row_estimated_seconds(row)
                                                 : wm_expense_of(&line->counts, WM_SPENT_ON_ALL) /
                                                       wm_expense_of(&all, WM_SPENT_ON_ALL)};
    }
    return WM_OK;
}

static int costliest_first(const void *left, const void *right) {
    const wm_ranked_line *a = left;
    const wm_ranked_line *b = right;
    const double keys[][2] = {{a->share, b->share},
                              {wm_count(&a->line->counts, WM_COUNT_WARP_INSTRUCTIONS),
                               wm_count(&b->line->counts, WM_COUNT_WARP_INSTRUCTIONS)}};
    const double *key = keys[a->share == b->share];
    return key[0] != key[1] ? (key[0] < key[1]) - (key[0] > key[1])
                            : (a->line > b->line) - (a->line < b->line);
}

wm_status wm_lines_rank(wm_arena *arena, const wm_row *row, wm_ranked_line **lines,
                        wm_error *error) {
    WM_TRY(wm_lines_weigh(arena, row, lines, error));
    qsort(*lines, row->line_count, sizeof **lines, costliest_first);
    return WM_OK;
}
