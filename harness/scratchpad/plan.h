/* Storage allocation: offsets for buffers, such that no two in conflict overlap. */
#ifndef WM_SCRATCHPAD_PLAN_H
#define WM_SCRATCHPAD_PLAN_H

#include "base/arena.h"
#include "scratchpad/pass.h"

enum {
    WM_PLAN_MOST_BUFFERS = 10000,
    WM_PLAN_MOST_NODES = 63 /* of a graph; wm_plan_solve takes no more buffers with one */
};
#define WM_PLAN_LARGEST_SIZE (UINT64_C(1) << 48)

/* The packed planner's default budgets. A step is one visit to a buffer or to a slice of its life.
 */
#define WM_PLAN_STEPS UINT64_C(4000000000)
#define WM_PLAN_KERNEL_STEPS UINT64_C(100000000)

/* By wm_planner; ends with NULL. */
extern const char *const wm_planner_names[3];

typedef struct {
    const char *name;
    uint64_t size;      /* at least 1 */
    uint64_t alignment; /* at least 1 */
    int64_t lower;      /* it lives from `lower` up to, and not including, `upper` */
    int64_t upper;
    uint64_t offset; /* the planner's answer */
} wm_plan_buffer;

typedef struct {
    const char *name;
    wm_plan_buffer *buffers;
    uint32_t count;
    /* For each buffer, a bit for every other that it must not overlap; symmetric. If this is NULL,
     * buffers conflict when their lifetimes meet. */
    const uint64_t *graph;

    /* Set by wm_plan_solve. */
    uint64_t bytes_before;
    uint64_t bytes_after;
    uint64_t lower_bound; /* the most that is live together */
    bool optimal;         /* it is proved that no plan is smaller */
} wm_plan;

static inline bool wm_plan_conflict(const wm_plan *plan, uint32_t a, uint32_t b) {
    if (plan->graph != NULL) {
        return a >= WM_PLAN_MOST_NODES || b >= WM_PLAN_MOST_NODES ? a != b
                                                                  : (plan->graph[a] >> b) & 1;
    }
    return a != b && plan->buffers[a].lower < plan->buffers[b].upper &&
           plan->buffers[b].lower < plan->buffers[a].upper;
}

/* Lays the buffers end to end, and sets both sizes to the result. */
void wm_plan_separate(wm_plan *plan);

/* Never gives a larger plan than wm_plan_separate. Fails only when memory runs out. */
wm_status wm_plan_solve(wm_plan *plan, wm_planner planner, uint64_t steps, wm_error *error);

#endif
