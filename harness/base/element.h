/* The types of a buffer's elements. */
#ifndef WM_BASE_ELEMENT_H
#define WM_BASE_ELEMENT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WM_U8,
    WM_I8,
    WM_U16,
    WM_I16,
    WM_U32,
    WM_I32,
    WM_U64,
    WM_I64,
    WM_F32,
    WM_F64,
    WM_F16,
    WM_BF16,
    WM_E4M3,
    WM_E5M2,
    WM_ELEMENT_COUNT
} wm_element;

/* By wm_element; ends with NULL. */
extern const char *const wm_element_names[WM_ELEMENT_COUNT + 1];

static inline bool wm_element_is_real(wm_element type) {
    return type >= WM_F32;
}

/* A real of fewer than 32 bits. */
static inline bool wm_element_is_narrow(wm_element type) {
    return type >= WM_F16 && type <= WM_E5M2;
}

static inline uint32_t wm_element_bytes(wm_element type) {
    if (wm_element_is_narrow(type)) {
        return type <= WM_BF16 ? 2 : 1;
    }
    return wm_element_is_real(type) ? 4U << (type - WM_F32) : 1U << (type / 2);
}

/* A long double holds every value of every type exactly. */
long double wm_element_get(wm_element type, const void *data, uint64_t index);

/* An integer that does not fit wraps round. */
void wm_element_set(wm_element type, void *data, uint64_t index, long double value);

/* From the least up; NaN comes last. */
void wm_elements_sort(wm_element type, void *data, uint64_t count);

/* Whether the type holds the value: exactly for an integer, without overflow for a real. */
bool wm_element_holds(wm_element type, long double value);

/* The value, brought within the type's range, and rounded for an integer. */
long double wm_element_nearest(wm_element type, long double value);

#endif
