/* The text of a result file. */
#ifndef WM_RESULT_WRITE_H
#define WM_RESULT_WRITE_H

#include "base/json.h"
#include "result/format.h"

#define WM_RESULT_FORMAT "warpmark-results"
enum {
    WM_RESULT_VERSION = 1
};

/* JSON on one line, in the arena; NULL when memory runs out. Takes `value` over. */
char *wm_json_line(wm_arena *arena, json_t *value);

/* The text of a result file. Each group is rows as lines of JSON, which stay lines in the file. */
wm_status wm_results_print(wm_arena *arena, const json_t *run, const json_t *devices,
                           const char *const *groups, size_t group_count, wm_bytes *text,
                           wm_error *error);

#endif
