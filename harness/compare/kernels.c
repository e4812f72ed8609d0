/* Which of a program's kernels differ between the two sides. */

#include "compare/judge.h"

#include <math.h>

#include <inttypes.h>

enum {
    MOST_NAMED = 6
};

static bool explain_kernel(const char *name, const wm_launches *base, const wm_launches *now,
                           wm_reasons *why) {
    const bool recoded = strcmp(base->code_hash, now->code_hash) != 0;
    const bool reshaped = strcmp(base->shapes_hash, now->shapes_hash) != 0;
    if (recoded) {
        wm_reasons_add(why, "the code of %s changed", name);
    }
    if (wm_shape_hash(0, &base->shape) != wm_shape_hash(0, &now->shape)) {
        wm_reasons_add(why, "%s was launched as %s, and is as %s", name,
                       wm_shape_format(&base->shape).text, wm_shape_format(&now->shape).text);
    } else if (base->count != now->count) {
        wm_reasons_add(why, "%s had %" PRIu64 " launches, and has %" PRIu64, name, base->count,
                       now->count);
    } else if (reshaped) {
        wm_reasons_add(why, "the shapes of %s's launches changed", name);
    }
    return recoded || reshaped;
}

static bool sends_other_input(const wm_row *a, const wm_row *b) {
    return a->checked != NULL && a->input_hash != NULL && b->input_hash != NULL &&
           strcmp(a->input_hash, b->input_hash) != 0;
}

bool wm_launches_are_alike(wm_arena *arena, const wm_row *base, const wm_row *now) {
    wm_reasons changes = {arena};
    wm_explain_kernels(base, now, &changes);
    return changes.count == 0;
}

bool wm_only_inputs_differ(const wm_judgement *judgement) {
    const wm_row *base = judgement->base.items[0].row;
    return judgement->again != NULL && sends_other_input(base, judgement->again) &&
           wm_launches_are_alike(judgement->why.arena, base, judgement->now.items[0].row);
}

void wm_explain_transfers(const wm_row *base, const wm_row *now, wm_reasons *why) {
    static const char *const names[] = {"copies", "copied_bytes", "waits"};
    for (size_t i = 0; i < WM_COUNT(names) && now->checked != NULL; i++) {
        const double before = wm_row_metric(base, names[i]);
        const double after = wm_row_metric(now, names[i]);
        if (fabs(after - before) > 0) {
            wm_reasons_add(why, "%s %.15g -> %.15g", names[i], before, after);
        }
    }
}

void wm_explain_kernels(const wm_row *base, const wm_row *now, wm_reasons *why) {
    size_t named = 0;
    for (size_t i = 0; i < now->part_count && named < MOST_NAMED; i++) {
        const wm_part *part = &now->parts[i];
        const wm_part *earlier = wm_row_part(base, part->name);
        if (part->launches != NULL && earlier == NULL) {
            wm_reasons_add(why, "%s is new", part->name);
            named++;
        } else if (part->launches != NULL && earlier->launches != NULL) {
            named += explain_kernel(part->name, earlier->launches, part->launches, why);
        }
    }
    for (size_t i = 0; i < base->part_count && now->part_count > 0 && named < MOST_NAMED; i++) {
        if (base->parts[i].launches != NULL && wm_row_part(now, base->parts[i].name) == NULL) {
            wm_reasons_add(why, "%s was not launched", base->parts[i].name);
            named++;
        }
    }
}
