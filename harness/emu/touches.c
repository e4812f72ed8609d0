#include "emu/touches.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD_BITS = 64,
    WORDS = WM_PATTERN_BYTES / WORD_BITS
};

static bool joins(const wm_touched *earlier, const wm_touched *later) {
    return earlier->kind == later->kind && earlier->pattern == later->pattern &&
           earlier->end >= later->start;
}

/* False unless the bytes that are set lie in one run, to which the span then shrinks. */
static bool shrink_to_run(wm_touched *page, const wm_page_bits *used) {
    uint64_t first = WM_PATTERN_BYTES;
    uint64_t end = 0;
    uint64_t count = 0;
    for (uint64_t i = 0; i < WORDS; i++) {
        if (used->words[i] != 0) {
            first = wm_min(first, i * WORD_BITS + (uint64_t)__builtin_ctzll(used->words[i]));
            end = (i + 1) * WORD_BITS - (uint64_t)__builtin_clzll(used->words[i]);
            count += (uint64_t)__builtin_popcountll(used->words[i]);
        }
    }
    if (count == end - first) {
        page->end = page->start + end;
        page->start += first;
    }
    return count == end - first;
}

void wm_touches_add_page(wm_touches *touches, wm_arena *arena, wm_touched page,
                         const wm_page_bits *used) {
    page.end = page.start + WM_PATTERN_BYTES;
    if (!shrink_to_run(&page, used)) {
        if (touches->pattern_count == 0 ||
            memcmp(&touches->patterns[touches->pattern_count - 1], used, sizeof *used) != 0) {
            WM_PUSH(arena, touches->patterns, touches->pattern_count, *used);
        }
        page.pattern = (uint32_t)touches->pattern_count;
    }
    if (touches->span_count > 0 && joins(&touches->spans[touches->span_count - 1], &page)) {
        touches->spans[touches->span_count - 1].end = page.end;
    } else {
        WM_PUSH(arena, touches->spans, touches->span_count, page);
    }
}

static int by_kind_then_start(const void *left, const void *right) {
    const wm_touched *a = left;
    const wm_touched *b = right;
    return a->kind != b->kind ? (a->kind > b->kind) - (a->kind < b->kind)
                              : (a->start > b->start) - (a->start < b->start);
}

void wm_touches_sort(wm_touches *touches) {
    if (touches->span_count < 2) {
        return;
    }
    wm_touched *last = touches->spans;
    qsort(touches->spans, touches->span_count, sizeof *last, by_kind_then_start);
    for (const wm_touched *next = last + 1; next < touches->spans + touches->span_count; next++) {
        if (joins(last, next)) {
            last->end = wm_max(last->end, next->end);
        } else {
            *++last = *next;
        }
    }
    touches->span_count = (size_t)(last - touches->spans) + 1;
}

static void *copy_of(wm_arena *arena, const void *items, size_t bytes) {
    return bytes == 0 ? NULL : memcpy(wm_arena_claim(arena, bytes, 1), items, bytes);
}

wm_touches wm_touches_copy(wm_arena *arena, const wm_touches *touches) {
    return (wm_touches){
        copy_of(arena, touches->spans, touches->span_count * sizeof(wm_touched)),
        touches->span_count,
        copy_of(arena, touches->patterns, touches->pattern_count * sizeof(wm_page_bits)),
        touches->pattern_count};
}

static uint64_t word_at(const wm_touches *touches, const wm_touched *span, uint64_t address) {
    return span->pattern == 0
               ? UINT64_MAX
               : touches->patterns[span->pattern - 1].words[address / WORD_BITS % WORDS];
}

/* Patterns repeat, so a page's worth of the overlap tells. */
static bool share_a_byte(const wm_touches *first, const wm_touches *second, wm_clash *clash) {
    const uint64_t start = wm_max(clash->sides[0]->start, clash->sides[1]->start);
    const uint64_t end =
        wm_min(wm_min(clash->sides[0]->end, clash->sides[1]->end), start + WM_PATTERN_BYTES);
    for (uint64_t at = start; at < end; at += WORD_BITS - at % WORD_BITS) {
        const uint64_t both =
            (word_at(first, clash->sides[0], at) & word_at(second, clash->sides[1], at)) >>
            at % WORD_BITS;
        if (both != 0) {
            clash->address = at + (uint64_t)__builtin_ctzll(both);
            return clash->address < end;
        }
    }
    return false;
}

/* The first span of a later kind than this one's, or the end. */
static const wm_touched *next_kind(const wm_touches *touches, const wm_touched *span) {
    const uint32_t kind = span->kind;
    for (const wm_touched *end = touches->spans + touches->span_count; span < end;) {
        const wm_touched *middle = span + (end - span) / 2;
        *(middle->kind == kind ? &span : &end) = middle + (middle->kind == kind);
    }
    return span;
}

bool wm_touches_clash(const wm_touches *first, const wm_touches *second, uint32_t spared,
                      bool (*counts)(void *context, uint64_t address), void *context,
                      wm_clash *clash) {
    if (first->span_count == 0 || second->span_count == 0) {
        return false;
    }
    for (const wm_touched *a = first->spans; a < first->spans + first->span_count;
         a = next_kind(first, a)) {
        for (const wm_touched *b = second->spans; b < second->spans + second->span_count;
             b = next_kind(second, b)) {
            const wm_touched *const ends[] = {next_kind(first, a), next_kind(second, b)};
            const bool may = ((a->kind | b->kind) & WM_TOUCHED_WRITES) != 0 &&
                             (a->kind & b->kind & WM_TOUCHED_STRONG) == 0 &&
                             (b->kind & spared) == 0;
            for (*clash = (wm_clash){{a, b}};
                 may && clash->sides[0] < ends[0] && clash->sides[1] < ends[1];
                 clash->sides[clash->sides[0]->end > clash->sides[1]->end]++) {
                if (share_a_byte(first, second, clash) && counts(context, clash->address)) {
                    return true;
                }
            }
        }
    }
    return false;
}
