/* A row as JSON. docs/results.md describes the format. */
#ifndef WM_RESULT_FORMAT_H
#define WM_RESULT_FORMAT_H

#include "result/values.h"

extern const wm_member wm_row_members[];

/* A new reference, or NULL when memory runs out. */
static inline json_t *wm_row_to_json(const wm_row *row) {
    return wm_members_write(wm_row_members, row);
}

/* Takes a row of any release, and may change `object` into today's shape. */
wm_status wm_row_from_json(const wm_reader *reader, json_t *object, wm_row *row);

#endif
