#include "answers/doubts.h"

#include "base/hash.h"
#include "base/map.h"

/* NULL if the row gives no cause for this doubt. */
static const char *reason_for(wm_doubt_kind kind, const wm_ladder *ladder, const wm_row *row) {
    const char *reason = row->reason == NULL ? "no reason given" : row->reason;
    const bool ok = row->status == WM_ROW_OK;
    switch (kind) {
    case WM_DOUBT_WRONG:
        return row->status == WM_ROW_WRONG ? reason : NULL;
    case WM_DOUBT_FAULT:
        return row->status == WM_ROW_FAULT ? reason : NULL;
    case WM_DOUBT_WARNING:
        return row->warning_count > 0 ? row->warnings[0] : NULL;
    case WM_DOUBT_WEAK:
        return ok ? row->weakness : NULL;
    case WM_DOUBT_UNCHECKED:
        return !ok || row->checked_against != NULL || wm_device_is_host(ladder->device) ? NULL
               : ladder->row_count > 1 ? "no reference; the other variants are held to this one"
                                       : "no reference to compare its outputs with";
    default:
        return row->status == WM_ROW_SKIPPED ? reason : NULL;
    }
}

static void add_doubt(wm_arena *arena, wm_map *places, wm_doubt doubt, wm_doubts *doubts) {
    uint64_t *place = wm_map_insert_number(places, arena, wm_hash_text(doubt.kind, doubt.reason));
    if (*place == 0) {
        WM_PUSH(arena, doubts->items, doubts->count, doubt);
        *place = doubts->count;
    }
    doubts->items[*place - 1].rows++;
    doubts->rows[doubt.kind]++;
}

void wm_doubts_gather(wm_arena *arena, const wm_ladders *ladders, wm_doubts *doubts) {
    const wm_ladder *end = ladders->items + ladders->count;
    wm_map places = {0};
    *doubts = (wm_doubts){0};
    for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
        doubts->interrupted =
            ladder->results->complete ? doubts->interrupted : ladder->results->path;
        doubts->row_count += ladder->row_count;
        for (size_t i = 0; i < ladder->row_count; i++) {
            doubts->statuses[ladder->rows[i]->status]++;
        }
    }
    for (wm_doubt_kind kind = 0; kind < WM_DOUBT_KINDS; kind++) {
        for (const wm_ladder *ladder = ladders->items; ladder < end; ladder++) {
            for (size_t i = 0; i < ladder->row_count; i++) {
                const wm_doubt doubt = {kind, reason_for(kind, ladder, ladder->rows[i]),
                                        ladder->rows[i]};
                if (doubt.reason != NULL) {
                    add_doubt(arena, &places, doubt, doubts);
                }
            }
        }
    }
}

const char *wm_doubt_text(const wm_doubt *doubt, wm_error *text) {
    static const char *const names[WM_DOUBT_KINDS] = {"WRONG",      "FAULT",     "warning",
                                                      "weak check", "unchecked", "skipped"};
    wm_error_set(text, "%s: %s, %s", names[doubt->kind], doubt->row->workload, doubt->row->variant);
    if (doubt->rows > 1) {
        wm_error_append(text, ", and %zu more", doubt->rows - 1);
    }
    wm_error_append(text, ": %s", doubt->reason);
    return text->text;
}

const char *wm_doubts_tally(const wm_doubts *doubts, wm_error *text) {
    const size_t *counts = doubts->statuses;
    wm_error_set(text, "%zu row%s: %zu ok, %zu wrong, %zu faulted, %zu skipped.", doubts->row_count,
                 doubts->row_count == 1 ? "" : "s", counts[WM_ROW_OK], counts[WM_ROW_WRONG],
                 counts[WM_ROW_FAULT], counts[WM_ROW_SKIPPED]);
    if (doubts->rows[WM_DOUBT_WARNING] > 0) {
        wm_error_append(text, " Warned of: %zu.", doubts->rows[WM_DOUBT_WARNING]);
    }
    if (doubts->rows[WM_DOUBT_WEAK] > 0) {
        wm_error_append(text, " Weakly checked: %zu.", doubts->rows[WM_DOUBT_WEAK]);
    }
    if (doubts->interrupted != NULL) {
        wm_error_append(text, " Incomplete.");
    }
    return text->text;
}
