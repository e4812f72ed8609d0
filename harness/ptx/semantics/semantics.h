/* The families of instructions behind wm_ptx_evaluate. Sources arrive extended to 64 bits. */
#ifndef WM_PTX_SEMANTICS_SEMANTICS_H
#define WM_PTX_SEMANTICS_SEMANTICS_H

#include "base/bits.h"
#include "ptx/semantics/evaluate.h"

uint64_t wm_ptx_integer(const wm_ptx_instruction *instruction, const uint64_t *in, bool *carry);
uint64_t wm_ptx_bitwise(const wm_ptx_instruction *instruction, const uint64_t *in);
uint64_t wm_ptx_real(const wm_ptx_instruction *instruction, const uint64_t *in);
uint64_t wm_ptx_convert(const wm_ptx_instruction *instruction, const uint64_t *in);
uint64_t wm_ptx_compare(const wm_ptx_instruction *instruction, const uint64_t *in);

/* A value of the type as a 64-bit one. */
static inline uint64_t wm_ptx_extend(uint64_t value, wm_ptx_type type) {
    const uint32_t bits = wm_ptx_bits(type);
    return wm_ptx_is_signed(type) ? (uint64_t)wm_sign_extend(value, bits)
                                  : value & wm_low_bits(bits);
}

static inline __int128_t wm_ptx_exact(uint64_t extended, wm_ptx_type type) {
    return wm_ptx_is_signed(type) ? (__int128_t)(int64_t)extended : (__int128_t)extended;
}

/* The nearest value that an integer of this many bits holds. */
static inline uint64_t wm_ptx_saturate(__int128_t value, uint32_t bits, bool is_signed) {
    const __int128_t most = (__int128_t)wm_low_bits(bits - is_signed);
    const __int128_t least = is_signed ? -most - 1 : 0;
    return (uint64_t)(value < least ? least : value > most ? most : value);
}

#endif
