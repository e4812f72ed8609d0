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

/* Across cards, an emulated row stands where its estimate does. */
static const wm_params *params_of(const wm_ladder *ladder, bool across) {
    const wm_row *row = ladder->rows[0];
    return across && row->forecast != NULL ? row->forecast->params : &row->params;
}

static void add_point(wm_arena *arena, sweeps *all, const wm_ladder *ladder, size_t index,
                      bool across) {
    wm_params others = *params_of(ladder, across);
    const wm_param *param = &params_of(ladder, across)->items[index];
    others.items[index] = others.items[--others.count];
    const uint64_t owner =
        wm_hash_number(wm_hash_text(wm_params_hash(&others), ladder->rows[0]->workload),
                       across ? 0 : (uintptr_t)ladder->device);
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

/* The distinct values and devices of a sweep over several cards. */
typedef struct {
    const char **ticks;
    size_t tick_count;
    const wm_result_device **cards;
    size_t card_count;
} axes;

static size_t card_of(const axes *known, const wm_result_device *device) {
    size_t index = 0;
    while (index < known->card_count && known->cards[index] != device) {
        index++;
    }
    return index;
}

static axes axes_of(wm_arena *arena, const sweep *drawn) {
    axes made = {0};
    qsort(drawn->points, drawn->count, sizeof *drawn->points, by_value);
    for (const point *at = drawn->points; at < drawn->points + drawn->count; at++) {
        if (at == drawn->points || at->value != at[-1].value) {
            WM_PUSH(arena, made.ticks, made.tick_count,
                    wm_arena_format(arena, "%s", wm_text_count(at->value).text));
        }
        if (card_of(&made, at->ladder->device) == made.card_count) {
            WM_PUSH(arena, made.cards, made.card_count, at->ladder->device);
        }
    }
    return made;
}

static void draw_cards(FILE *stream, wm_arena *arena, const sweep *drawn, const axes *known,
                       const char *variant) {
    wm_curve *curves = wm_arena_claim(arena, known->card_count, sizeof *curves);
    double *values = wm_arena_claim(arena, known->card_count * known->tick_count, sizeof *values);
    for (size_t i = 0; i < known->card_count * known->tick_count; i++) {
        values[i] = NAN;
    }
    for (size_t i = 0, tick = 0; i < drawn->count; i++) {
        const wm_ladder *ladder = drawn->points[i].ladder;
        const wm_row *row = wm_ladder_row(ladder, variant);
        const bool emulated = wm_device_is_emulated(ladder->device);
        const size_t card = card_of(known, ladder->device);
        tick += i > 0 && drawn->points[i].value != drawn->points[i - 1].value;
        values[card * known->tick_count + tick] =
            emulated ? wm_row_estimated_seconds(row) : wm_row_seconds(row);
        curves[card] = (wm_curve){wm_arena_format(arena, "%s%s", ladder->device->name,
                                                  emulated                   ? ", estimated"
                                                  : ladder->device->stand_in ? ", made up"
                                                                             : ""),
                                  &values[card * known->tick_count], known->tick_count};
    }
    wm_chart_curves(stream,
                    wm_arena_format(arena, "Time against %s, by card: %s %s, %s", drawn->param,
                                    drawn->points->ladder->rows[0]->workload,
                                    wm_params_format(&drawn->others).text, variant),
                    curves, known->card_count, known->ticks, wm_text_seconds);
}

static sweeps gather(wm_arena *arena, const wm_ladders *ladders, bool across) {
    sweeps all = {0};
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        const wm_params *params = params_of(ladder, across);
        for (size_t i = 0; i < params->count && !(across && wm_device_is_host(ladder->device));
             i++) {
            if (params->items[i].type <= WM_PARAM_REAL) {
                add_point(arena, &all, ladder, i, across);
            }
        }
    }
    return all;
}

static void draw_across_cards(FILE *stream, wm_arena *arena, const wm_ladders *ladders) {
    const sweeps all = gather(arena, ladders, true);
    for (const sweep *drawn = all.items; drawn < all.items + all.count; drawn++) {
        const axes known = axes_of(arena, drawn);
        const wm_ladder *first = drawn->points->ladder;
        for (size_t i = 0; i < first->row_count && known.card_count > 1 && known.tick_count > 1;
             i++) {
            draw_cards(stream, arena, drawn, &known, first->rows[i]->variant);
        }
    }
}

wm_status wm_draw_sweeps(FILE *stream, wm_arena *arena, const wm_ladders *ladders, size_t *count,
                         wm_error *error) {
    const sweeps all = gather(arena, ladders, false);
    if (stream != NULL) {
        draw_across_cards(stream, arena, ladders);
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
