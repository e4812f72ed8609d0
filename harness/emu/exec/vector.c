/* Arithmetic on all 32 lanes at once. */
#include "base/sizes.h"
#include "emu/exec/narrow.h"
#include "emu/exec/predicate.h"
#include "emu/exec/staged.h"
#include "emu/exec/vector_ops.h"
#include "emu/handlers.h"
#include "emu/lanes.h"

#include <math.h>

#define S(value) ((int32_t)(value))
#define S16(value) ((int16_t)(value))
#define S64(value) ((int64_t)(value))
#define F(value) wm_f32_of(value)
#define D(value) wm_f64_of(value)
#define RF(value) wm_f32_result(value)
#define RD(value) result_f64(value)
#define Z(value) wm_f32_flush(value)
#define SUM(a, b, c) ((a) + (b))
#define DIFFERENCE(a, b, c) ((a) - (b))
#define PRODUCT(a, b, c) ((a) * (b))
#define FUSED(a, b, c) wm_fuse_to_odd(a, b, c)
#define LEAST(a, b, c) wm_f32_least(a, b)
#define MOST(a, b, c) wm_f32_most(a, b)
#define HALF_AT(type, operation, shift)                                                            \
    wm_##type##_result(operation(wm_##type##_value(a >> (shift)), wm_##type##_value(b >> (shift)), \
                                 wm_##type##_value(c >> (shift))))
#define ONE(type, operation) HALF_AT(type, operation, 0)
#define PAIR(type, operation) (HALF_AT(type, operation, 16) << 16 | HALF_AT(type, operation, 0))

WM_INLINE uint64_t result_f64(double value) {
    const uint64_t bits = wm_bits_of_f64(value);
    return S64(bits & INT64_MAX) > INT64_C(0x7ff0000000000000) ? UINT64_C(0xfff8000000000000)
                                                               : bits;
}

WM_INLINE int32_t truncate_f32(float value) {
    return isnan(value)        ? 0
           : value >= 0x1p31F  ? INT32_MAX
           : value <= -0x1p31F ? INT32_MIN
                               : (int32_t)value;
}

/* The reciprocal of a very large divisor is zero. */
WM_INLINE uint32_t divide_by_reciprocal(float a, float b) {
    return wm_f32_result(a / (fabsf(b) > 0x1p126F ? copysignf(INFINITY, b) : b));
}

