/* Rows as JSON. docs/results.md describes the format. */
#ifndef WM_RESULT_WRITE_H
#define WM_RESULT_WRITE_H

#include "base/json.h"
#include "result/row.h"

#define WM_RESULT_FORMAT "warpmark-results"
enum {
    WM_RESULT_VERSION = 1
};

/* These return a new reference, or NULL when memory runs out. */
json_t *wm_row_to_json(const wm_row *row);
json_t *wm_param_to_json(const wm_param *param);
json_t *wm_params_to_json(const wm_params *params);
json_t *wm_interval_to_json(wm_estimate estimate);

/* JSON on one line, in the arena; NULL when memory runs out. Takes `value` over. */
char *wm_json_line(wm_arena *arena, json_t *value);

/* The text of a result file. Each group is rows as lines of JSON, which stay lines in the file. */
wm_status wm_results_print(wm_arena *arena, const json_t *run, const json_t *devices,
                           const char *const *groups, size_t group_count, wm_bytes *text,
                           wm_error *error);

#endif
