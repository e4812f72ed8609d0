/* Arithmetic on all 32 lanes at once. */
#include "base/sizes.h"
#include "emu/exec/formulas.h"
#include "emu/exec/staged.h"
#include "emu/handlers.h"
#include "emu/lanes.h"
#include "ptx/semantics/evaluate.h"

#include <fnmatch.h>

#define LANE_0(slot) 0
#define LANE_1(slot) wm_lane_mask(wm_read_mask(warp, slot), i)
#define LANE_16 LANE_32
#define LANE_32(slot) wm_words(warp, (slot).offset)[i]
#define LANE_64(slot) wm_wide_words(warp, (slot).offset)[i]
#define wm_commit_16 wm_commit_32

WM_INLINE void wm_commit_1(uint32_t *into, const uint32_t *values, uint32_t mask) {
    uint32_t lanes = 0;
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        lanes |= values[i] & wm_lane_bits[i];
    }
    wm_commit_mask(into, lanes, mask);
}

#define DEFINE(name, result, first, second, third, mnemonics, expression)                          \
    WM_INLINE wm_control name##_lanes(wm_warp *warp, const wm_op *op, uint32_t mask) {             \
        wm_word_##result values[WM_WARP_SIZE];                                                     \
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                                \
            values[i] = wm_formula_##name(LANE_##first(op->in[0]), LANE_##second(op->in[1]),       \
                                          LANE_##third(op->in[2]), op->detail, true);              \
        }                                                                                          \
        wm_commit_##result((void *)(warp->file + op->out[0].offset), values, mask);                \
        return WM_CONTROL_NEXT;                                                                    \
    }                                                                                              \
    WM_TWO_HANDLERS(name##_lanes)
WM_VECTOR_OPS(DEFINE)

static const struct {
    const char *mnemonics;
    uint8_t bits[4];
    wm_handler plain;
    wm_handler wide;
} table[WM_FORMULA_COUNT] = {
#define ROW(name, result, first, second, third, mnemonics, expression)                             \
    [WM_FORMULA_##name] = {                                                                        \
        mnemonics, {result, first, second, third}, name##_lanes_plain, name##_lanes_wide},
    WM_VECTOR_OPS(ROW)};

static wm_handler handler_of(wm_formula formula, bool wide) {
    return wide ? table[formula].wide : table[formula].plain;
}

static wm_control unpack_halves(wm_warp *warp, const wm_op *op, uint32_t mask) {
    for (uint32_t half = 0; half < 2; half++) {
        if (op->out[half].bits != 0) {
            const wm_op part = {.out = &op->out[half], .in = op->in, .detail = half};
            handler_of(op->formula, warp->launch->emu->wide)(warp, &part, mask);
        }
    }
    return WM_CONTROL_NEXT;
}

/* A predicate's lanes are the bits of one word. */
static wm_control combine_predicates(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t a = wm_read_mask(warp, op->in[0]);
    const uint32_t b = wm_read_mask(warp, op->in[1]);
    const uint32_t result = op->formula == WM_FORMULA_both     ? a & b
                            : op->formula == WM_FORMULA_either ? a | b
                            : op->formula == WM_FORMULA_differ ? a ^ b
                            : op->formula == WM_FORMULA_invert ? ~a
                                                               : a;
    wm_commit_mask(wm_words(warp, op->out[0].offset), result, mask);
    return WM_CONTROL_NEXT;
}

static bool lists(const char *mnemonics, const char *mnemonic) {
    for (const char *next = mnemonics; *next != '\0'; next += *next == ' ') {
        char pattern[64];
        const size_t length = strcspn(next, " ");
        *(char *)mempcpy(pattern, next, length) = '\0';
        if (pattern[0] == mnemonic[0] && fnmatch(pattern, mnemonic, 0) == 0) {
            return true;
        }
        next += length;
    }
    return false;
}

static wm_formula formula_of(const wm_op *op) {
    static const wm_formula of_predicates[WM_PTX_OPCODE_COUNT] = {[WM_PTX_AND] = WM_FORMULA_both,
                                                                  [WM_PTX_OR] = WM_FORMULA_either,
                                                                  [WM_PTX_XOR] = WM_FORMULA_differ,
                                                                  [WM_PTX_NOT] = WM_FORMULA_invert,
                                                                  [WM_PTX_MOV] = WM_FORMULA_move};
    const wm_ptx_instruction *instruction = op->source;
    const bool unpacks =
        instruction->opcode == WM_PTX_MOV && op->out_count == 2 &&
        (op->out[0].bits == op->out[1].bits || op->out[0].bits * op->out[1].bits == 0);
    const uint8_t bits[] = {op->out[0].bits | (unpacks ? op->out[1].bits : 0), op->in[0].bits,
                            op->in[1].bits, op->in[2].bits};
    /* A conversion between address spaces that changes no bit is a move. */
    const char *mnemonic = instruction->opcode == WM_PTX_CVTA ? "mov.u64" : instruction->mnemonic;
    if (bits[0] == 1 && bits[1] == 1 && bits[2] <= 1 && op->out_count == 1) {
        return of_predicates[instruction->opcode];
    }
    for (wm_formula formula = WM_NO_FORMULA + 1; formula < WM_FORMULA_COUNT; formula++) {
        if (memcmp(bits, table[formula].bits, sizeof bits) == 0 &&
            lists(table[formula].mnemonics, mnemonic) &&
            op->out_count ==
                (formula == WM_FORMULA_unpack || formula == WM_FORMULA_unpack_64 ? 2 : 1)) {
            return formula;
        }
    }
    return WM_NO_FORMULA;
}

wm_handler wm_vector_handler(wm_op *op, bool wide) {
    op->formula = formula_of(op);
    if (op->formula == WM_NO_FORMULA) {
        return wm_staged_handler(op, wide);
    }
    op->detail = op->source->opcode == WM_PTX_LOP3 ? (uint32_t)op->source->operands[4].value
                                                   : wm_ptx_relation(op->source);
    const wm_handler half = wide ? wm_half_handler(op) : NULL;
    return half != NULL          ? half
           : op->out_count == 2  ? unpack_halves
           : op->in[0].bits == 1 ? combine_predicates
                                 : handler_of(op->formula, wide);
}
