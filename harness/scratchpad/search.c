#include "scratchpad/search.h"

#include "base/sizes.h"

#include <stdlib.h>

enum {
    LONGEST_TRAIL = 1 << 21
};

typedef enum {
    OPEN,
    DEFERRED,
    PLACED
} standing;

typedef struct {
    uint64_t offset; /* the lowest that clears the placed buffers */
    uint64_t size;
    uint32_t first; /* section */
    uint32_t end;
    uint32_t buffer;
    standing standing;
} item;

typedef struct {
    uint64_t offset;
    uint32_t item;
    standing standing;
} earlier_state;

/* The items from `begin` up to `end`, and the sections that the unplaced ones lie in. */
typedef struct {
    uint32_t begin;
    uint32_t end;
    uint32_t first_section;
    uint32_t end_section;
} part;

struct wm_search {
    const wm_plan *plan;
    const wm_sections *sections;
    item *items;        /* in order of their first sections */
    uint64_t *unplaced; /* bytes, by section */
    uint64_t *floors;   /* by section */
    earlier_state *trail;
    size_t trail_length;
    size_t trail_capacity;
    wm_search_attempt *attempt;
    uint64_t nodes;
};

static bool conflict(const wm_search *search, const item *a, const item *b) {
    return a->first < b->end && b->first < a->end && a != b &&
           (search->plan->graph == NULL || wm_plan_conflict(search->plan, a->buffer, b->buffer));
}

static void remember(wm_search *search, const item *one) {
    search->trail[search->trail_length++] =
        (earlier_state){one->offset, (uint32_t)(one - search->items), one->standing};
}

static void count_unplaced(wm_search *search, const item *one, bool unplaced) {
    for (uint32_t section = one->first; section < one->end; section++) {
        if (wm_sections_hold(search->sections, section, one->buffer)) {
            search->unplaced[section] += unplaced ? one->size : -one->size;
        }
    }
}

static void undo(wm_search *search, size_t length) {
    while (search->trail_length > length) {
        const earlier_state earlier = search->trail[--search->trail_length];
        item *one = &search->items[earlier.item];
        if (one->standing == PLACED) {
            count_unplaced(search, one, true);
        }
        one->offset = earlier.offset;
        one->standing = earlier.standing;
    }
}

static void place(wm_search *search, part within, item *chosen) {
    const uint64_t top = chosen->offset + chosen->size;
    remember(search, chosen);
    chosen->standing = PLACED;
    count_unplaced(search, chosen, false);
    for (uint32_t i = within.begin; i < within.end && search->items[i].first < chosen->end; i++) {
        item *other = &search->items[i];
        if (other->standing != PLACED && other->offset < top && conflict(search, chosen, other)) {
            const uint64_t alignment = search->plan->buffers[other->buffer].alignment;
            remember(search, other);
            other->offset = alignment == 1 ? top : wm_round_up(top, alignment);
            other->standing = OPEN;
        }
    }
    search->attempt->steps += within.end - within.begin;
}

/* The open item that can go lowest, or NULL. */
static item *choose(const wm_search *search, part within) {
    const uint32_t *ranks = search->attempt->ranks;
    item *best = NULL;
    for (uint32_t i = within.begin; i < within.end; i++) {
        item *one = &search->items[i];
        if (one->standing == OPEN &&
            (best == NULL || one->offset < best->offset ||
             (one->offset == best->offset && ranks[one->buffer] < ranks[best->buffer]))) {
            best = one;
        }
    }
    search->attempt->steps += within.end - within.begin;
    return best;
}

/* A deferred item must rest on one that is not placed yet. UINT64_MAX if there is none, or if the
 * item would fit wholly below `level`: the branch that placed it has then seen a plan as good. */
static uint64_t lowest_support(const wm_search *search, part within, const item *deferred,
                               uint64_t level) {
    uint64_t lowest = UINT64_MAX;
    if (deferred->offset + deferred->size <= level) {
        return lowest;
    }
    uint32_t i = within.begin;
    for (; i < within.end && search->items[i].first < deferred->end; i++) {
        const item *other = &search->items[i];
        if (other->standing != PLACED && conflict(search, deferred, other)) {
            lowest = wm_min(lowest, wm_max(other->offset, level) + other->size);
        }
    }
    search->attempt->steps += i - within.begin;
    return lowest;
}

static void lower_floors(wm_search *search, const item *one, uint64_t offset) {
    uint64_t *floors = search->floors;
    for (uint32_t section = one->first; section < one->end; section++) {
        const bool held = wm_sections_hold(search->sections, section, one->buffer);
        floors[section] = held ? wm_min(floors[section], offset) : floors[section];
    }
    search->attempt->steps += one->end - one->first;
}

