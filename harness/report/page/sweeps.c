/* Parameter sweeps as curves. */
#include "base/hash.h"
#include "base/map.h"
#include "report/page/chart.h"
#include "report/page/figures.h"
#include "result/keys.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double value;
    const wm_ladder *ladder;
} point;

typedef struct {
    const char *param;
    wm_params others;
    point *points;
    size_t count;
} sweep;

typedef struct {
    wm_map places;
    sweep *items;
    size_t count;
} sweeps;

static void add_point(wm_arena *arena, sweeps *all, const wm_ladder *ladder, size_t index) {
    const wm_row *row = ladder->rows[0];
    const wm_param *param = &row->params.items[index];
    wm_params others = row->params;
    others.items[index] = others.items[--others.count];
    const uint64_t owner = wm_hash_number(wm_hash_text(wm_params_hash(&others), row->workload),
                                          (uintptr_t)ladder->device);
    uint64_t *place = wm_map_insert_number(&all->places, arena, wm_hash_text(owner, param->name));
    if (*place == 0) {
        WM_PUSH(arena, all->items, all->count, (sweep){.param = param->name, .others = others});
        *place = all->count;
    }
    sweep *found = &all->items[*place - 1];
    WM_PUSH(arena, found->points, found->count,
            (point){param->type == WM_PARAM_REAL ? param->real : (double)param->integer, ladder});
}

static int by_value(const void *left, const void *right) {
    return (((const point *)left)->value > ((const point *)right)->value) -
           (((const point *)left)->value < ((const point *)right)->value);
}

typedef enum {
    SECONDS,
    ESTIMATE,
    INSTRUCTIONS,
    SECTORS,
    BLOCKS
} quantity;

/* Whether its estimate is for its own value of the parameter, and not a GPU's. */
static bool is_estimated_at(const wm_row *row, const char *name) {
    const wm_param *param =
        row == NULL || row->forecast == NULL ? NULL : wm_params_find(row->forecast->params, name);
    const wm_param *own = param == NULL ? NULL : wm_params_find(&row->params, name);
    return own != NULL && own->integer == param->integer && own->real == param->real;
}

static double quantity_of(const wm_row *row, const char *param, quantity which) {
    if (which == ESTIMATE) {
        return is_estimated_at(row, param) ? wm_row_estimated_seconds(row) : (double)NAN;
    }
    if (which == SECONDS || row == NULL || row->counts == NULL) {
        return which == SECONDS ? wm_row_seconds(row) : (double)NAN;
    }
    return which == BLOCKS    ? row->resources.blocks_per_sm
           : which == SECTORS ? wm_counts_global_sectors(row->counts)
                              : wm_count(row->counts, WM_COUNT_WARP_INSTRUCTIONS);
}

/* A quantity that the parameter leaves flat gets no chart. */
static wm_status draw_quantity(FILE *stream, wm_arena *arena, const sweep *drawn, quantity which,
                               const char *const *ticks, wm_error *error) {
    static const char *const names[] = {"Median time", "Estimated time", "Warp instructions",
                                        "Global sectors", "Blocks an SM"};
    const wm_ladder *first = drawn->points[0].ladder;
    wm_curve *curves = NULL;
    bool varies = false;
    WM_NEW(arena, curves, first->row_count, error);
    for (size_t i = 0; i < first->row_count; i++) {
        double *values = NULL;
        WM_NEW(arena, values, drawn->count, error);
        for (size_t at = 0; at < drawn->count; at++) {
            values[at] =
                quantity_of(wm_ladder_row(drawn->points[at].ladder, first->rows[i]->variant),
                            drawn->param, which);
            varies |= at > 0 && fabs(values[at] - values[at - 1]) > 0;
        }
        curves[i] = (wm_curve){first->rows[i]->variant, values, drawn->count};
    }
    const char *caption = wm_arena_format(
        arena, "%s against %s: %s %s on %s", names[which], drawn->param, first->rows[0]->workload,
        wm_params_format(&drawn->others).text,
        wm_device_is_emulated(first->device) ? first->device->id : first->device->name);
    if (varies || which == SECONDS || which == INSTRUCTIONS) {
        wm_chart_curves(stream, caption, curves, first->row_count, ticks,
                        which == SECONDS    ? wm_text_seconds
                        : which == ESTIMATE ? wm_text_estimate
                                            : wm_text_count);
    }
    return WM_OK;
}

static wm_status draw_sweep(FILE *stream, wm_arena *arena, const sweep *drawn, wm_error *error) {
    const char **ticks = NULL;
    WM_NEW(arena, ticks, drawn->count, error);
    qsort(drawn->points, drawn->count, sizeof *drawn->points, by_value);
    for (size_t i = 0; i < drawn->count; i++) {
        ticks[i] = wm_arena_format(arena, "%s", wm_text_count(drawn->points[i].value).text);
    }
    for (quantity which = SECONDS; which <= BLOCKS; which++) {
        WM_TRY(draw_quantity(stream, arena, drawn, which, ticks, error));
    }
    return WM_OK;
}

wm_status wm_draw_sweeps(FILE *stream, wm_arena *arena, const wm_ladders *ladders, size_t *count,
                         wm_error *error) {
    sweeps all = {0};
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        const wm_params *params = &ladder->rows[0]->params;
        for (size_t i = 0; i < params->count; i++) {
            if (params->items[i].type <= WM_PARAM_REAL) {
                add_point(arena, &all, ladder, i);
            }
        }
    }
    *count = 0;
    for (size_t i = 0; i < all.count; i++) {
        *count += all.items[i].count > 1;
        if (all.items[i].count > 1 && stream != NULL) {
            WM_TRY(draw_sweep(stream, arena, &all.items[i], error));
        }
    }
    return WM_OK;
}