/* A selector's nibble picks a byte, and its top bit spreads that byte's sign. */
WM_INLINE uint32_t permute_bytes(uint32_t a, uint32_t b, uint32_t selector) {
    uint32_t result = 0;
    for (uint32_t i = 0; i < 4; i++, selector >>= 4) {
        const uint32_t byte = ((selector & 4 ? b : a) >> 8 * (selector & 3)) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

/* fma.rm, which expf uses. The product is exact as a double, and so is the error of the sum. */
WM_INLINE uint32_t fuse_downward(float a, float b, float c) {
    const double product = (double)a * (double)b;
    const double sum = product + (double)c;
    const double part = sum - product;
    const double error = (product - (sum - part)) + ((double)c - part);
    if (sum == 0) {
        return signbit(product) || signbit(c) ? 0x80000000U : 0;
    }
    const float nearest = fmaf(a, b, c);
    const bool above = (double)nearest > sum || ((double)nearest == sum && error < 0);
    const uint32_t bits = wm_f32_result(nearest);
    return !above ? bits : S(bits) < 0 ? bits + 1 : bits - 1;
}

#define WORD_0 uint32_t
#define WORD_16 uint32_t
#define WORD_32 uint32_t
#define WORD_64 uint64_t
#define LANES(bits, slot) ((WORD_##bits *)(void *)(warp->file + (slot).offset))
#define wm_commit_16 wm_commit_32

#define DEFINE(name, result, first, second, third, mnemonics, expression)                          \
    WM_INLINE wm_control name(wm_warp *warp, const wm_op *op, uint32_t mask) {                     \
        const WORD_##first *as = LANES(first, op->in[0]);                                          \
        const WORD_##second *bs = LANES(second, op->in[1]);                                        \
        const WORD_##third *cs = LANES(third, op->in[2]);                                          \
        WORD_##result values[WM_WARP_SIZE];                                                        \
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                                \
            const WORD_##first a = as[i];                                                          \
            __attribute__((unused)) const WORD_##second b = bs[i];                                 \
            __attribute__((unused)) const WORD_##third c = cs[i];                                  \
            values[i] = (uint##result##_t)(expression);                                            \
        }                                                                                          \
        wm_commit_##result(LANES(result, op->out[0]), values, mask);                               \
        return WM_CONTROL_NEXT;                                                                    \
    }                                                                                              \
    WM_TWO_HANDLERS(name)

WM_VECTOR_OPS(DEFINE)

WM_INLINE wm_control look_up_table(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t *as = LANES(32, op->in[0]);
    const uint32_t *bs = LANES(32, op->in[1]);
    const uint32_t *cs = LANES(32, op->in[2]);
    uint32_t rows[8];
    for (size_t row = 0; row < 8; row++) {
        rows[row] = wm_lane_mask(op->detail, row);
    }
    uint32_t values[WM_WARP_SIZE];
#define CHOOSE(by, clear, set) ((clear) ^ (((clear) ^ (set)) & (by)))
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        const uint32_t low =
            CHOOSE(bs[i], CHOOSE(cs[i], rows[0], rows[1]), CHOOSE(cs[i], rows[2], rows[3]));
        const uint32_t high =
            CHOOSE(bs[i], CHOOSE(cs[i], rows[4], rows[5]), CHOOSE(cs[i], rows[6], rows[7]));
        values[i] = CHOOSE(as[i], low, high);
    }
    wm_commit_32(LANES(32, op->out[0]), values, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(look_up_table)

WM_INLINE wm_control pack_halves(wm_warp *warp, const wm_op *op, uint32_t mask) {
    uint32_t values[WM_WARP_SIZE];
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        values[i] = (LANES(16, op->in[0])[i] & 0xffff) | LANES(16, op->in[1])[i] << 16;
    }
    wm_commit_32(LANES(32, op->out[0]), values, mask);
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(pack_halves)

WM_INLINE wm_control unpack_halves(wm_warp *warp, const wm_op *op, uint32_t mask) {
    uint32_t values[2][WM_WARP_SIZE];
    for (size_t i = 0; i < WM_WARP_SIZE; i++) {
        values[0][i] = LANES(32, op->in[0])[i] & 0xffff;
        values[1][i] = LANES(32, op->in[0])[i] >> 16;
    }
    for (size_t half = 0; half < 2; half++) {
        if (op->out[half].bits != 0) {
            wm_commit_16(LANES(16, op->out[half]), values[half], mask);
        }
    }
    return WM_CONTROL_NEXT;
}
WM_TWO_HANDLERS(unpack_halves)

wm_handler wm_packing_handler(const wm_op *op, bool wide) {
    const bool unpacks = op->source->operands[0].count > 0;
    const wm_slot *parts = unpacks ? op->out : op->in;
    bool halves = op->source->types[0] == WM_PTX_B32 && op->detail == 2 &&
                  (unpacks ? op->in : op->out)->bits == 32;
    /* A literal's slot has 32 bits. */
    for (size_t i = 0; i < 2; i++) {
        halves &= parts[i].bits == 0 || parts[i].bits == 16 || (parts[i].bits == 32 && !unpacks);
    }
    if (unpacks) {
        return halves ? WM_PICK(unpack_halves, wide) : wm_run_unpack;
    }
    return halves ? WM_PICK(pack_halves, wide) : wm_run_pack;
}

typedef struct {
    const char *mnemonics;
    uint8_t bits[4];
    wm_handler plain;
    wm_handler wide;
} vector_op;

static bool lists(const char *mnemonics, const char *mnemonic) {
    for (const char *next = mnemonics; *next != '\0'; next += *next == ' ') {
        const size_t length = strcspn(next, " ");
        if (wm_ptx_word_is(next, length, mnemonic)) {
            return true;
        }
        next += length;
    }
    return false;
}

/* A conversion between address spaces that changes no bit is a move. */
static const char *mnemonic_of(const wm_op *op) {
    return op->source->opcode == WM_PTX_CVTA ? "mov.u64" : op->source->mnemonic;
}

wm_handler wm_vector_handler(wm_op *op, bool wide) {
#define ROW(name, result, first, second, third, mnemonics, expression)                             \
    {mnemonics, {result, first, second, third}, name##_plain, name##_wide},
    static const vector_op table[] = {
        WM_VECTOR_OPS(ROW){"lop3.b32", {32, 32, 32, 32}, look_up_table_plain, look_up_table_wide}};
    const uint8_t bits[] = {op->out[0].bits, op->in[0].bits, op->in[1].bits, op->in[2].bits};
    if (op->source->opcode == WM_PTX_LOP3) {
        op->detail = (uint32_t)op->source->operands[4].value;
    }
    for (size_t i = 0; i < WM_COUNT(table); i++) {
        if (memcmp(bits, table[i].bits, sizeof bits) == 0 &&
            lists(table[i].mnemonics, mnemonic_of(op))) {
            const wm_handler half = wide ? wm_half_handler(op) : NULL;
            return half != NULL ? half : wide ? table[i].wide : table[i].plain;
        }
    }
    const wm_handler staged = wm_staged_handler(op, wide);
    return staged != NULL ? staged : wm_predicate_handler(op, wide);
}