/* Whether the bounds still allow a plan, with nothing more placed below `level`. */
static bool may_fit(wm_search *search, part within, uint64_t level) {
    const uint64_t capacity = search->attempt->capacity;
    for (uint32_t section = within.first_section; section < within.end_section; section++) {
        search->floors[section] = capacity;
    }
    for (uint32_t i = within.begin; i < within.end; i++) {
        const item *one = &search->items[i];
        if (one->standing == PLACED) {
            continue;
        }
        const uint64_t offset =
            one->standing == OPEN ? one->offset : lowest_support(search, within, one, level);
        if (wm_size_sum(offset, one->size) > capacity) {
            return false;
        }
        lower_floors(search, one, offset);
    }
    search->attempt->steps += within.end - within.begin + within.end_section - within.first_section;
    for (uint32_t section = within.first_section; section < within.end_section; section++) {
        if (search->floors[section] + search->unplaced[section] > capacity) {
            search->attempt->blame[section]++;
            return false;
        }
    }
    return true;
}

/* The first connected part among the unplaced items from `begin` on; empty if there are none. */
static part next_part(const wm_search *search, uint32_t begin, uint32_t end) {
    part found = {end, end, 0, 0};
    for (uint32_t i = begin; i < end; i++) {
        const item *one = &search->items[i];
        if (one->standing == PLACED) {
            continue;
        }
        if (found.begin == end) {
            found = (part){i, i, one->first, one->end};
        } else if (one->first >= found.end_section) {
            break;
        }
        found.end = i + 1;
        found.end_section = one->end > found.end_section ? one->end : found.end_section;
    }
    search->attempt->steps += found.end - begin;
    return found;
}

static bool is_spent(wm_search *search) {
    return search->nodes++ >= search->attempt->most_nodes ||
           search->attempt->steps >= search->attempt->most_steps ||
           search->trail_length + search->plan->count > search->trail_capacity;
}

static wm_search_outcome solve_parts(wm_search *search, uint32_t begin, uint32_t end);

/* Leaves its changes on the trail, for the caller to undo. */
static wm_search_outcome solve_part(wm_search *search, part within) {
    while (!is_spent(search)) {
        item *chosen = choose(search, within);
        if (chosen == NULL || !may_fit(search, within, chosen->offset)) {
            return WM_SEARCH_IMPOSSIBLE;
        }
        const size_t mark = search->trail_length;
        place(search, within, chosen);
        const wm_search_outcome outcome = solve_parts(search, within.begin, within.end);
        if (outcome != WM_SEARCH_IMPOSSIBLE) {
            return outcome;
        }
        undo(search, mark);
        remember(search, chosen);
        chosen->standing = DEFERRED;
    }
    return WM_SEARCH_GAVE_UP;
}

static wm_search_outcome solve_parts(wm_search *search, uint32_t begin, uint32_t end) {
    wm_search_outcome outcome = WM_SEARCH_FOUND;
    for (part next = next_part(search, begin, end); next.begin < end && outcome == WM_SEARCH_FOUND;
         next = next_part(search, next.end, end)) {
        outcome = solve_part(search, next);
    }
    return outcome;
}

static wm_search_outcome improve_part(wm_search *search, part within) {
    uint64_t *offsets = search->attempt->offsets;
    uint64_t height = 0;
    for (uint32_t i = within.begin; i < within.end; i++) {
        height = wm_max(height, offsets[search->items[i].buffer] + search->items[i].size);
    }
    if (height <= search->attempt->capacity) {
        return WM_SEARCH_FOUND;
    }
    search->nodes = 0;
    const wm_search_outcome outcome = solve_part(search, within);
    for (uint32_t i = within.begin; i < within.end && outcome == WM_SEARCH_FOUND; i++) {
        offsets[search->items[i].buffer] = search->items[i].offset;
    }
    undo(search, 0);
    return outcome;
}

wm_search_outcome wm_search_run(wm_search *search, wm_search_attempt *attempt) {
    const uint32_t end = search->plan->count;
    wm_search_outcome outcome = WM_SEARCH_FOUND;
    search->attempt = attempt;
    attempt->steps = 0;
    for (part next = next_part(search, 0, end); next.begin < end && outcome != WM_SEARCH_IMPOSSIBLE;
         next = next_part(search, next.end, end)) {
        const wm_search_outcome own = improve_part(search, next);
        outcome = own == WM_SEARCH_FOUND ? outcome : own;
    }
    search->attempt = NULL;
    return outcome;
}

static int by_first_section(const void *left, const void *right) {
    const item *a = left;
    const item *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->buffer - (int)b->buffer;
}

wm_status wm_search_create(wm_arena *arena, const wm_plan *plan, const wm_sections *sections,
                           wm_search **search, wm_error *error) {
    const uint64_t count = plan->count;
    wm_search *made = wm_arena_claim(arena, 1, sizeof *made);
    *made = (wm_search){.plan = plan,
                        .sections = sections,
                        .trail_capacity = wm_min(2 * count * (count + 1), LONGEST_TRAIL)};
    WM_NEW(arena, made->items, count, error);
    WM_NEW(arena, made->unplaced, sections->count, error);
    WM_NEW(arena, made->floors, sections->count, error);
    WM_NEW(arena, made->trail, made->trail_capacity, error);
    for (uint32_t i = 0; i < count; i++) {
        made->items[i] =
            (item){0, plan->buffers[i].size, sections->first[i], sections->end[i], i, OPEN};
        count_unplaced(made, &made->items[i], true);
    }
    qsort(made->items, count, sizeof *made->items, by_first_section);
    *search = made;
    return WM_OK;
}
