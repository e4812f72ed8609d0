/* Each form is a choice among a few stages, and each stage a loop that becomes vector code. A test
 * holds them to wm_ptx_evaluate. */
#include "emu/exec/staged.h"

#include "emu/exec/narrow.h"
#include "emu/lanes.h"
#include "ptx/semantics/evaluate.h"
#include "ptx/semantics/relation.h"

enum {
    VALUES = 2 * WM_WARP_SIZE, /* the lanes' lower halves, then their upper ones */
    F16_EXPONENT = 0x7c00,
    BF16_EXPONENT = 0x7f80
};

/* What a comparison compares, or else the type of sources and result alike. */
WM_INLINE wm_ptx_type type_of(const wm_op *op) {
    return op->source->source_types[0];
}

WM_INLINE void flush(const wm_op *op, uint32_t *halves) {
    const uint32_t exponent =
        wm_ptx_element(type_of(op)) == WM_PTX_F16 ? F16_EXPONENT : BF16_EXPONENT;
    if (WM_PTX_HAS(op->source, FTZ)) {
        for (size_t i = 0; i < VALUES; i++) {
            halves[i] &= halves[i] & exponent ? 0xffff : 0x8000;
        }
    }
}

WM_INLINE void widen(const wm_warp *warp, const wm_op *op, size_t source, float *restrict values) {
    const uint32_t *words = wm_words(warp, op->in[source].offset);
    uint32_t halves[VALUES];
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        halves[i] = words[i] & 0xffff;
        halves[WM_WARP_SIZE + i] = words[i] >> 16;
    }
    flush(op, halves);
    if (wm_ptx_element(type_of(op)) == WM_PTX_F16) {
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = wm_f16_value(halves[i]);
        }
    } else {
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = wm_bf16_value(halves[i]);
        }
    }
}

WM_INLINE void commit(wm_warp *warp, const wm_op *op, const uint32_t *halves, uint32_t mask) {
    const uint32_t kept = wm_ptx_is_pair(type_of(op)) ? UINT32_MAX : 0xffff;
    uint32_t words[WM_WARP_SIZE];
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        words[i] = (halves[i] | halves[WM_WARP_SIZE + i] << 16) & kept;
    }
    wm_commit_32(wm_words(warp, op->out[0].offset), words, mask);
}

/* With its last bit set if it is inexact, as wm_fuse_to_odd's result. */
WM_INLINE float to_odd(double value) {
    const float nearest = (float)value;
    const uint32_t above = fabs((double)nearest) > fabs(value);
    return wm_f32_of((wm_bits_of_f32(nearest) - above) | ((double)nearest != value));
}

WM_INLINE void compute(const wm_warp *warp, const wm_op *op, float *restrict a) {
    const wm_ptx_opcode opcode = op->source->opcode;
    float b[VALUES];
    float c[VALUES];
    widen(warp, op, 0, a);
    widen(warp, op, 1, b);
    if (opcode == WM_PTX_FMA) {
        widen(warp, op, 2, c);
        for (size_t i = 0; i < VALUES; i++) {
            a[i] = wm_fuse_to_odd(a[i], b[i], c[i]);
        }
    } else if (opcode == WM_PTX_MIN || opcode == WM_PTX_MAX) {
        const float sign = opcode == WM_PTX_MIN ? 1 : -1;
        const bool nan_wins = WM_PTX_HAS(op->source, NAN_WINS);
        for (size_t i = 0; i < VALUES; i++) {
            const float chosen = sign * wm_f32_least(sign * a[i], sign * b[i]);
            a[i] = nan_wins & isunordered(a[i], b[i]) ? NAN : chosen;
        }
    } else if (opcode == WM_PTX_EX2 || opcode == WM_PTX_TANH) {
        const size_t count = wm_ptx_is_pair(type_of(op)) ? VALUES : WM_WARP_SIZE;
        for (size_t i = 0; i < count; i++) {
            a[i] = to_odd(opcode == WM_PTX_EX2 ? exp2((double)a[i]) : tanh((double)a[i]));
        }
    } else {
        for (size_t i = 0; i < VALUES; i++) {
            const float addend = opcode == WM_PTX_SUB ? -b[i] : b[i];
            a[i] = opcode == WM_PTX_MUL ? a[i] * b[i] : a[i] + addend;
        }
    }
}

