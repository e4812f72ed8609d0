#include "base/element.h"

#include "base/bits.h"
#include "base/real.h"

#include <math.h>
#include <stdlib.h>

const char *const wm_element_names[WM_ELEMENT_COUNT + 1] = {"u8",  "i8",   "u16",  "i16",  "u32",
                                                            "i32", "u64",  "i64",  "f32",  "f64",
                                                            "f16", "bf16", "e4m3", "e5m2", NULL};

static bool is_signed(wm_element type) {
    return type % 2 == 1;
}

static wm_real_format format_of(wm_element type) {
    _Static_assert(WM_E5M2 - WM_F32 == WM_REAL_E5M2, "reals and their formats are in one order");
    return (wm_real_format)(type - WM_F32);
}

/* A copy of a fixed size is one move. */
static uint64_t bits_at(const uint8_t *element, uint32_t bytes) {
    uint16_t half = 0;
    uint32_t word = 0;
    uint64_t whole = 0;
    switch (bytes) {
    case 1:
        return *element;
    case 2:
        memcpy(&half, element, sizeof half);
        return half;
    case 4:
        memcpy(&word, element, sizeof word);
        return word;
    default:
        memcpy(&whole, element, sizeof whole);
        return whole;
    }
}

long double wm_element_get(wm_element type, const void *data, uint64_t index) {
    const uint32_t bytes = wm_element_bytes(type);
    const uint64_t bits = bits_at((const uint8_t *)data + index * bytes, bytes);
    if (wm_element_is_real(type)) {
        return wm_real_decode(format_of(type), bits);
    }
    return is_signed(type) ? (long double)wm_sign_extend(bits, 8 * bytes) : (long double)bits;
}

void wm_element_set(wm_element type, void *data, uint64_t index, long double value) {
    const uint32_t bytes = wm_element_bytes(type);
    uint64_t bits = 0;
    if (wm_element_is_narrow(type)) {
        bits = wm_real_encode(format_of(type), value, FE_TONEAREST);
    } else if (wm_element_is_real(type)) {
        bits = type == WM_F32 ? wm_bits_of_f32((float)value) : wm_bits_of_f64((double)value);
    } else {
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    }
    memcpy((uint8_t *)data + index * bytes, &bits, bytes);
}

long double wm_element_nearest(wm_element type, long double value) {
    if (wm_element_is_real(type)) {
        return wm_real_saturate(format_of(type), value);
    }
    const long double end = ldexpl(1, (int)(8 * wm_element_bytes(type)) - is_signed(type));
    return fmaxl(is_signed(type) ? -end : 0, fminl(rintl(value), end - 1));
}

bool wm_element_holds(wm_element type, long double value) {
    return wm_element_nearest(type, value) == value;
}

static int by_value(const void *left, const void *right, void *type) {
    const long double a = wm_element_get(*(const wm_element *)type, left, 0);
    const long double b = wm_element_get(*(const wm_element *)type, right, 0);
    return isnan(a) || isnan(b) ? (isnan(a) != 0) - (isnan(b) != 0) : (a > b) - (a < b);
}

void wm_elements_sort(wm_element type, void *data, uint64_t count) {
    qsort_r(data, count, wm_element_bytes(type), by_value, &type);
}
