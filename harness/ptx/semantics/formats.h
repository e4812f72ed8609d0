/* PTX's real types as formats, and the modifiers that round and clamp them. */
#ifndef WM_PTX_SEMANTICS_FORMATS_H
#define WM_PTX_SEMANTICS_FORMATS_H

#include "base/bits.h"
#include "base/real.h"
#include "ptx/module.h"

/* The rounding of the instruction: see base/real.h. */
int wm_ptx_rounding(const wm_ptx_instruction *instruction);

/* Of a real type, or of each half of a pair. */
wm_real_format wm_ptx_format(wm_ptx_type type);

/* The lower (0) or upper (1) half of a pair. Any other type has only the first. */
static inline uint64_t wm_ptx_half(uint64_t bits, wm_ptx_type type, uint32_t which) {
    const uint32_t width = wm_ptx_bits(wm_ptx_element(type));
    return (bits >> (which * width % 64)) & wm_low_bits(width);
}

/* Turns a subnormal into a zero of its sign if the instruction has .ftz. */
uint64_t wm_ptx_flush(const wm_ptx_instruction *instruction, uint64_t bits, wm_ptx_type type);

/* Applies .sat, .relu and .satfinite. */
long double wm_ptx_clamp_real(const wm_ptx_instruction *instruction, long double value);

#endif
