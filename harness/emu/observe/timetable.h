/* A vector clock with an entry for every warp of a grid. It is a trie that never changes once it is
 * made, so clocks share what they agree on, and a join costs only as much as they differ. */
#ifndef WM_EMU_OBSERVE_TIMETABLE_H
#define WM_EMU_OBSERVE_TIMETABLE_H

#include "base/arena.h"

/* NULL is the table of all zeros. A variable that holds one owns a reference to it. */
typedef struct wm_timetable wm_timetable;

typedef struct {
    wm_arena *arena;
    wm_timetable *unused;
    uint32_t depth;
    bool out_of_memory; /* and so some table lacks entries */
} wm_timetables;

wm_timetables wm_timetables_for(wm_arena *arena, uint64_t entries);

uint32_t wm_timetable_at(const wm_timetables *pool, const wm_timetable *table, uint64_t entry);

/* Both leave each entry at the later of two times. */
void wm_timetable_raise(wm_timetables *pool, wm_timetable **table, uint64_t entry, uint32_t time);
void wm_timetable_join(wm_timetables *pool, wm_timetable **into, wm_timetable *from);

void wm_timetable_clear(wm_timetables *pool, wm_timetable **table);

#endif
