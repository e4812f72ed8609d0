#include "scratchpad/sections.h"

#include "base/bits.h"
#include "base/sizes.h"

#include <stdlib.h>

enum {
    CLIQUE_STEPS = 100000
};

typedef struct {
    int64_t time;
    bool starts;
    uint32_t buffer;
} event;

static int by_time(const void *left, const void *right) {
    const event *a = left;
    const event *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->starts - b->starts;
}

static wm_status slice_time(wm_arena *arena, const wm_plan *plan, wm_sections *sections,
                            wm_error *error) {
    event *events = NULL;
    size_t count = 0;
    WM_NEW(arena, events, 2 * (uint64_t)plan->count, error);
    for (uint32_t i = 0; i < plan->count; i++) {
        events[count++] = (event){plan->buffers[i].lower, true, i};
        events[count++] = (event){plan->buffers[i].upper, false, i};
    }
    qsort(events, count, sizeof *events, by_time);
    for (size_t i = 0; i < count; i++) {
        if (events[i].starts) {
            sections->first[events[i].buffer] = sections->count;
        } else {
            sections->count += i > 0 && events[i - 1].starts;
            sections->end[events[i].buffer] = sections->count;
        }
    }
    return WM_OK;
}

typedef struct {
    const wm_plan *plan;
    uint64_t members;
    uint64_t bytes;
    uint32_t steps;
} heaviest_clique;

static uint64_t weight_of(const wm_plan *plan, uint64_t set) {
    uint64_t bytes = 0;
    for (; set != 0; set &= set - 1) {
        bytes += plan->buffers[__builtin_ctzll(set)].size;
    }
    return bytes;
}

/* Any clique is a lower bound, so the search may stop early. */
static void extend_clique(heaviest_clique *best, uint64_t members, uint64_t candidates) {
    const uint64_t bytes = weight_of(best->plan, members);
    if (bytes > best->bytes) {
        best->members = members;
        best->bytes = bytes;
    }
    while (best->steps++ < CLIQUE_STEPS &&
           bytes + weight_of(best->plan, candidates) > best->bytes) {
        const int next = __builtin_ctzll(candidates);
        candidates &= candidates - 1;
        extend_clique(best, members | UINT64_C(1) << next, candidates & best->plan->graph[next]);
    }
}

/* A maximal clique that holds `node` and, if there is one, the first of `wanted`. */
static uint64_t clique_around(const wm_plan *plan, uint32_t node, uint64_t wanted) {
    uint64_t members = UINT64_C(1) << node;
    for (uint64_t candidates = plan->graph[node]; candidates != 0;) {
        const int next = __builtin_ctzll((candidates & wanted) ? candidates & wanted : candidates);
        members |= UINT64_C(1) << next;
        candidates &= plan->graph[next];
    }
    return members;
}

static void add_clique(wm_arena *arena, wm_sections *sections, uint64_t members,
                       uint64_t *covered) {
    for (uint64_t left = members; left != 0; left &= left - 1) {
        const int node = __builtin_ctzll(left);
        sections->first[node] = covered[node] == 0 ? sections->count : sections->first[node];
        sections->end[node] = sections->count + 1;
        covered[node] |= members;
    }
    WM_PUSH(arena, sections->members, sections->count, members);
}

static void cover_graph(wm_arena *arena, const wm_plan *plan, wm_sections *sections) {
    uint64_t covered[WM_PLAN_MOST_NODES] = {0};
    heaviest_clique best = {.plan = plan};
    extend_clique(&best, 0, wm_low_bits(plan->count));
    add_clique(arena, sections, best.members, covered);
    for (uint32_t node = 0; node < plan->count; node++) {
        while (covered[node] == 0 || (plan->graph[node] & ~covered[node]) != 0) {
            const uint64_t members = clique_around(plan, node, ~covered[node]);
            add_clique(arena, sections, members, covered);
        }
    }
}

wm_status wm_sections_find(wm_arena *arena, const wm_plan *plan, wm_sections *sections,
                           wm_error *error) {
    *sections = (wm_sections){0};
    WM_NEW(arena, sections->first, plan->count, error);
    WM_NEW(arena, sections->end, plan->count, error);
    if (plan->graph == NULL) {
        WM_TRY(slice_time(arena, plan, sections, error));
    } else {
        cover_graph(arena, plan, sections);
    }
    WM_NEW(arena, sections->bytes, sections->count, error);
    for (uint32_t i = 0; i < plan->count; i++) {
        for (uint32_t section = sections->first[i]; section < sections->end[i]; section++) {
            if (wm_sections_hold(sections, section, i)) {
                sections->bytes[section] += plan->buffers[i].size;
                sections->peak = wm_max(sections->peak, sections->bytes[section]);
            }
        }
    }
    return WM_OK;
}
