/* A tuned variant is also judged as its user will run it: its best point against the base's best.
 */
#include "base/map.h"
#include "compare/judge.h"
#include "result/keys.h"

static double cost_of(const wm_observations *side) {
    double sum = 0;
    for (size_t i = 0; i < side->count; i++) {
        sum += wm_row_rank(side->items[i].row);
    }
    return side->count == 0 ? HUGE_VAL : sum / (double)side->count;
}

static void keep_better(wm_observations *best, const wm_observations *other) {
    *best = cost_of(other) < cost_of(best) ? *other : *best;
}

void wm_add_best_points(wm_arena *arena, wm_comparison *comparison) {
    wm_map places = {0};
    wm_judgement *bests = NULL;
    size_t count = 0;
    for (size_t i = 0; i < comparison->count; i++) {
        const wm_judgement *point = &comparison->judgements[i];
        if (point->subject.row->tuned == NULL) {
            continue;
        }
        wm_row *named = wm_arena_claim(arena, 1, sizeof *named);
        *named = *point->subject.row;
        named->variant = wm_arena_format(arena, "%s[best]", named->tuned);
        uint64_t *place =
            wm_map_insert_number(&places, arena, wm_row_key(point->subject.results, named));
        if (*place == 0) {
            wm_judgement best = *point;
            best.subject.row = named;
            best.base = best.now = (wm_observations){0};
            best.failed_base = NULL;
            best.of_best = true;
            WM_PUSH(arena, bests, count, best);
            *place = count;
        }
        keep_better(&bests[*place - 1].base, &point->base);
        keep_better(&bests[*place - 1].now, &point->now);
    }
    for (size_t i = 0; i < count; i++) {
        if (bests[i].base.count > 0 && bests[i].now.count > 0) {
            WM_PUSH(arena, comparison->judgements, comparison->count, bests[i]);
        }
    }
}
