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

_Static_assert(sizeof(heading) <= sizeof(wm_sass), "a heading takes one place");

enum {
    SOURCES = 3,
    NO_REGISTER = -1,
    READ_AHEAD = 2 /* cycles for which a bank may lag before the scheduler stops */
};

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
    uint16_t next_flags;
    long reused[SOURCES]; /* by operand: the register that the instruction before has kept */
    uint32_t unread[2];   /* by bank */
} reader;

static bool starts(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

typedef struct {
    const char *text;
    wm_sass_kind kind;
    const char *unmodelled;
} meaning;

static meaning meaning_of(const char *mnemonic) {
    static const meaning known[] = {
#define MNEMONIC(text, kind) {text, WM_SASS_##kind, ""},
#define UNMODELLED(text, kind, name) {text, WM_SASS_##kind, name},
#include "model/mnemonics.def"
    };
    for (size_t i = 0; i < WM_COUNT(known); i++) {
        if (mnemonic[0] == known[i].text[0] && starts(mnemonic, known[i].text) &&
            strchr(".", mnemonic[strlen(known[i].text)]) != NULL) {
            return known[i];
        }
    }
    return mnemonic[0] == 'U' ? (meaning){mnemonic, WM_SASS_PLAIN, ""}
                              : (meaning){mnemonic, WM_SASS_INTEGER, mnemonic};
}

/* A shape is .16x8x4, or .1684 with an N of 8. */
static uint32_t product_size(wm_sass_kind kind, const char *mnemonic) {
    const char *shape = mnemonic + strcspn(mnemonic, "0123456789");
    char *rest = NULL;
    uint64_t size = strtoul(shape, &rest, 10);
    if (*rest != 'x') {
        const bool tall = starts(shape, "168");
        size = (tall ? 128 : 64) * strtoul(shape + wm_min(strlen(shape), tall ? 3 : 2), NULL, 10);
    }
    while (*rest == 'x') {
        size *= strtoul(rest + 1, &rest, 10);
    }
    size /= kind == WM_SASS_GROUP_TENSOR ? 4 : 1;
    size /= strstr(mnemonic, ".SP") != NULL ? 2 : 1;
    return (uint32_t)(strstr(mnemonic, "TF32") != NULL           ? size * 2
                      : mnemonic[0] == 'H' || mnemonic[0] == 'D' ? size
                      : mnemonic[0] == 'B'                       ? size / 16
                      : strstr(mnemonic, ".S4") != NULL || strstr(mnemonic, ".U4") != NULL
                          ? size / 4
                          : size / 2);
}

static uint32_t amount_of(wm_sass_kind kind, const char *mnemonic, const char *operands) {
    static const struct {
        const char *mark;
        uint16_t bytes;
    } widths[] = {{".256", 32}, {".128", 16}, {"88.4", 16}, {"88.2", 8}, {".64", 8},
                  {"F64", 8},   {".U16", 2},  {".S16", 2},  {".U8", 1},  {".S8", 1}};
    if (kind >= WM_SASS_TENSOR && kind <= WM_SASS_GROUP_TENSOR) {
        return product_size(kind, mnemonic);
    }
    if (kind == WM_SASS_COPY_WAIT || kind == WM_SASS_GROUP_WAIT) {
        return (uint32_t)strtoul(
            operands + strcspn(operands, ",") + (strchr(operands, ',') != NULL), NULL, 0);
    }
    for (size_t i = 0; i < WM_COUNT(widths); i++) {
        if (strstr(mnemonic, widths[i].mark) != NULL) {
            return widths[i].bytes;
        }
    }
    return 4;
}

static bool is_wide(wm_sass_kind kind, const char *mnemonic) {
    return kind == WM_SASS_TENSOR ? strstr(mnemonic, ".F32") != NULL
           : kind == WM_SASS_FP32
               ? strcspn(mnemonic, "2") + 1 == strcspn(mnemonic, ".")
               : strstr(mnemonic, ".WIDE") != NULL || strstr(mnemonic, ".HI") != NULL ||
                     (strstr(mnemonic, "64") != NULL && !starts(mnemonic, "MUFU"));
}

static uint16_t flags_of(wm_sass_kind kind, const char *mnemonic, const char *operands) {
    static const char *const rare[] = {"slowpath", "mediumpath", "_full"};
    uint32_t flags = strstr(mnemonic, ".CONSTANT") != NULL ? WM_SASS_READ_ONLY : 0;
    flags |= strstr(mnemonic, ".POPC") != NULL ? WM_SASS_MERGING : 0;
    flags |= strstr(mnemonic, ".CAS") != NULL ? WM_SASS_SWAP : 0;
    flags |= strstr(mnemonic, ".BYPASS") != NULL ? WM_SASS_PAST_L1 : 0;
    flags |= is_wide(kind, mnemonic) ? WM_SASS_WIDE : 0;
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
    return (uint16_t)flags;
}

/* A register's bank is its parity, and each bank gives one a cycle. Only FP32 work issues fast
 * enough to mind; anything else lets the banks catch up. */
static uint8_t count_bubbles(reader *state, const wm_sass *instruction, const char *operands) {
    long read[SOURCES] = {NO_REGISTER, NO_REGISTER, NO_REGISTER};
    const bool counts = instruction->kind == WM_SASS_FP32 && !(instruction->flags & WM_SASS_WIDE);
    for (size_t i = 0; i < SOURCES; i++) {
        operands += strcspn(operands, ",");
        operands += strspn(operands, ", -|");
        char *end = NULL;
        const long number =
            operands[0] == 'R' && operands[1] != 'Z' ? strtol(operands + 1, &end, 10) : NO_REGISTER;
        if (counts && number != NO_REGISTER && number != state->reused[i] && number != read[0] &&
            number != read[1]) {
            state->unread[number % 2]++;
            read[i] = number;
        }
        state->reused[i] =
            end != NULL && starts(end + strspn(end, "|"), ".reuse") ? number : NO_REGISTER;
    }
    const uint32_t cycles =
        (uint32_t)wm_max(wm_max(state->unread[0], state->unread[1]), READ_AHEAD + 1) - READ_AHEAD;
    for (size_t bank = 0; bank < WM_COUNT(state->unread); bank++) {
        state->unread[bank] -= (uint32_t)wm_min(state->unread[bank], cycles);
    }
    return (uint8_t)(cycles - 1);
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
    const meaning meant = meaning_of(starts(text, "@!PT ") ? "NOP" : mnemonic);
    const char *index = strstr(operands, "][R");
    const wm_sass_kind kind = meant.kind == WM_SASS_CONSTANT && (index == NULL || index[3] == 'Z')
                                  ? WM_SASS_PLAIN
                                  : meant.kind;
    wm_sass made = {.line = state->line,
                    .target = WM_SASS_NOWHERE,
                    .amount = amount_of(kind, mnemonic, operands),
                    .kind = (uint8_t)kind,
                    .flags = (uint16_t)(flags_of(kind, mnemonic, operands) | state->next_flags |
                                        (guarded ? WM_SASS_GUARDED : 0))};
    char *target = kind == WM_SASS_BRANCH || kind == WM_SASS_CALL ? strstr(operands, "`(") : NULL;
    made.bubbles = count_bubbles(state, &made, operands);
    memcpy(made.unmodelled, meant.unmodelled,
           wm_min(strcspn(meant.unmodelled, "."), sizeof made.unmodelled - 1));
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

void wm_listing_pack(wm_arena *arena, char *text, wm_bytes *packed) {
    reader state = {.arena = arena};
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
            *instructions = (const wm_sass *)(const void *)(packed.data + at + sizeof(wm_sass));
            return own.count;
        }
        at += (own.count + 1) * sizeof(wm_sass);
    }
    return 0;
}
