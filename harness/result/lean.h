/* Results in little memory, for comparing hundreds of files. */
#ifndef WM_RESULT_LEAN_H
#define WM_RESULT_LEAN_H

#include "base/map.h"
#include "result/results.h"

/* What the files of one side share. Starts as {{.arena = ...}}, which must outlive them. */
typedef struct {
    wm_store shared;
    wm_map timed; /* the keys of rows whose samples are kept */
} wm_lean_pool;

/* As wm_results_load, with no document, lines, working, series or layout. Of a row that the pool
 * has timed before, it keeps the summary, and one round of the median and the mean clock. */
wm_status wm_results_load_lean(const char *path, wm_lean_pool *pool, wm_results *results,
                               wm_error *error);

/* Reads the counts by line of one of these rows from the file again. `whole` starts as {0}, holds
 * the file that was last read, and is the caller's to free. */
wm_status wm_results_fetch_lines(const wm_results *results, const wm_row *row, wm_results *whole,
                                 const wm_row **with_lines, wm_error *error);

#endif
