/* Floating-point arithmetic. The .approx forms give the nearest value, which lies within the
 * manual's bounds but need not be a card's own. */
#include "ptx/semantics/formats.h"
#include "ptx/semantics/semantics.h"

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
DEFINE_ROUNDED(rounded_wide, long double)

/* For a format that is narrower than a long double, which rounds the result again. That is harmless
 * but for an fma whose product is a tie of the format and whose addend is too small to show. */
static long double nearly_exact(wm_ptx_opcode opcode, const long double *in) {
    if (opcode != WM_PTX_FMA) {
        return rounded_wide(opcode, in, FE_TONEAREST);
    }
    const long double product = in[0] * in[1];
    const long double result = product + in[2];
    if (in[2] != 0 && isfinite(result) && result == product) {
        return nextafter(result, copysign(HUGE_VALL, in[2]));
    }
    return result;
}

static long double extreme(const wm_ptx_instruction *instruction, long double a, long double b) {
    if (isnan(a) || isnan(b)) {
        return WM_PTX_HAS(instruction, NAN_WINS) ? a + b : isnan(a) ? b : a;
    }
    const bool a_is_less = a < b || (a == b && signbit(a));
    return a_is_less == (instruction->opcode == WM_PTX_MIN) ? a : b;
}

static long double extreme_of_all(const wm_ptx_instruction *instruction, const long double *in) {
    const bool sizes = WM_PTX_HAS(instruction, ABS);
    long double result = sizes ? fabs(in[0]) : in[0];
    for (uint32_t i = 1; i < (instruction->operand_count == 4 ? 3U : 2U); i++) {
        result = extreme(instruction, result, sizes ? fabs(in[i]) : in[i]);
    }
    return WM_PTX_HAS(instruction, XORSIGN) && !signbit(in[0]) != !signbit(in[1]) ? -result
                                                                                  : result;
}

static long double compute(const wm_ptx_instruction *instruction, wm_ptx_type type,
                           const long double *in) {
    const double a = (double)in[0];
    switch (instruction->opcode) {
    case WM_PTX_MIN:
    case WM_PTX_MAX:
        return extreme_of_all(instruction, in);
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
    if (wm_ptx_bits(type) < 32) {
        return nearly_exact(instruction->opcode, in);
    }
    return (type == WM_PTX_F32 ? rounded_f32 : rounded_f64)(instruction->opcode, in, rounding);
}

static uint64_t scalar(const wm_ptx_instruction *instruction, const uint64_t *in, uint32_t half) {
    const wm_ptx_type type = wm_ptx_element(instruction->types[0]);
    const uint64_t sign = UINT64_C(1) << (wm_ptx_bits(type) - 1);
    uint64_t bits[3];
    long double values[3];
    for (size_t i = 0; i < 3; i++) {
        const wm_ptx_type source = instruction->source_types[i];
        bits[i] = wm_ptx_flush(instruction, wm_ptx_half(in[i], source, half), source);
        values[i] = wm_real_decode(wm_ptx_format(source), bits[i]);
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
    return wm_ptx_flush(instruction, wm_real_encode(wm_ptx_format(type), result, FE_TONEAREST),
                        type);
}

uint64_t wm_ptx_real(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const wm_ptx_type type = instruction->types[0];
    const uint64_t upper = wm_ptx_is_pair(type) ? scalar(instruction, in, 1) : 0;
    return upper << wm_ptx_bits(type) / 2 | scalar(instruction, in, 0);
}
