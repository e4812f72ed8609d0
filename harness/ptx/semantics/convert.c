/* cvt and cvt.pack. */
#include "ptx/semantics/formats.h"
#include "ptx/semantics/semantics.h"

#include <math.h>

static long double source_value(const wm_ptx_instruction *instruction, uint64_t bits) {
    const wm_ptx_type from = instruction->types[1];
    if (!wm_ptx_is_real(from)) {
        return (long double)wm_ptx_exact(bits, from);
    }
    const long double value = wm_real_decode(
        wm_ptx_format(from), from == WM_PTX_F32 ? wm_ptx_flush(instruction, bits, from) : bits);
    const bool whole = WM_PTX_HAS(instruction, RNI) || WM_PTX_HAS(instruction, RZI) ||
                       WM_PTX_HAS(instruction, RMI) || WM_PTX_HAS(instruction, RPI);
    return whole ? wm_real_round(value, wm_ptx_rounding(instruction)) : value;
}

static uint64_t to_real(const wm_ptx_instruction *instruction, wm_ptx_type type, uint64_t source) {
    const long double value = wm_ptx_clamp_real(instruction, source_value(instruction, source));
    const uint64_t bits = wm_real_encode(wm_ptx_format(type), value, wm_ptx_rounding(instruction));
    return type == WM_PTX_F32 ? wm_ptx_flush(instruction, bits, type) : bits;
}

static uint64_t real_to_integer(const wm_ptx_instruction *instruction, uint64_t source) {
    const wm_ptx_type type = instruction->types[0];
    const uint32_t bits = wm_ptx_bits(type);
    const long double value = source_value(instruction, source);
    if (isnan(value)) {
        return instruction->types[1] == WM_PTX_F64 || bits == 64 ? UINT64_C(1) << (bits - 1) : 0;
    }
    return wm_ptx_saturate((__int128_t)fmaxl(fminl(value, 0x1p64L), -0x1p64L), bits,
                           wm_ptx_is_signed(type));
}

static uint64_t saturated(const wm_ptx_instruction *instruction, uint64_t source) {
    const wm_ptx_type type = instruction->types[0];
    const uint32_t bits = wm_ptx_bits(type);
    return wm_ptx_saturate(wm_ptx_exact(source, instruction->types[1]), bits,
                           wm_ptx_is_signed(type)) &
           wm_low_bits(bits);
}

uint64_t wm_ptx_convert(const wm_ptx_instruction *instruction, const uint64_t *in) {
    const wm_ptx_type type = instruction->types[0];
    if (instruction->opcode == WM_PTX_CVT_PACK) {
        const uint32_t bits = wm_ptx_bits(type) & 31;
        return (in[2] << bits | saturated(instruction, in[0])) << bits |
               saturated(instruction, in[1]);
    }
    if (wm_ptx_is_real(type) && wm_ptx_is_pair(type)) {
        const wm_ptx_type from = instruction->types[1];
        const uint64_t upper = wm_ptx_is_pair(from) ? wm_ptx_half(in[0], from, 1) : in[0];
        const uint64_t lower = wm_ptx_is_pair(from) ? wm_ptx_half(in[0], from, 0) : in[1];
        return to_real(instruction, type, upper) << wm_ptx_bits(type) / 2 |
               to_real(instruction, type, lower);
    }
    if (wm_ptx_is_real(type)) {
        return to_real(instruction, type, in[0]);
    }
    if (wm_ptx_is_real(instruction->types[1])) {
        return real_to_integer(instruction, in[0]);
    }
    return WM_PTX_HAS(instruction, SAT) ? saturated(instruction, in[0]) : in[0];
}
