/* Sections: sets of buffers that all conflict, and that between them hold every conflict. With
 * lifetimes they are the fullest moments, in order of time; with a graph, cliques. */
#ifndef WM_SCRATCHPAD_SECTIONS_H
#define WM_SCRATCHPAD_SECTIONS_H

#include "scratchpad/plan.h"

typedef struct {
    uint32_t count;
    uint32_t *first; /* by buffer: its sections lie from `first` up to `end` */
    uint32_t *end;
    uint64_t *members; /* by section, with a graph; NULL if a buffer is in its whole range */
    uint64_t *bytes;   /* by section */
    uint64_t peak;
} wm_sections;

wm_status wm_sections_find(wm_arena *arena, const wm_plan *plan, wm_sections *sections,
                           wm_error *error);

/* For a section within the buffer's range. */
static inline bool wm_sections_hold(const wm_sections *sections, uint32_t section,
                                    uint32_t buffer) {
    return sections->members == NULL || ((sections->members[section] >> buffer) & 1);
}

#endif
