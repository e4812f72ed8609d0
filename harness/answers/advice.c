#include "answers/advice.h"

#include "answers/headlines.h"

#define NOTABLE_WASTE 0.4      /* of sectors */
#define NOTABLE_CONFLICTS 0.25 /* of wavefronts */
#define NOTABLE_REREADING 2.0  /* traffic over the least */

enum {
    COALESCE,
    PAD,
    TILE,
    FUSE_STEPS,
    REGISTERS,
    AGGREGATE,
    FUSE_LAUNCHES,
    MORE_BLOCKS,
    SHARE_MEMORY,
    PREFETCH,
    WIDEN,
    LOOK_UP,
    ROLL_UP,
    FLOATS
};

const wm_cure wm_cures[] = {
    [COALESCE] = {"let neighbouring threads touch neighbouring addresses", "coalescing/transpose",
                  "tiled"},
    [PAD] = {"pad the shared rows, so that lanes hit different banks", "coalescing/transpose",
             "padded"},
    [TILE] = {"load each value once, into a tile of shared memory", "patterns/blur", "shared"},
    [FUSE_STEPS] = {"move fewer bytes, by doing more in each pass over them", "patterns/flood",
                    "multistep"},
    [REGISTERS] = {"give each thread several outputs, to reuse what it loads", "patterns/life",
                   "multicell"},
    [AGGREGATE] = {"combine within a warp or block, in place of many atomics", "compaction/select",
                   "scan"},
    [FUSE_LAUNCHES] = {"do more in each launch, or fuse launches", "scratchpad/denoise",
                       "separate"},
    [MORE_BLOCKS] = {"launch more threads: these cannot fill the card", "coalescing/atax",
                     "coalesced"},
    [SHARE_MEMORY] = {"use less shared memory, so that more blocks fit an SM", "scratchpad/denoise",
                      "coloured"},
    [PREFETCH] = {"keep more loads in flight, or copy asynchronously", "staging/stream",
                  "cp_async"},
    [WIDEN] = {"do more for each instruction: vectors, or more outputs a thread", "patterns/blur",
               "fused"},
    [LOOK_UP] = {"keep a table that lanes index differently in shared or global memory"},
    [ROLL_UP] = {"unroll less, so that the code fits the instruction cache"},
    [FLOATS] = {"use float where it is enough; a literal such as 0.5 is a double"},
    {0},
};

static bool is_uncoalesced(const wm_counts *counts) {
    return wm_counts_wasted_sectors(counts) > NOTABLE_WASTE * wm_counts_global_sectors(counts) &&
           wm_counts_global_sectors(counts) > 4 * wm_counts_global_requests(counts);
}

static bool has_conflicts(const wm_counts *counts) {
    return wm_count(counts, WM_COUNT_SHARED_BANK_CONFLICTS) >
           NOTABLE_CONFLICTS * wm_expense_of(counts, WM_SPENT_ON_SHARED);
}

static const wm_cure *cure_for_latency(const wm_resources *used, const wm_counts *counts,
                                       const wm_forecast *forecast) {
    if (forecast->predicted.waves < 0.5) {
        return &wm_cures[MORE_BLOCKS];
    }
    return is_uncoalesced(counts) ? &wm_cures[COALESCE]
           : used->occupancy <= 0.5 && used->shared_bytes * used->blocks_per_sm > 48 * 1024
               ? &wm_cures[SHARE_MEMORY]
               : &wm_cures[PREFETCH];
}

