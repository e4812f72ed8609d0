#include "ptx/semantics/formats.h"

int wm_ptx_rounding(const wm_ptx_instruction *instruction) {
    if (WM_PTX_HAS(instruction, RZ) || WM_PTX_HAS(instruction, RZI)) {
        return FE_TOWARDZERO;
    }
    if (WM_PTX_HAS(instruction, RM) || WM_PTX_HAS(instruction, RMI)) {
        return FE_DOWNWARD;
    }
    if (WM_PTX_HAS(instruction, RP) || WM_PTX_HAS(instruction, RPI)) {
        return FE_UPWARD;
    }
    return WM_PTX_HAS(instruction, RNA) ? WM_ROUND_AWAY : FE_TONEAREST;
}

wm_real_format wm_ptx_format(wm_ptx_type type) {
    static const wm_real_format formats[WM_PTX_TYPE_COUNT] = {
        [WM_PTX_F16] = WM_REAL_F16,  [WM_PTX_BF16] = WM_REAL_BF16, [WM_PTX_TF32] = WM_REAL_TF32,
        [WM_PTX_F32] = WM_REAL_F32,  [WM_PTX_F64] = WM_REAL_F64,   [WM_PTX_E4M3] = WM_REAL_E4M3,
        [WM_PTX_E5M2] = WM_REAL_E5M2};
    return formats[wm_ptx_element(type)];
}

uint64_t wm_ptx_flush(const wm_ptx_instruction *instruction, uint64_t bits, wm_ptx_type type) {
    return WM_PTX_HAS(instruction, FTZ) ? wm_real_flush(wm_ptx_format(type), bits) : bits;
}

long double wm_ptx_clamp_real(const wm_ptx_instruction *instruction, long double value) {
    if (WM_PTX_HAS(instruction, SAT)) {
        return value > 1 ? 1 : value > 0 ? value : 0;
    }
    if (WM_PTX_HAS(instruction, SATFINITE)) {
        value = wm_real_saturate(wm_ptx_format(instruction->types[0]), value);
    }
    return WM_PTX_HAS(instruction, RELU) && value <= 0 ? 0 : value;
}
