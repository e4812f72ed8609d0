#include "model/listing.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

/* In the packed form, this comes before a kernel's instructions and takes the place of one. */
typedef struct {
    uint64_t name;
    uint64_t count;
} heading;

_Static_assert(sizeof(heading) == sizeof(wm_sass), "a heading takes one place");

typedef struct {
    wm_arena *arena;
    wm_sass *places;
    size_t count;
    const char **targets; /* by place: the label that it names, or NULL */
    size_t target_count;
    size_t first; /* of the present kernel's instructions; 0 before any kernel */
    uint64_t name;
    wm_map labels;
    uint32_t line;
    uint8_t next_flags;
    wm_error *error;
} reader;

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static wm_sass_kind kind_of(const char *mnemonic) {
    static const struct {
        const char *text;
        wm_sass_kind kind;
    } known[] = {
#define MNEMONIC(text, kind) {text, WM_SASS_##kind},
#include "model/mnemonics.def"
    };
    for (size_t i = 0; i < WM_COUNT(known); i++) {
        if (starts(mnemonic, known[i].text) &&
            strchr(".", mnemonic[strlen(known[i].text)]) != NULL) {
            return known[i].kind;
        }
    }
    return mnemonic[0] == 'U' ? WM_SASS_PLAIN : WM_SASS_INTEGER;
}

/* A shape such as .16816 gives M, then N, which is 8, then K. */
static uint16_t product_size(const char *mnemonic) {
    const char *shape = mnemonic + strcspn(mnemonic, "0123456789");
    const bool tall = starts(shape, "168");
    const uint64_t size =
        (tall ? 128 : 64) * strtoul(shape + wm_min(strlen(shape), tall ? 3 : 2), NULL, 10);
    const uint64_t worth = mnemonic[0] == 'D'                 ? size * 16
                           : strstr(mnemonic, "TF32") != NULL ? size * 2
                           : mnemonic[0] == 'H'               ? size
                                                              : size / 2;
    return (uint16_t)wm_min(worth, UINT16_MAX);
}

static uint16_t amount_of(wm_sass_kind kind, const char *mnemonic, const char *operands) {
    static const struct {
        const char *mark;
        uint16_t bytes;
    } widths[] = {{".256", 32}, {".128", 16}, {"88.4", 16}, {"88.2", 8}, {".64", 8},
                  {"F64", 8},   {".U16", 2},  {".S16", 2},  {".U8", 1},  {".S8", 1}};
    if (kind == WM_SASS_TENSOR) {
        return product_size(mnemonic);
    }
    if (kind == WM_SASS_COPY_WAIT) {
        return (uint16_t)strtoul(
            operands + strcspn(operands, ",") + (strchr(operands, ',') != NULL), NULL, 0);
    }
    for (size_t i = 0; i < WM_COUNT(widths); i++) {
        if (strstr(mnemonic, widths[i].mark) != NULL) {
            return widths[i].bytes;
        }
    }
    return 4;
}

static uint8_t flags_of(wm_sass_kind kind, const char *mnemonic, const char *operands) {
    static const char *const rare[] = {"slowpath", "mediumpath", "_full"};
    uint32_t flags = strstr(mnemonic, ".CONSTANT") != NULL ? WM_SASS_READ_ONLY : 0;
    flags |= strstr(mnemonic, ".POPC") != NULL ? WM_SASS_MERGING : 0;
    if (strstr(mnemonic, ".WIDE") != NULL || strstr(mnemonic, ".HI") != NULL ||
        (strstr(mnemonic, "64") != NULL && !starts(mnemonic, "MUFU"))) {
        flags |= WM_SASS_WIDE;
    }
    if (kind == WM_SASS_BRANCH && !starts(mnemonic, "BRA.CONV") &&
        strstr(operands, ", `") != NULL) {
        flags |= WM_SASS_GUARDED;
    }
    flags |= starts(mnemonic, "BRA.DIV") ? WM_SASS_GUARDED | WM_SASS_RARE : 0;
    for (size_t i = 0; i < WM_COUNT(rare); i++) {
        flags |= kind == WM_SASS_CALL && strstr(operands, "$__") != NULL &&
                         strstr(operands, rare[i]) != NULL
                     ? WM_SASS_RARE
                     : 0;
    }
    return (uint8_t)flags;
}

static void add(reader *state, wm_sass place, const char *target) {
    WM_PUSH(state->arena, state->places, state->count, place);
    WM_PUSH(state->arena, state->targets, state->target_count, target);
}

