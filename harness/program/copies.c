#include "program/copies.h"
#include "base/random.h"

#include <glib.h>
#include <inttypes.h>

typedef struct wm_copy {
    uint64_t serial; /* of its allocation */
    bool released;
    const char *kernel;
    wm_element type;
    uint8_t *data; /* as large as the allocation */
    uint64_t bytes;
    uint64_t start; /* of what was read */
    uint64_t end;
    uint64_t read; /* the number of its last read */
    wm_element reals;
    GByteArray *earlier; /* what has been overwritten, as far as it was chosen */
    GArray *pieces;      /* of that */
    uint64_t overwrites;
    uint64_t thinning; /* a piece is chosen if its mark has none of these bits */
} copy;

typedef struct {
    uint64_t mark;
    uint64_t bytes;
} earlier_piece;

/* Drops about half, and the same half in every run. */
static void thin_out(copy *own) {
    guint kept = 0;
    uint64_t used = 0;
    uint64_t place = 0;
    own->thinning = 2 * own->thinning + 1;
    for (guint i = 0; i < own->pieces->len; i++) {
        const earlier_piece next = g_array_index(own->pieces, earlier_piece, i);
        if ((next.mark & own->thinning) == 0) {
            memmove(own->earlier->data + used, own->earlier->data + place, next.bytes);
            g_array_index(own->pieces, earlier_piece, kept++) = next;
            used += next.bytes;
        }
        place += next.bytes;
    }
    g_array_set_size(own->pieces, kept);
    g_byte_array_set_size(own->earlier, (guint)used);
}

static void keep_earlier(copy *own, uint64_t start, uint64_t end) {
    for (; start < end; start += WM_MIB) {
        const earlier_piece next = {wm_mix(++own->overwrites), wm_min(end - start, WM_MIB)};
        if ((next.mark & own->thinning) == 0) {
            g_array_append_val(own->pieces, next);
            g_byte_array_append(own->earlier, own->data + start, (guint)next.bytes);
        }
        while (own->earlier->len > WM_LIMIT_EARLIER_BYTES) {
            thin_out(own);
        }
    }
}

void wm_copies_free(const wm_copies *copies) {
    for (size_t i = 0; i < copies->count; i++) {
        g_byte_array_unref(copies->items[i].earlier);
        g_array_unref(copies->items[i].pieces);
    }
}

static copy *find_copy(const wm_copies *copies, const wm_allocation *memory, const char *kernel) {
    copy *vacant = NULL;
    for (copy *next = copies->items; next < copies->items + copies->count; next++) {
        if ((next->kernel == kernel || memory->mirrored) && next->serial == memory->serial) {
            next->kernel = kernel;
            return next;
        }
        if (next->kernel == kernel && next->released && next->bytes == memory->bytes &&
            vacant == NULL) {
            vacant = next;
        }
    }
    if (vacant != NULL) {
        keep_earlier(vacant, vacant->start, vacant->end);
        memset(vacant->data + vacant->start, 0, vacant->end - vacant->start);
        vacant->serial = memory->serial;
        vacant->released = false;
        vacant->start = UINT64_MAX;
        vacant->end = 0;
    }
    return vacant;
}

wm_status wm_copies_note(wm_copies *copies, wm_arena *arena, const wm_allocation *memory,
                         const char *kernel, uint64_t offset, const void *data, uint64_t bytes,
                         wm_error *error) {
    copy *found = find_copy(copies, memory, kernel);
    if (found == NULL) {
        if (copies->count == WM_LIMIT_COPIES ||
            copies->bytes + memory->bytes > WM_LIMIT_COPIED_BYTES) {
            copies->overflowed = true;
            return WM_OK;
        }
        copy made = {memory->serial, .kernel = kernel, .bytes = memory->bytes, UINT64_MAX};
        WM_NEW(arena, made.data, wm_round_up(made.bytes, sizeof(long double)), error);
        made.earlier = g_byte_array_new();
        made.pieces = g_array_new(FALSE, FALSE, sizeof(earlier_piece));
        WM_PUSH(arena, copies->items, copies->count, made);
        copies->bytes += made.bytes;
        found = &copies->items[copies->count - 1];
    }
    if (!memory->mirrored) {
        keep_earlier(found, wm_max(found->start, offset), wm_min(found->end, offset + bytes));
    }
    memcpy(found->data + offset, data, bytes);
    found->reals = memory->reals;
    found->type = memory->type;
    found->start = wm_min(found->start, offset);
    found->end = wm_max(found->end, offset + bytes);
    found->read = ++copies->reads;
    return WM_OK;
}

