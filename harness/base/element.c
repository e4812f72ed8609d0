#include "base/element.h"

#include "base/bits.h"

#include <float.h>
#include <math.h>

const char *const wm_element_names[WM_ELEMENT_COUNT + 1] = {
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64", NULL};

static bool is_signed(wm_element type) {
    return type % 2 == 1;
}

long double wm_element_get(wm_element type, const void *data, uint64_t index) {
    const uint32_t bytes = wm_element_bytes(type);
    uint64_t bits = 0;
    memcpy(&bits, (const uint8_t *)data + index * bytes, bytes);
    if (wm_element_is_real(type)) {
        return type == WM_F32 ? (long double)wm_f32_of(bits) : (long double)wm_f64_of(bits);
    }
    return is_signed(type) ? (long double)wm_sign_extend(bits, 8 * bytes) : (long double)bits;
}

void wm_element_set(wm_element type, void *data, uint64_t index, long double value) {
    const uint32_t bytes = wm_element_bytes(type);
    uint64_t bits = 0;
    if (wm_element_is_real(type)) {
        bits = type == WM_F32 ? wm_bits_of_f32((float)value) : wm_bits_of_f64((double)value);
    } else {
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy((uint8_t *)data + index * bytes, &bits, bytes);
}

long double wm_element_nearest(wm_element type, long double value) {
    if (wm_element_is_real(type)) {
        const long double most = type == WM_F32 ? (long double)FLT_MAX : (long double)DBL_MAX;
        return fmaxl(-most, fminl(value, most));
    }
    const long double end = ldexpl(1, (int)(8 * wm_element_bytes(type)) - is_signed(type));
    return fmaxl(is_signed(type) ? -end : 0, fminl(rintl(value), end - 1));
}

bool wm_element_holds(wm_element type, long double value) {
    return wm_element_nearest(type, value) == value;
}
