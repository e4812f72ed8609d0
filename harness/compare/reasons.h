/* Why a row has its verdict, as a list of short sentences. */
#ifndef WM_COMPARE_REASONS_H
#define WM_COMPARE_REASONS_H

#include "base/arena.h"

#include <glib.h>

/* Starts as {arena}. */
typedef struct {
    wm_arena *arena;
    const char **items;
    size_t count;
} wm_reasons;

void wm_reasons_add(wm_reasons *list, const char *format, ...) WM_PRINTF(2, 3);
void wm_reasons_add_all(wm_reasons *list, const wm_reasons *more);

/* On one line, for g_free. */
char *wm_reasons_join(const wm_reasons *list);

#endif
