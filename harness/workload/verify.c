#include "workload/verify.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CAP_OF_SCALE 1e-4
#define STAND_IN_FOR_NAN (-384.0L) /* which every real type holds */

enum {
    NAN_BYTE = 0xff
};

uint8_t wm_poison_byte(const wm_buffer *buffer, uint8_t pattern) {
    return wm_element_is_real(buffer->type) ? NAN_BYTE : pattern;
}

void wm_poison(const wm_buffer *buffer, uint8_t pattern, void *data) {
    const uint64_t bytes = wm_buffer_bytes(buffer);
    const wm_output output = {buffer->name, buffer->type, buffer->count};
    if (wm_element_is_real(buffer->type) || buffer->checked_against == NULL) {
        memset(data, wm_poison_byte(buffer, pattern), bytes);
        for (uint64_t i = 0; buffer->checked_against != NULL && i < buffer->count; i++) {
            if (isnan(wm_output_real(&output, buffer->expected, i))) {
                wm_element_set(buffer->type, data, i, STAND_IN_FOR_NAN);
            }
        }
        return;
    }
    uint8_t *poison = data;
    const uint8_t *expected = buffer->expected;
    for (uint64_t i = 0; i < bytes; i++) {
        poison[i] = (uint8_t)~expected[i];
    }
}

static bool is_all(const wm_buffer *buffer, const void *data, uint64_t index, uint8_t pattern) {
    const uint64_t size = wm_element_bytes(buffer->type);
    bool all = true;
    for (uint64_t i = index * size; all && i < (index + 1) * size; i++) {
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

wm_output wm_output_of(const wm_buffer *buffer) {
    wm_output output = {buffer->name, buffer->type, buffer->count, {buffer->rtol, buffer->atol, 0}};
    if (buffer->scaling == WM_SCALING_NONE || !wm_element_is_real(buffer->type)) {
        return output;
    }
    const wm_scale scale = wm_output_scale(&output, buffer->expected);
    const bool floored = buffer->scaling == WM_SCALING_FLOOR;
    if (scale.upper > 0) {
        output.tolerance.atol =
            fmin(buffer->atol, (floored ? buffer->rtol : CAP_OF_SCALE) * scale.upper);
    }
    output.tolerance.floor = floored ? scale.typical : 0;
    return output;
}

static void count_wrong(const wm_buffer *buffer, wm_mismatch found, wm_error *error) {
    wm_error_set(error,
                 "%" PRIu64 " of %" PRIu64 " elements of \"%s\" are wrong; the first, [%" PRIu64
                 "], ",
                 found.count, buffer->count, buffer->name, found.first);
}

wm_status wm_verify(const wm_buffer *buffer, const wm_output *output, const void *actual,
                    double *worst, wm_error *error) {
    const wm_mismatch found = wm_output_compare(output, actual, buffer->expected);
    *worst = found.worst;
    if (found.count == 0) {
        return WM_OK;
    }
    count_wrong(buffer, found, error);
    if (is_poison(buffer, actual, found.first)) {
        wm_error_append(error, "was not written");
    } else if (isnan(wm_element_get(buffer->type, actual, found.first))) {
        wm_error_append(error, "is NaN");
    } else {
        wm_output_explain(output, actual, buffer->expected, found.first, "should be", error);
    }
    return WM_WRONG;
}

bool wm_verify_is_weak(const wm_buffer *buffer, const wm_output *output, wm_error *why) {
    if (wm_output_compare(output, NULL, buffer->expected).count == 0) {
        wm_error_set(
            why,
            "zeros would pass as \"%s\": check the inputs' fill, the arguments and the tolerance",
            buffer->name);
        return true;
    }
    if (buffer->role == WM_ROLE_INOUT &&
        wm_output_compare(output, buffer->initial, buffer->expected).count == 0) {
        wm_error_set(why, "leaving \"%s\" untouched would pass", buffer->name);
        return true;
    }
    return false;
}

wm_status wm_verify_written(const wm_buffer *buffer, const void *first, uint8_t first_pattern,
                            const void *second, uint8_t second_pattern, wm_error *error) {
    wm_mismatch found = {0};
    for (uint64_t i = 0; i < buffer->count; i++) {
        if (is_all(buffer, first, i, wm_poison_byte(buffer, first_pattern)) &&
            is_all(buffer, second, i, wm_poison_byte(buffer, second_pattern)) &&
            found.count++ == 0) {
            found.first = i;
        }
    }
    if (found.count == 0) {
        return WM_OK;
    }
    count_wrong(buffer, found, error);
    wm_error_append(error, "was not written");
    return WM_WRONG;
}