static const wm_cure *cure_for(const wm_resources *used, const wm_counts *counts,
                               const wm_forecast *forecast) {
    const bool rereads =
        forecast != NULL && forecast->bytes > 0 &&
        wm_counts_global_sectors(counts) * WM_SECTOR_BYTES > NOTABLE_REREADING * forecast->bytes;
    if (forecast == NULL) {
        return is_uncoalesced(counts)  ? &wm_cures[COALESCE]
               : has_conflicts(counts) ? &wm_cures[PAD]
                                       : NULL;
    }
    switch (forecast->bound) {
    case WM_BOUND_DRAM:
        return &wm_cures[is_uncoalesced(counts) ? COALESCE : FUSE_STEPS];
    case WM_BOUND_L2:
    case WM_BOUND_L1:
        return &wm_cures[is_uncoalesced(counts) ? COALESCE : rereads ? TILE : REGISTERS];
    case WM_BOUND_SHARED:
        return &wm_cures[has_conflicts(counts) ? PAD : REGISTERS];
    case WM_BOUND_ISSUE:
    case WM_BOUND_INT:
        return &wm_cures[WIDEN];
    case WM_BOUND_CONSTANT:
        return &wm_cures[LOOK_UP];
    case WM_BOUND_FETCH:
        return &wm_cures[ROLL_UP];
    case WM_BOUND_FP64:
        return &wm_cures[FLOATS];
    case WM_BOUND_ATOMICS:
        return &wm_cures[AGGREGATE];
    case WM_BOUND_LATENCY:
        return cure_for_latency(used, counts, forecast);
    case WM_BOUND_LAUNCH:
        return &wm_cures[FUSE_LAUNCHES];
    default:
        return NULL;
    }
}

const wm_cure *wm_cure_for(const wm_row *row) {
    const wm_counts counts = wm_row_line_counts(row);
    return cure_for(&row->resources, row->line_count > 0 ? &counts : row->counts, row->forecast);
}

static bool is_in_kernel(const wm_row *row, const wm_line *line, const wm_part *kernel) {
    while (line->caller != 0) {
        line = wm_line_caller(row, line);
    }
    return line->kernel == NULL || strcmp(line->kernel, kernel->name) == 0;
}

const wm_cure *wm_cure_for_rise(wm_expense expense, const wm_counts *base, const wm_counts *now) {
    if (expense == WM_SPENT_ON_GLOBAL) {
        return wm_counts_wasted_sectors(now) > wm_counts_wasted_sectors(base) &&
                       !(wm_counts_global_sectors(now) / wm_counts_global_requests(now) <=
                         wm_counts_global_sectors(base) / wm_counts_global_requests(base))
                   ? &wm_cures[COALESCE]
                   : NULL;
    }
    return expense == WM_SPENT_ON_SHARED && has_conflicts(now) ? &wm_cures[PAD]
           : expense == WM_SPENT_ON_ATOMICS                    ? &wm_cures[AGGREGATE]
                                                               : NULL;
}

wm_status wm_advise(wm_arena *arena, const wm_row *row, wm_advice *advice, wm_error *error) {
    wm_ranked_line *lines = NULL;
    const wm_part **kernels = NULL;
    size_t count = 0;
    WM_TRY(wm_lines_rank(arena, row, &lines, error));
    wm_row_kernels(arena, row, &kernels, &count);
    const wm_part *first = count > 0 ? kernels[0] : NULL;
    const wm_ranked_line *end = lines + row->line_count;
    *advice = (wm_advice){.cure = first != NULL ? cure_for(first->launches != NULL
                                                               ? &first->launches->resources
                                                               : &row->resources,
                                                           first->counts, first->forecast)
                                                : wm_cure_for(row)};
    while (lines < end && first != NULL && !is_in_kernel(row, lines->line, first)) {
        lines++;
    }
    if (lines < end && lines->share > 0) {
        advice->line = lines->focus;
        advice->counts = &lines->line->counts;
        advice->expense = wm_expense_chief(&(wm_counts){{0}}, advice->counts);
        advice->share = lines->share;
    }
    return WM_OK;
}

const char *wm_cure_text(const wm_cure *cure, wm_error *text) {
    wm_error_set(text, "%s", cure->text);
    if (cure->workload != NULL) {
        wm_error_append(text, " (%s, %s)", cure->workload, cure->variant);
    }
    return text->text;
}
