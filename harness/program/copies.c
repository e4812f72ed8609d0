#include "program/copies.h"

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
} copy;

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
        memset(vacant->data + vacant->start, 0, vacant->end - vacant->start);
        *vacant = (copy){memory->serial,       false,         kernel,
                         .data = vacant->data, vacant->bytes, .start = UINT64_MAX};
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
        WM_PUSH(arena, copies->items, copies->count, made);
        copies->bytes += made.bytes;
        found = &copies->items[copies->count - 1];
    }
    memcpy(found->data + offset, data, bytes);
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
            wm_program_output output = {as_buffer(own, checks), own->kernel,
                                        latest_of(copies, own) == own};
            output.buffer.name = name_of(copies, arena, own, checks);
            WM_PUSH(arena, *outputs, *count, output);
        }
    }
}
