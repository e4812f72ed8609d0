#include "emu/observe/written.h"

#include "base/sizes.h"
#include "emu/fault.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WORD_BITS = 64
};

/* The bits of a range that lie in the word of its first. */
static uint64_t bits_from(uint64_t first, uint64_t end) {
    return wm_low_bits((uint32_t)wm_min(end - first, WORD_BITS)) << first % WORD_BITS;
}

static uint64_t next_word(uint64_t first) {
    return (first / WORD_BITS + 1) * WORD_BITS;
}

void wm_written_set(const wm_region *region, uint64_t first, uint64_t end) {
    for (; region->written != NULL && first < end; first = next_word(first)) {
        region->written[first / WORD_BITS] |= bits_from(first, end);
    }
}

/* The analyser loses a pointer that is stored in a region. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wanalyzer-malloc-leak"
#endif
static bool start_unwritten(wm_region *region) {
    free(region->written);
    region->written_words = 0;
    region->written = calloc(region->bytes / WORD_BITS + 1, sizeof(uint64_t));
    return region->written != NULL;
}

bool wm_written_clear(wm_region *region, uint64_t first, uint64_t end) {
    if (region->uses & WM_USE_WRITTEN_UNSEEN) {
        return true;
    }
    if (region->written == NULL) {
        if (!start_unwritten(region)) {
            return false;
        }
        wm_written_set(region, 0, region->bytes);
    }
    region->written_words = wm_min(region->written_words, first / WORD_BITS);
    for (; first < end; first = next_word(first)) {
        region->written[first / WORD_BITS] &= ~bits_from(first, end);
    }
    return true;
}

bool wm_written_has_any(const wm_region *region, uint64_t first, uint64_t end, bool wanted) {
    if (region->written == NULL || (first < end && end <= region->written_words * WORD_BITS)) {
        return wanted;
    }
    for (; first < end; first = next_word(first)) {
        const uint64_t word = region->written[first / WORD_BITS];
        if ((wanted ? word : ~word) & bits_from(first, end)) {
            return true;
        }
    }
    return false;
}

void wm_written_tidy(wm_region *region) {
    const uint64_t whole = region->bytes / WORD_BITS;
    if (region->written == NULL) {
        return;
    }
    while (region->written_words < whole && region->written[region->written_words] == UINT64_MAX) {
        region->written_words++;
    }
    if (region->written_words == whole &&
        !wm_written_has_any(region, whole * WORD_BITS, region->bytes, false)) {
        free(region->written);
        region->written = NULL;
    }
}

wm_status wm_emu_undefine(wm_emu *emu, uint64_t address, wm_error *error) {
    wm_region *region = wm_region_at(emu, address);
    region->copied = (wm_emu_finding){0};
    return region->memory == NULL || !wm_is_checking(emu) || start_unwritten(region)
               ? WM_OK
               : WM_NO_MEMORY(error);
}

/* From the last byte down where a copy within one region would otherwise overtake itself. */
static bool copy_marks(wm_region *target, uint64_t to, const wm_region *source, uint64_t from,
                       uint64_t bytes) {
    bool done = true;
    for (uint64_t step = 0; step < bytes && done; step++) {
        const uint64_t i = to > from ? bytes - 1 - step : step;
        if (wm_written_has_any(source, from + i, from + i + 1, true)) {
            wm_written_set(target, to + i, to + i + 1);
        } else {
            done = wm_written_clear(target, to + i, to + i + 1);
        }
    }
    return done;
}

wm_status wm_emu_define(wm_emu *emu, uint64_t to, uint64_t from, uint64_t bytes, wm_error *error) {
    wm_region *target = wm_region_at(emu, to);
    const wm_region *source = wm_region_at(emu, from);
    const uint64_t offset = wm_window_offset(to);
    const uint64_t start = wm_window_offset(from);
    target->digest = 0;
    wm_region_change(target, offset, bytes);
    if (from != 0 && wm_written_has_any(source, start, start + bytes, false)) {
        target->copied = source->copied.kernel != NULL ? source->copied : target->copied;
        return copy_marks(target, offset, source, start, bytes) ? WM_OK : WM_NO_MEMORY(error);
    }
    if (bytes == target->bytes) {
        free(target->written);
        target->written = NULL;
    }
    wm_written_set(target, offset, offset + bytes);
    wm_written_tidy(target);
    return WM_OK;
}

uint64_t wm_emu_count_unwritten(wm_emu *emu, uint64_t address, uint64_t bytes, uint32_t unit) {
    const wm_region *region = wm_region_at(emu, address);
    const uint64_t end = wm_window_offset(address) + bytes;
    uint64_t first = wm_round_up(wm_window_offset(address), unit);
    uint64_t count = 0;
    if (!wm_written_has_any(region, first, end, false)) {
        return 0;
    }
    for (; first + unit <= end; first += unit) {
        count += !wm_written_has_any(region, first, first + unit, true);
    }
    return count;
}

void wm_emu_check_output(wm_emu *emu, uint64_t address) {
    const wm_region *region = wm_region_at(emu, address);
    wm_emu_finding finding = region->copied;
    const uint64_t count =
        finding.kernel == NULL ? 0 : wm_emu_count_unwritten(emu, address, region->bytes, 1);
    if (count > 0) {
        wm_error message;
        wm_error_set(&message,
                     "%s (%s:%u): reads %s memory that nothing has written, and %" PRIu64
                     " unwritten bytes end in the output \"%s\"",
                     finding.kernel, finding.place->file, finding.place->line,
                     finding.check == WM_CHECK_UNWRITTEN ? "shared" : "global", count,
                     region->name);
        finding.message = message.text;
        emu->options.report(emu->options.context, &finding);
    }
}
