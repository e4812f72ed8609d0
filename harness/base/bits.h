/* Floats as bit patterns, and fields of words. */
#ifndef WM_BASE_BITS_H
#define WM_BASE_BITS_H

#include <stdint.h>
#include <string.h>

/* Multiplying by it spreads both runs and power-of-two strides evenly over the top bits. */
#define WM_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static inline float wm_f32_of(uint64_t bits) {
    const uint32_t word = (uint32_t)bits;
    float value;
    memcpy(&value, &word, sizeof value);
    return value;
}

static inline double wm_f64_of(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t wm_bits_of_f32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t wm_bits_of_f64(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A word with its lowest `count` bits set, for counts from 0 to 64. */
static inline uint64_t wm_low_bits(uint32_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The lowest `count` bits as a signed number, for counts from 1 to 64. */
static inline int64_t wm_sign_extend(uint64_t value, uint32_t count) {
    const uint32_t spare = (64 - count) & 63;
    return (int64_t)(value << spare) >> spare;
}

#endif
