#include "run/verify.h"

#include "base/hash.h"
#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    NAN_BYTE = 0xff
};

void wm_poison(const wm_buffer *buffer, uint8_t pattern, void *data) {
    const uint64_t bytes = wm_buffer_bytes(buffer);
    if (wm_element_is_real(buffer->type) || buffer->checked_against == NULL) {
        memset(data, wm_element_is_real(buffer->type) ? NAN_BYTE : pattern, bytes);
        return;
    }
    uint8_t *poison = data;
    const uint8_t *expected = buffer->expected;
    for (uint64_t i = 0; i < bytes; i++) {
        poison[i] = (uint8_t)~expected[i];
    }
}

static inline double real_at(const wm_buffer *buffer, const void *data, uint64_t index) {
    return buffer->type == WM_F32 ? (double)((const float *)data)[index]
                                  : ((const double *)data)[index];
}

static inline bool passes(const wm_buffer *buffer, const void *actual, uint64_t index) {
    if (!wm_element_is_real(buffer->type)) {
        const uint64_t size = wm_element_bytes(buffer->type);
        return memcmp((const uint8_t *)actual + index * size,
                      (const uint8_t *)buffer->expected + index * size, size) == 0;
    }
    const double value = real_at(buffer, actual, index);
    const double expected = real_at(buffer, buffer->expected, index);
    return value == expected ||
           (isfinite(expected) &&
            fabs(value - expected) <= buffer->atol + buffer->rtol * fabs(expected));
}

static bool is_all(const wm_buffer *buffer, const void *data, uint64_t index, uint8_t pattern) {
    const uint64_t size = wm_element_bytes(buffer->type);
    bool all = true;
    for (uint64_t i = index * size; i < (index + 1) * size; i++) {
        all &= ((const uint8_t *)data)[i] == pattern;
    }
    return all;
}

static bool is_poison(const wm_buffer *buffer, const void *actual, uint64_t index) {
    const uint64_t size = wm_element_bytes(buffer->type);
    wm_buffer element = *buffer;
    uint64_t poison = 0;
    element.count = 1;
    element.expected = (uint8_t *)buffer->expected + index * size;
    wm_poison(&element, 0, &poison);
    return buffer->role == WM_ROLE_OUT &&
           memcmp(&poison, (const uint8_t *)actual + index * size, size) == 0;
}

wm_status wm_verify(const wm_buffer *buffer, const void *actual, wm_error *error) {
    const bool real = wm_element_is_real(buffer->type);
    if (!real && memcmp(actual, buffer->expected, wm_buffer_bytes(buffer)) == 0) {
        return WM_OK;
    }
    uint64_t wrong = 0;
    uint64_t first = 0;
    for (uint64_t i = 0; i < buffer->count; i++) {
        if (!passes(buffer, actual, i) && wrong++ == 0) {
            first = i;
        }
    }
    if (wrong == 0) {
        return WM_OK;
    }
    const long double value = wm_element_get(buffer->type, actual, first);
    const long double expected = wm_element_get(buffer->type, buffer->expected, first);
    const int digits = buffer->type == WM_F32 ? 9 : real ? 17 : 20;
    wm_error_set(error,
                 "%" PRIu64 " of %" PRIu64 " elements of \"%s\" are wrong; the first, [%" PRIu64
                 "], ",
                 wrong, buffer->count, buffer->name, first);
    if (is_poison(buffer, actual, first)) {
        wm_error_append(error, "was not written");
    } else if (isnan(value)) {
        wm_error_append(error, "is NaN");
    } else {
        wm_error_append(error, "is %.*Lg and should be %.*Lg", digits, value, digits, expected);
        if (real) {
            wm_error_append(error, " (rtol %g, atol %g)", buffer->rtol, buffer->atol);
        }
    }
    return WM_WRONG;
}

wm_status wm_verify_written(const wm_buffer *buffer, const void *first, uint8_t first_pattern,
                            const void *second, uint8_t second_pattern, wm_error *error) {
    for (uint64_t i = 0; i < buffer->count; i++) {
        if (is_all(buffer, first, i, first_pattern) && is_all(buffer, second, i, second_pattern)) {
            return WM_FAIL(error, WM_WRONG, "element [%" PRIu64 "] of \"%s\" was not written", i,
                           buffer->name);
        }
    }
    return WM_OK;
}

wm_status wm_digest_output(wm_arena *arena, const wm_buffer *buffer, const void *data,
                           wm_digest *digest, wm_error *error) {
    *digest = (wm_digest){.name = buffer->name, .sum = NAN, .norm = NAN};
    WM_NEED(digest->hash = wm_arena_format(
                arena, "%s", wm_hash_format(wm_hash_bytes(0, data, wm_buffer_bytes(buffer))).text),
            error);
    if (wm_element_is_real(buffer->type)) {
        double sum = 0;
        double squares = 0;
        for (uint64_t i = 0; i < buffer->count; i++) {
            const double value = real_at(buffer, data, i);
            sum += value;
            squares += value * value;
            digest->projection += value * (double)(1 - 2 * (int)(wm_mix(i) & 1));
        }
        digest->sum = sum;
        digest->norm = sqrt(squares);
        digest->tolerance =
            buffer->rtol * digest->norm + buffer->atol * sqrt((double)buffer->count);
    }
    return WM_OK;
}
