/* Floating-point arithmetic. The .approx forms give the nearest value, which lies within the
 * manual's bounds but need not be a card's own. */
#include "ptx/formats.h"
#include "ptx/semantics.h"

#include <fenv.h>
#include <tgmath.h>

/* The operations that IEEE 754 rounds once, in the precision of their operands. The volatile values
 * keep the work between the two changes of rounding mode. */
#define DEFINE_ROUNDED(name, real)                                                                 \
    static long double name(wm_ptx_opcode opcode, const long double *in, int rounding) {           \
        const volatile real a = (real)in[0];                                                       \
        const volatile real b = (real)in[1];                                                       \
        const volatile real c = (real)in[2];                                                       \
        volatile real result = 0;                                                                  \
        if (rounding != FE_TONEAREST) {                                                            \
            fesetround(rounding);                                                                  \
        }                                                                                          \
        switch (opcode) {                                                                          \
        case WM_PTX_ADD:                                                                           \
            result = a + b;                                                                        \
            break;                                                                                 \
        case WM_PTX_SUB:                                                                           \
            result = a - b;                                                                        \
            break;                                                                                 \
        case WM_PTX_MUL:                                                                           \
            result = a * b;                                                                        \
            break;                                                                                 \
        case WM_PTX_DIV:                                                                           \
            result = a / b;                                                                        \
            break;                                                                                 \
        case WM_PTX_RCP:                                                                           \
            result = 1 / a;                                                                        \
            break;                                                                                 \
        case WM_PTX_SQRT:                                                                          \
            result = sqrt(a);                                                                      \
            break;                                                                                 \
        default:                                                                                   \
            result = fma(a, b, c);                                                                 \
            break;                                                                                 \
        }                                                                                          \
        if (rounding != FE_TONEAREST) {                                                            \
            fesetround(FE_TONEAREST);                                                              \
        }                                                                                          \
        return (long double)result;                                                                \
    }

DEFINE_ROUNDED(rounded_f32, float)
DEFINE_ROUNDED(rounded_f64, double)
DEFINE_ROUNDED(exact_f16, long double)

static long double extreme(const wm_ptx_instruction *instruction, long double a, long double b) {
    if (isnan(a) || isnan(b)) {
        return WM_PTX_HAS(instruction, NAN_WINS) ? a + b : isnan(a) ? b : a;
    }
    const bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == (instruction->opcode == WM_PTX_MIN) ? a : b;
}

static long double compute(const wm_ptx_instruction *instruction, wm_ptx_type type,
                           const long double *in) {
    const double a = (double)in[0];
    switch (instruction->opcode) {
    case WM_PTX_MIN:
    case WM_PTX_MAX:
        return extreme(instruction, in[0], in[1]);
    case WM_PTX_RSQRT:
        return 1 / sqrt(in[0]);
    case WM_PTX_SIN:
        return sin(a);
    case WM_PTX_COS:
        return cos(a);
    case WM_PTX_EX2:
        return exp2(a);
    case WM_PTX_LG2:
        return log2(a);
    case WM_PTX_TANH:
        return tanh(a);
    default:
        break;
    }
    /* div.approx multiplies by a reciprocal, which is zero for so large a divisor. */
    if (instruction->opcode == WM_PTX_DIV && WM_PTX_HAS(instruction, APPROX) &&
        fabs(in[1]) > 0x1p126L) {
        return in[0] * copysign(0.0L, in[1]);
    }
    const int rounding = wm_ptx_rounding(instruction);
    if (type == WM_PTX_F16) {
        return exact_f16(instruction->opcode, in, rounding);
    }
    return (type == WM_PTX_F32 ? rounded_f32 : rounded_f64)(instruction->opcode, in, rounding);
}

static uint64_t scalar(const wm_ptx_instruction *instruction, wm_ptx_type type, const uint64_t *in,
                       uint32_t shift) {
    const uint64_t mask = wm_low_bits(wm_ptx_bits(type));
    const uint64_t sign = mask ^ (mask >> 1);
    uint64_t bits[3];
    long double values[3];
    for (size_t i = 0; i < 3; i++) {
        bits[i] = wm_ptx_flush(instruction, (in[i] >> shift) & mask, type);
        values[i] = wm_ptx_decode_real(bits[i], type);
    }
    switch (instruction->opcode) {
    case WM_PTX_ABS:
        return bits[0] & ~sign;
    case WM_PTX_NEG:
        return bits[0] ^ sign;
    case WM_PTX_COPYSIGN:
        return (bits[0] & sign) | (bits[1] & ~sign);
    default:
        break;
    }
    const long double result = wm_ptx_clamp_real(instruction, compute(instruction, type, values));
    return wm_ptx_flush(instruction, wm_ptx_encode_real(result, type, FE_TONEAREST), type);
}

uint64_t wm_ptx_real(const wm_ptx_instruction *instruction, const uint64_t *in) {
    if (instruction->types[0] == WM_PTX_F16X2) {
        return scalar(instruction, WM_PTX_F16, in, 16) << 16 |
               scalar(instruction, WM_PTX_F16, in, 0);
    }
    return scalar(instruction, instruction->types[0], in, 0);
}
