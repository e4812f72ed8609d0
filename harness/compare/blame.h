/* The source lines that account for a regression. */
#ifndef WM_COMPARE_BLAME_H
#define WM_COMPARE_BLAME_H

#include "result/expense.h"

enum {
    WM_MOST_BLAMED = 3
};

typedef struct {
    const char *file; /* NULL for no place */
    uint32_t line;
    const char *text; /* "" if unknown */
} wm_source_place;

typedef struct {
    wm_source_place place;
    wm_source_place helper; /* inlined there, and where most of the rise is */
    wm_source_place caller; /* of the place, if that is in a helper */
    wm_expense expense;     /* that rose most */
    wm_counts base;
    wm_counts now;
    double share; /* of all that rose */
} wm_blamed_line;

typedef struct {
    wm_blamed_line lines[WM_MOST_BLAMED]; /* the likeliest cause first */
    size_t line_count;
    wm_source_place edits[WM_MOST_BLAMED]; /* other lines that ran, and whose text is new */
    size_t edit_count;
} wm_blame;

/* Matches the rows' lines, wherever they have moved. It blames none unless the expense rose by a
 * hundredth. The texts are copied into the arena. */
wm_status wm_blame_lines(wm_arena *arena, const wm_row *base, const wm_row *now, wm_expense expense,
                         wm_blame *blame, wm_error *error);

#endif