WM_INLINE wm_control calculate(wm_warp *warp, const wm_op *op, uint32_t mask) {
    float values[VALUES];
    uint32_t halves[VALUES];
    compute(warp, op, values);
    if (WM_PTX_HAS(op->source, SAT)) {
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = values[i] > 1 ? 1 : values[i] > 0 ? values[i] : 0;
        }
    } else if (WM_PTX_HAS(op->source, RELU)) {
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = values[i] <= 0 ? 0 : values[i];
        }
    }
    if (wm_ptx_element(type_of(op)) == WM_PTX_F16) {
        for (size_t i = 0; i < VALUES; i++) {
            halves[i] = wm_f16_result(values[i]);
        }
    } else {
        for (size_t i = 0; i < VALUES; i++) {
            halves[i] = wm_bf16_result(values[i]);
        }
    }
    flush(op, halves);
    commit(warp, op, halves, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(calculate)

/* Gives `truth` where the relation, which is the operation's detail, holds. */
WM_INLINE void relate(const wm_warp *warp, const wm_op *op, uint32_t truth, uint32_t *halves) {
    float a[VALUES];
    float b[VALUES];
    widen(warp, op, 0, a);
    widen(warp, op, 1, b);
    const uint32_t relation = op->detail;
    for (size_t i = 0; i < VALUES; i++) {
        const uint32_t outcome = a[i] < b[i]    ? WM_PTX_LESS
                                 : a[i] > b[i]  ? WM_PTX_GREATER
                                 : a[i] == b[i] ? WM_PTX_EQUAL
                                                : WM_PTX_UNORDERED;
        halves[i] = relation & outcome ? truth : 0;
    }
}

WM_INLINE wm_control set(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_type result = wm_ptx_element(op->source->types[0]);
    const uint32_t truth = result == WM_PTX_F16    ? wm_f16_result(1)
                           : result == WM_PTX_BF16 ? wm_bf16_result(1)
                                                   : 0xffff;
    uint32_t halves[VALUES];
    relate(warp, op, truth, halves);
    commit(warp, op, halves, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(set)

WM_INLINE wm_control set_predicate(wm_warp *warp, const wm_op *op, uint32_t mask) {
    uint32_t halves[VALUES];
    uint32_t lanes = 0;
    relate(warp, op, UINT32_MAX, halves);
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        lanes |= halves[i] & wm_lane_bits[i];
    }
    wm_commit_mask(wm_words(warp, op->out[0].offset), lanes, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(set_predicate)

static bool is_uniform(const wm_op *op, uint32_t sources, uint32_t result_bits) {
    bool uniform = op->in_count == sources && op->out_count == 1 && op->out[0].bits == result_bits;
    for (uint32_t i = 0; i < sources; i++) {
        uniform &= op->source->source_types[i] == type_of(op) &&
                   op->in[i].bits == wm_ptx_bits(type_of(op));
    }
    return uniform;
}

wm_handler wm_staged_handler(wm_op *op, bool wide) {
    static const uint8_t sources[WM_PTX_OPCODE_COUNT] = {
        [WM_PTX_ADD] = 2, [WM_PTX_SUB] = 2, [WM_PTX_MUL] = 2, [WM_PTX_FMA] = 3,  [WM_PTX_MIN] = 2,
        [WM_PTX_MAX] = 2, [WM_PTX_SET] = 2, [WM_PTX_EX2] = 1, [WM_PTX_TANH] = 1, [WM_PTX_SETP] = 2};
    const wm_ptx_instruction *instruction = op->source;
    const wm_ptx_opcode opcode = instruction->opcode;
    const wm_ptx_type element = wm_ptx_element(type_of(op));
    if ((element != WM_PTX_F16 && element != WM_PTX_BF16) || sources[opcode] == 0 ||
        WM_PTX_HAS(instruction, ABS) ||
        !is_uniform(op, sources[opcode], opcode == WM_PTX_SETP ? 1 : wm_ptx_bits(type_of(op)))) {
        return NULL;
    }
    op->detail = wm_ptx_relation(instruction);
    return opcode == WM_PTX_SETP  ? WM_PICK(set_predicate, wide)
           : opcode == WM_PTX_SET ? WM_PICK(set, wide)
                                  : WM_PICK(calculate, wide);
}