void wm_copies_release(wm_copies *copies, const wm_allocation *memory) {
    for (size_t i = 0; i < copies->count; i++) {
        copies->items[i].released |= copies->items[i].serial == memory->serial;
    }
}

static wm_buffer as_buffer(const copy *own, const wm_program_checks *checks) {
    const wm_element type = own->type == WM_ELEMENT_COUNT ? checks->type : own->type;
    const uint64_t size = wm_element_bytes(type);
    const wm_tolerance usual = wm_default_tolerance(type);
    return (wm_buffer){.type = type,
                       .count = wm_divide_up(own->end, size) - own->start / size,
                       .role = WM_ROLE_OUT,
                       .rtol = isnan(checks->rtol) ? usual.rtol : checks->rtol,
                       .atol = isnan(checks->atol) ? usual.atol : checks->atol,
                       .scaling = !isnan(checks->atol)   ? WM_SCALING_NONE
                                  : !isnan(checks->rtol) ? WM_SCALING_CAP
                                                         : WM_SCALING_FLOOR,
                       .expected = own->data + own->start / size * size};
}

/* The latest copy of the same allocation. */
static const copy *latest_of(const wm_copies *copies, const copy *own) {
    for (const copy *next = copies->items; next < copies->items + copies->count; next++) {
        own = next->serial == own->serial && next->read > own->read ? next : own;
    }
    return own;
}

static const char *name_of(const wm_copies *copies, wm_arena *arena, const copy *own,
                           const wm_program_checks *checks) {
    const copy *latest = latest_of(copies, own);
    const wm_buffer buffer = as_buffer(latest, checks);
    size_t number = 1;
    for (const copy *next = copies->items; next < copies->items + copies->count; next++) {
        const wm_buffer other = as_buffer(next, checks);
        number += next->serial < own->serial && other.type == buffer.type &&
                  other.count == buffer.count && checks->copies == WM_COMPARE_ALL &&
                  latest_of(copies, next) == next;
    }
    const char *name =
        wm_arena_format(arena, "%s[%" PRIu64 "]%s%.0zu", wm_element_names[buffer.type],
                        buffer.count, number > 1 ? "#" : "", number > 1 ? number : 0);
    return own == latest || name == NULL ? name
                                         : wm_arena_format(arena, "%s after %s", name, own->kernel);
}

void wm_copies_list(const wm_copies *copies, wm_arena *arena, const wm_program_checks *checks,
                    wm_program_output **outputs, size_t *count) {
    for (const copy *own = copies->items; own < copies->items + copies->count; own++) {
        if (checks->copies == WM_COMPARE_ALL ||
            (checks->copies == WM_COMPARE_LAST && own->read == copies->reads)) {
            wm_program_output output = {as_buffer(own, checks), own->kernel, own->reals};
            output.buffer.name = name_of(copies, arena, own, checks);
            WM_PUSH(arena, *outputs, *count, output);
            output.buffer.name = wm_arena_format(arena, "%s" WM_EARLIER_READS, output.buffer.name);
            output.buffer.count = own->earlier->len / wm_element_bytes(output.buffer.type);
            output.buffer.expected = own->earlier->data;
            if (output.buffer.count > 0 && checks->copies == WM_COMPARE_ALL) {
                WM_PUSH(arena, *outputs, *count, output);
            }
        }
    }
}
