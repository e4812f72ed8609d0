/* The accesses to global memory that a launch has made, as far as they may still race.
 *
 * A buffer is cut into pages, and a page into granules as wide as its narrowest access so far. A
 * granule keeps up to three marks. Each is a lane, a kind of access and a stamp, which says what
 * the lanes of a request have in common.
 *
 * While whole warps touch a page in aligned rows of one width, a granule is such a row, and its
 * marks stand for each lane's own element. */
#ifndef WM_EMU_OBSERVE_MARKS_H
#define WM_EMU_OBSERVE_MARKS_H

#include "emu/state.h"

enum {
    WM_PAGE_SHIFT = 12,
    WM_PAGE_BYTES = 1 << WM_PAGE_SHIFT,
    WM_GRANULE_MARKS = 3,
    WM_WIDEST_SHIFT = 4, /* of a granule that is no row */
    WM_ROW_SHIFT = 5,    /* from an element to its row */

    WM_MARK_LANE = WM_WARP_SIZE - 1,
    WM_MARK_WRITE = 1 << 5,
    WM_MARK_STRONG = 1 << 6,
    WM_MARK_ECHO = 1 << 7, /* a store of what the launch had stored there; no WM_MARK_WRITE */
    WM_MARK_KIND = WM_MARK_WRITE | WM_MARK_STRONG | WM_MARK_ECHO,
    WM_MARK_STAMP_SHIFT = 8
};

/* 0 for none. Later stamps have higher numbers. */
typedef uint32_t wm_mark;

typedef struct {
    uint32_t block;
    uint32_t warp;
    uint32_t time; /* on its block's clock */
    uint32_t pc;
    uint32_t site; /* the operation to blame */
} wm_stamp;

typedef struct wm_page {
    wm_mark *marks[WM_GRANULE_MARKS]; /* by granule; the first `depth` are there */
    struct wm_page *previous;         /* of those that have marks */
    uint16_t bytes;
    uint8_t shift; /* log2 of a granule's bytes */
    uint8_t depth;
} wm_page;

/* Starts as {0}, and lives in the launch's arena. */
typedef struct {
    wm_stamp *stamps;
    uint32_t stamp_count;
    uint32_t stamp_room;
    uint64_t mark_count;
    wm_page *last_page;
} wm_marks;

/* Each of these returns false, or NULL, after a fault for lack of memory. */

/* The pages of a region, which it keeps until the launch ends. */
wm_page *wm_marks_pages(const wm_warp *warp, wm_region *region);

/* Gives a page at least `depth` marks for each granule of at most 2^`shift` bytes. A page of
 * rows is cut into its elements, or finer. */
bool wm_marks_refine(const wm_warp *warp, wm_marks *history, wm_page *page, uint32_t shift,
                     uint32_t depth);

/* It may renumber the earlier stamps, in their order. */
bool wm_marks_add_stamp(const wm_warp *warp, wm_marks *history, wm_stamp stamp, uint32_t *number);

static inline const wm_stamp *wm_stamp_of(const wm_marks *history, wm_mark mark) {
    return &history->stamps[mark >> WM_MARK_STAMP_SHIFT];
}

#endif
