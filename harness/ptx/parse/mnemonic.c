/* Turns "ld.global.v4.f32" into an opcode, spaces, types and modifiers. */
#include "ptx/parse/parser.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The opcode with the longest text that starts the mnemonic. */
static wm_ptx_opcode match_opcode(const char *mnemonic) {
    wm_ptx_opcode best = WM_PTX_UNKNOWN;
    size_t longest = 0;
    for (wm_ptx_opcode opcode = WM_PTX_ABS; opcode < WM_PTX_OPCODE_COUNT; opcode++) {
        const char *text = wm_ptx_opcodes[opcode].text;
        const size_t length = text[0] == mnemonic[0] ? strlen(text) : 0;
        if (length > longest && strncmp(mnemonic, text, length) == 0 &&
            (mnemonic[length] == '.' || mnemonic[length] == '\0')) {
            best = opcode;
            longest = length;
        }
    }
    return best;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Every spelling of a block's barrier becomes "bar.", and a vote's or a shuffle's .sync comes
 * first. */
static const char *usual_spelling(const char *mnemonic, char *buffer, size_t size) {
    static const char *const spellings[] = {"barrier.cta.", "barrier.", "bar.cta."};
    for (size_t i = 0; i < WM_COUNT(spellings); i++) {
        if (starts_with(mnemonic, spellings[i])) {
            snprintf(buffer, size, "bar.%s", mnemonic + strlen(spellings[i]));
            return buffer;
        }
    }
    const char *sync = strstr(mnemonic, ".sync.");
    if (sync != NULL && (starts_with(mnemonic, "vote.") || starts_with(mnemonic, "shfl."))) {
        const char *mode = strchr(mnemonic, '.');
        snprintf(buffer, size, "%.4s.sync%.*s%s", mnemonic, (int)(sync - mode), mode,
                 sync + strlen(".sync"));
        return buffer;
    }
    return mnemonic;
}

typedef struct {
    size_t types;
    size_t spaces;
    size_t layouts;
} found_so_far;

/* "m16n8k16", or "m8n8". */
static bool read_shape(const char *word, size_t length, wm_ptx_shape *shape) {
    uint16_t sides[3] = {0};
    size_t used = 0;
    for (size_t i = 0; i < WM_COUNT(sides) && used < length && word[used] == "mnk"[i]; i++) {
        for (used++; isdigit((unsigned char)word[used]) && sides[i] < 1000; used++) {
            sides[i] = (uint16_t)(10 * sides[i] + word[used] - '0');
        }
    }
    if (used != length || sides[0] == 0 || sides[1] == 0) {
        return false;
    }
    *shape = (wm_ptx_shape){sides[0], sides[1], sides[2]};
    return true;
}

static bool add_word(wm_ptx_instruction *instruction, const char *word, size_t length,
                     found_so_far *found) {
    const wm_ptx_type type = wm_ptx_type_named(word, length);
    if (type != WM_PTX_NONE && found->types < WM_COUNT(instruction->types)) {
        instruction->types[found->types++] = type;
        return true;
    }
    /* Like a register of that type, it is taken as a vector of two halves. */
    if (wm_ptx_word_is(word, length, "b128") && found->types == 0 && instruction->vector == 1) {
        instruction->types[found->types++] = WM_PTX_B64;
        instruction->vector = 2;
        return true;
    }
    const wm_ptx_space space = wm_ptx_space_named(word, length);
    if (space != WM_PTX_GENERIC && found->spaces < WM_COUNT(instruction->spaces)) {
        instruction->spaces[found->spaces++] = space;
        return true;
    }
    if (wm_ptx_word_is(word, length, "v2") || wm_ptx_word_is(word, length, "v4")) {
        instruction->vector = (uint32_t)(word[1] - '0');
        return true;
    }
    for (size_t i = 0; i < WM_PTX_MODIFIER_COUNT; i++) {
        if (wm_ptx_word_is(word, length, wm_ptx_modifiers[i])) {
            instruction->modifiers[i / 64] |= UINT64_C(1) << (i % 64);
            return true;
        }
    }
    if ((wm_ptx_word_is(word, length, "row") || wm_ptx_word_is(word, length, "col")) &&
        found->layouts < WM_COUNT(instruction->by_column)) {
        instruction->by_column[found->layouts++] = word[0] == 'c';
        return true;
    }
    if (read_shape(word, length, &instruction->shape)) {
        return true;
    }
    /* Eviction priorities and prefetch sizes change no value. */
    return starts_with(word, "L1::") || starts_with(word, "L2::");
}

void wm_parser_decode_mnemonic(wm_ptx_instruction *instruction) {
    char buffer[96];
    const char *next = usual_spelling(instruction->mnemonic, buffer, sizeof buffer);
    instruction->form = match_opcode(next);
    const wm_ptx_opcode_facts *facts = &wm_ptx_opcodes[instruction->form];
    instruction->opcode = facts->unit == WM_PTX_UNIT_NONE ? WM_PTX_UNKNOWN : instruction->form;
    instruction->vector = 1;
    next += instruction->form == WM_PTX_UNKNOWN ? strcspn(next, ".") : strlen(facts->text);
    found_so_far found = {0};
    while (*next == '.') {
        const size_t length = strcspn(++next, ".");
        if (!add_word(instruction, next, length, &found)) {
            instruction->opcode = WM_PTX_UNKNOWN;
        }
        next += length;
    }
}
