#include "emu/observe/timetable.h"

#include <string.h>

enum {
    BRANCH_BITS = 4,
    BRANCHES = 1 << BRANCH_BITS,
    LEAF_BITS = 5,
    LEAF_TIMES = 1 << LEAF_BITS
};

typedef union {
    wm_timetable *branches[BRANCHES]; /* the first also links the unused */
    uint32_t times[LEAF_TIMES];       /* at depth 0 */
} content;

struct wm_timetable {
    content of;
    uint64_t references;
};

wm_timetables wm_timetables_for(wm_arena *arena, uint64_t entries) {
    wm_timetables pool = {.arena = arena};
    while ((entries - 1) >> (LEAF_BITS + BRANCH_BITS * pool.depth) != 0) {
        pool.depth++;
    }
    return pool;
}

static size_t branch_of(uint64_t entry, uint32_t depth) {
    return (entry >> (LEAF_BITS + BRANCH_BITS * (depth - 1))) % BRANCHES;
}

static wm_timetable *hold(wm_timetable *table) {
    if (table != NULL) {
        table->references++;
    }
    return table;
}

static void drop(wm_timetables *pool, wm_timetable *table, uint32_t depth) {
    if (table == NULL || --table->references > 0) {
        return;
    }
    for (size_t i = 0; depth > 0 && i < BRANCHES; i++) {
        drop(pool, table->of.branches[i], depth - 1);
    }
    table->of.branches[0] = pool->unused;
    pool->unused = table;
}

/* It takes over the references that `of` holds. */
static wm_timetable *make(wm_timetables *pool, const content *of) {
    wm_timetable *table = pool->unused;
    if (table != NULL) {
        pool->unused = table->of.branches[0];
    } else if ((table = wm_arena_take(pool->arena, 1, sizeof *table)) == NULL) {
        pool->out_of_memory = true;
        return NULL;
    }
    *table = (wm_timetable){*of, 1};
    return table;
}

static wm_timetable *joined(wm_timetables *pool, wm_timetable *a, wm_timetable *b, uint32_t depth) {
    if (a == b || a == NULL || b == NULL) {
        return hold(b == NULL ? a : b);
    }
    content both;
    for (size_t i = 0; depth == 0 && i < LEAF_TIMES; i++) {
        both.times[i] = a->of.times[i] > b->of.times[i] ? a->of.times[i] : b->of.times[i];
    }
    for (size_t i = 0; depth > 0 && i < BRANCHES; i++) {
        both.branches[i] = joined(pool, a->of.branches[i], b->of.branches[i], depth - 1);
    }
    wm_timetable *same = memcmp(both.times, b->of.times, sizeof both.times) == 0   ? b
                         : memcmp(both.times, a->of.times, sizeof both.times) == 0 ? a
                                                                                   : NULL;
    if (same == NULL) {
        return make(pool, &both);
    }
    for (size_t i = 0; depth > 0 && i < BRANCHES; i++) {
        drop(pool, both.branches[i], depth - 1);
    }
    return hold(same);
}

uint32_t wm_timetable_at(const wm_timetables *pool, const wm_timetable *table, uint64_t entry) {
    for (uint32_t depth = pool->depth; depth > 0 && table != NULL; depth--) {
        table = table->of.branches[branch_of(entry, depth)];
    }
    return table == NULL ? 0 : table->of.times[entry % LEAF_TIMES];
}

void wm_timetable_join(wm_timetables *pool, wm_timetable **into, wm_timetable *from) {
    wm_timetable *both = joined(pool, *into, from, pool->depth);
    drop(pool, *into, pool->depth);
    *into = both;
}

void wm_timetable_raise(wm_timetables *pool, wm_timetable **table, uint64_t entry, uint32_t time) {
    if (wm_timetable_at(pool, *table, entry) >= time) {
        return;
    }
    content leaf = {.times = {0}};
    leaf.times[entry % LEAF_TIMES] = time;
    wm_timetable *single = make(pool, &leaf);
    for (uint32_t depth = 1; depth <= pool->depth; depth++) {
        content above = {.branches = {NULL}};
        above.branches[branch_of(entry, depth)] = single;
        single = make(pool, &above);
    }
    wm_timetable_join(pool, table, single);
    drop(pool, single, pool->depth);
}

void wm_timetable_clear(wm_timetables *pool, wm_timetable **table) {
    drop(pool, *table, pool->depth);
    *table = NULL;
}
