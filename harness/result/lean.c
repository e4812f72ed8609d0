#include "result/lean.h"

#include "base/hash.h"
#include "result/keys.h"

static wm_status keep_rounds(const wm_reader *reader, wm_lean_pool *pool, uint64_t key,
                             wm_time *time) {
    uint64_t *uses = wm_map_insert_number(&pool->timed, pool->shared.arena, key);
    wm_round middle = {&time->summary.median.value, 1};
    if (time->round_count > 0 && (*uses)++ > 0) {
        for (size_t i = 0; i < time->round_count; i++) {
            middle.sm_clock += time->rounds[i].sm_clock / (double)time->round_count;
        }
        time->rounds[0] = middle;
        time->round_count = 1;
    }
    for (wm_round *round = time->rounds; round < time->rounds + time->round_count; round++) {
        WM_TRY(
            wm_reader_keep(reader, (void *)&round->samples, round->count * sizeof *round->samples));
    }
    return wm_reader_keep(reader, (void *)&time->rounds, time->round_count * sizeof *time->rounds);
}

wm_status wm_results_load_lean(const char *path, wm_lean_pool *pool, wm_results *results,
                               wm_error *error) {
    const wm_reader reader = {.pool = &pool->shared, .error = error};
    WM_TRY(wm_results_skim(path,
                           (const char *const[]){"lines", "working", "series", "layout", NULL},
                           &pool->shared, results, error));
    for (wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
        WM_TRY(keep_rounds(&reader, pool, wm_row_key(results, row), &row->time));
    }
    WM_TRY(wm_reader_keep(&reader, (void *)&results->rows,
                          results->row_count * sizeof *results->rows));
    json_decref(results->document);
    results->document = NULL;
    wm_arena_free(&results->arena);
    return WM_OK;
}

wm_status wm_results_fetch_lines(const wm_results *results, const wm_row *row, wm_results *whole,
                                 const wm_row **with_lines, wm_error *error) {
    const size_t index = (size_t)(row - results->rows);
    if (whole->path == NULL || strcmp(whole->path, results->path) != 0) {
        wm_results_free(whole);
        WM_TRY(wm_results_load(results->path, whole, error));
    }
    if (index >= whole->row_count ||
        wm_row_key(whole, &whole->rows[index]) != wm_row_key(results, row)) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: changed while it was being compared",
                       results->path);
    }
    *with_lines = &whole->rows[index];
    return WM_OK;
}
