/* Which of a program's kernels differ between the two sides. */
#include "compare/judge.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 6
};

static bool explain_kernel(const char *name, const wm_launches *base, const wm_launches *now,
                           wm_error *why) {
    const bool recoded = strcmp(base->code_hash, now->code_hash) != 0;
    const bool reshaped = strcmp(base->shapes_hash, now->shapes_hash) != 0;
    if (recoded) {
        WM_EXPLAIN(why, "the code of %s changed", name);
    }
    if (wm_shape_hash(0, &base->shape) != wm_shape_hash(0, &now->shape)) {
        WM_EXPLAIN(why, "%s was launched as %s, and is as %s", name,
                   wm_shape_format(&base->shape).text, wm_shape_format(&now->shape).text);
    } else if (base->count != now->count) {
        WM_EXPLAIN(why, "%s had %" PRIu64 " launches, and has %" PRIu64, name, base->count,
                   now->count);
    } else if (reshaped) {
        WM_EXPLAIN(why, "the shapes of %s's launches changed", name);
    }
    return recoded || reshaped;
}

void wm_explain_kernels(const wm_row *base, const wm_row *now, wm_error *why) {
    size_t named = 0;
    for (size_t i = 0; i < now->part_count && named < MOST_NAMED; i++) {
        const wm_part *part = &now->parts[i];
        const wm_part *earlier = wm_row_part(base, part->name);
        if (part->launches != NULL && earlier == NULL) {
            WM_EXPLAIN(why, "%s is new", part->name);
            named++;
        } else if (part->launches != NULL && earlier->launches != NULL) {
            named += explain_kernel(part->name, earlier->launches, part->launches, why);
        }
    }
    for (size_t i = 0; i < base->part_count && now->part_count > 0 && named < MOST_NAMED; i++) {
        if (base->parts[i].launches != NULL && wm_row_part(now, base->parts[i].name) == NULL) {
            WM_EXPLAIN(why, "%s was not launched", base->parts[i].name);
            named++;
        }
    }
}
