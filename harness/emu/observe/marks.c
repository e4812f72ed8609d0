#include "emu/observe/marks.h"

#include "base/sizes.h"
#include "emu/fault.h"

#include <stdlib.h>

enum {
    FIRST_STAMPS = 1 << 8,
    MOST_STAMPS = 1 << (32 - WM_MARK_STAMP_SHIFT),
    LEAST_STAMPS_TO_SWEEP = 1 << 16,
    MARKS_PER_STAMP = 16 /* a sweep is worth its cost only if there are fewer */
};

static void *take(const wm_warp *warp, uint64_t count, size_t size) {
    void *memory = wm_arena_take(&warp->launch->arena, count, size);
    if (memory == NULL) {
        wm_fault_no_memory(warp);
    }
    return memory;
}

wm_page *wm_marks_pages(const wm_warp *warp, wm_region *region) {
    const uint64_t count = wm_divide_up(region->bytes, WM_PAGE_BYTES);
    wm_page *pages = take(warp, count, sizeof *pages);
    for (uint64_t i = 0; pages != NULL && i < count; i++) {
        pages[i].bytes = (uint16_t)wm_min(region->bytes - i * WM_PAGE_BYTES, WM_PAGE_BYTES);
        pages[i].shift = WM_PAGE_SHIFT;
    }
    return pages;
}

static size_t granules_in(const wm_page *page, uint32_t shift) {
    return wm_divide_up(page->bytes, 1U << shift);
}

bool wm_marks_refine(const wm_warp *warp, wm_marks *history, wm_page *page, uint32_t shift,
                     uint32_t depth) {
    const bool splits_rows =
        page->depth > 0 && page->shift > WM_WIDEST_SHIFT && shift < page->shift;
    const uint32_t element_shift = page->shift - (splits_rows ? WM_ROW_SHIFT : 0U);
    shift = (uint32_t)wm_min(shift, element_shift);
    depth = (uint32_t)wm_max(depth, page->depth);
    const size_t count = granules_in(page, shift);
    for (size_t i = shift == page->shift ? page->depth : 0; i < depth; i++) {
        wm_mark *marks = take(warp, count, sizeof *marks);
        if (marks == NULL) {
            return false;
        }
        for (size_t granule = 0; i < page->depth && granule < count; granule++) {
            const wm_mark mark = page->marks[i][granule >> (page->shift - shift)];
            const wm_mark lane = (granule >> (element_shift - shift)) & WM_MARK_LANE;
            marks[granule] = splits_rows && mark != 0 ? mark | lane : mark;
        }
        page->marks[i] = marks;
        history->mark_count += count;
    }
    if (page->depth == 0) {
        page->previous = history->last_page;
        history->last_page = page;
    }
    page->shift = (uint8_t)shift;
    page->depth = (uint8_t)depth;
    return true;
}

/* With `finding`, sets numbers[stamp] for each that is in use. Otherwise gives each mark's stamp
 * its new number, where 0 removes the mark. */
static void visit_marks(const wm_marks *history, uint32_t *numbers, bool finding) {
    for (const wm_page *page = history->last_page; page != NULL; page = page->previous) {
        const size_t count = granules_in(page, page->shift);
        for (size_t i = 0; i < page->depth; i++) {
            for (wm_mark *mark = page->marks[i]; mark < page->marks[i] + count; mark++) {
                uint32_t *number = &numbers[*mark >> WM_MARK_STAMP_SHIFT];
                if (finding) {
                    *number = 1;
                } else {
                    *mark = *number == 0 ? 0 : *number << WM_MARK_STAMP_SHIFT | (uint8_t)*mark;
                }
            }
        }
    }
}

/* Drops the stamps that no mark has. If there can be no more room, it also drops the older half. */
static bool sweep(const wm_warp *warp, wm_marks *history) {
    uint32_t *numbers = calloc(history->stamp_count, sizeof *numbers);
    if (numbers == NULL) {
        wm_fault_no_memory(warp);
        return false;
    }
    visit_marks(history, numbers, true);
    const uint32_t first = history->stamp_count == MOST_STAMPS ? MOST_STAMPS / 2 : 1;
    uint32_t kept = 1;
    for (uint32_t i = 0; i < history->stamp_count; i++) {
        numbers[i] = i >= first && numbers[i] != 0 ? kept++ : 0;
        history->stamps[numbers[i]] = history->stamps[i];
    }
    visit_marks(history, numbers, false);
    history->stamp_count = kept;
    free(numbers);
    return true;
}

static bool make_room(const wm_warp *warp, wm_marks *history) {
    const uint32_t room = history->stamp_room;
    const bool crowded = room >= LEAST_STAMPS_TO_SWEEP &&
                         (room == MOST_STAMPS || room >= history->mark_count / MARKS_PER_STAMP);
    if (crowded && !sweep(warp, history)) {
        return false;
    }
    if (crowded && (room == MOST_STAMPS || history->stamp_count <= room / 2)) {
        return true;
    }
    history->stamp_room = (uint32_t)wm_max(2 * (uint64_t)room, FIRST_STAMPS);
    wm_stamp *stamps = take(warp, history->stamp_room, sizeof *stamps);
    if (stamps != NULL && room > 0) {
        memcpy(stamps, history->stamps, history->stamp_count * sizeof *stamps);
    }
    history->stamps = stamps;
    history->stamp_count += room == 0;
    return stamps != NULL;
}

bool wm_marks_add_stamp(const wm_warp *warp, wm_marks *history, wm_stamp stamp, uint32_t *number) {
    if (history->stamp_count == history->stamp_room && !make_room(warp, history)) {
        return false;
    }
    *number = history->stamp_count++;
    history->stamps[*number] = stamp;
    return true;
}
