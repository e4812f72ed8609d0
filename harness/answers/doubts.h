/* What was wrong, skipped or weakly checked. */
#ifndef WM_ANSWERS_DOUBTS_H
#define WM_ANSWERS_DOUBTS_H

#include "result/ladders.h"

/* Gravest first. */
typedef enum {
    WM_DOUBT_WRONG,
    WM_DOUBT_FAULT,
    WM_DOUBT_WARNING,
    WM_DOUBT_WEAK,
    WM_DOUBT_UNCHECKED,
    WM_DOUBT_SKIPPED,
    WM_DOUBT_KINDS
} wm_doubt_kind;

/* The rows that have one reason in common. */
typedef struct {
    wm_doubt_kind kind;
    const char *reason;
    const wm_row *row; /* the first */
    size_t rows;
} wm_doubt;

typedef struct {
    wm_doubt *items; /* gravest first */
    size_t count;
    size_t rows[WM_DOUBT_KINDS];
    size_t statuses[WM_ROW_STATUS_COUNT];
    size_t row_count;
    const char *interrupted; /* a file whose run was, or NULL */
} wm_doubts;

void wm_doubts_gather(wm_arena *arena, const wm_ladders *ladders, wm_doubts *doubts);

/* "skipped: staging/sgemm, vendor, and 2 more: vendor code runs only on a real GPU" */
const char *wm_doubt_text(const wm_doubt *doubt, wm_error *text);

/* "99 rows: 97 ok, 0 wrong, 0 faulted, 2 skipped." */
const char *wm_doubts_tally(const wm_doubts *doubts, wm_error *text);

#endif