/* Such as "@!P0 BRA `(.L_x_1) ;". */
static void read_instruction(reader *state, char *text) {
    text[strcspn(text, ";")] = '\0';
    text += strspn(text, " ");
    const bool guarded = text[0] == '@';
    char *operands = text + (guarded ? strcspn(text, " ") : 0);
    operands += strspn(operands, " ");
    const char *mnemonic = strsep(&operands, " ");
    operands = operands == NULL ? strchr(text, '\0') : operands;
    /* ptxas pads asynchronous copies with loads that never run. */
    const wm_sass_kind kind = strncmp(text, "@!PT ", 5) == 0 ? WM_SASS_PLAIN : kind_of(mnemonic);
    const wm_sass made = {.line = state->line,
                          .target = WM_SASS_NOWHERE,
                          .amount = amount_of(kind, mnemonic, operands),
                          .kind = (uint8_t)kind,
                          .flags = (uint8_t)(flags_of(kind, mnemonic, operands) |
                                             state->next_flags | (guarded ? WM_SASS_GUARDED : 0))};
    char *target = kind == WM_SASS_BRANCH || kind == WM_SASS_CALL ? strstr(operands, "`(") : NULL;
    state->next_flags = 0;
    add(state, made, target == NULL ? NULL : target + 2);
}

/* From Volta on, bits 105 to 121 of an instruction say how ptxas has scheduled it. */
static void read_schedule(wm_sass *instruction, uint64_t upper_word) {
    const uint64_t bits = upper_word >> 41;
    instruction->stall = bits & 15;
    instruction->written = (bits >> 5) & 7;
    instruction->read = (bits >> 8) & 7;
    instruction->awaited = (bits >> 11) & 63;
}

static void end_kernel(reader *state) {
    if (state->first == 0) {
        return;
    }
    for (size_t i = state->first; i < state->count; i++) {
        const char *name = state->targets[i];
        const uint64_t *place =
            name == NULL ? NULL : wm_map_find(&state->labels, name, strcspn(name, ")"));
        if (place != NULL && *place < state->count) {
            state->places[i].target = (uint32_t)(*place - state->first);
        }
        /* A branch to itself, and padding, follow the code. */
        if (place != NULL && *place == i && (state->places[i].flags & WM_SASS_GUARDED) == 0) {
            state->count = state->target_count = i;
        }
    }
    const heading own = {state->name, state->count - state->first};
    memcpy(&state->places[state->first - 1], &own, sizeof own);
}

static void read_line(reader *state, char *line) {
    const size_t length = strlen(line);
    char *text = line + strspn(line, " \t");
    if (starts(line, ".text.") && line[length - 1] == ':') {
        end_kernel(state);
        line[length - 1] = '\0';
        state->name = wm_hash_text(0, line + strlen(".text."));
        state->first = state->count + 1;
        state->labels = (wm_map){0};
        add(state, (wm_sass){0}, NULL);
        return;
    }
    if (state->first == 0 || length == 0) {
        return;
    }
    if (text == line && line[length - 1] == ':') {
        uint64_t *place = wm_map_insert(&state->labels, state->arena, line, length - 1);
        *place = state->count;
        state->next_flags |= WM_SASS_LABELLED | (line[0] != '.' ? WM_SASS_FUNCTION : 0) |
                             (starts(line, "$__") ? WM_SASS_ROUTINE : 0);
    } else if (starts(text, "//## File") && strstr(text, ", line ") != NULL) {
        state->line = (uint32_t)strtoul(strstr(text, ", line ") + strlen(", line "), NULL, 10);
    } else if (starts(text, "/* 0x") && state->count > state->first) {
        read_schedule(&state->places[state->count - 1], strtoull(text + strlen("/* "), NULL, 16));
    } else if (starts(text, "/*") && strstr(text, "*/") != NULL) {
        read_instruction(state, strstr(text, "*/") + 2);
        return;
    }
}

void wm_listing_pack(wm_arena *arena, char *text, wm_bytes *packed, wm_error *error) {
    reader state = {.arena = arena, .error = error};
    while (text != NULL) {
        read_line(&state, strsep(&text, "\n"));
    }
    end_kernel(&state);
    *packed = (wm_bytes){(char *)state.places, state.count * sizeof(wm_sass)};
}

size_t wm_listing_find(wm_bytes packed, const char *kernel, const wm_sass **instructions) {
    for (size_t at = 0; at < packed.size;) {
        heading own;
        memcpy(&own, packed.data + at, sizeof own);
        if (own.name == wm_hash_text(0, kernel)) {
            *instructions = (const wm_sass *)(const void *)(packed.data + at + sizeof own);
            return own.count;
        }
        at += (own.count + 1) * sizeof(wm_sass);
    }
    return 0;
}
