/* NumPy's .npy files. */
#ifndef WM_INPUT_NPY_H
#define WM_INPUT_NPY_H

#include "base/element.h"
#include "base/file.h"

enum {
    WM_NPY_MOST_AXES = 64
};

typedef struct {
    const char *name;
    wm_element type; /* booleans are u8 */
    bool opaque;     /* a type that NumPy does not know, such as bfloat16; `type` has its size */
    uint32_t rank;
    uint64_t shape[WM_NPY_MOST_AXES];
    uint64_t count;
    void *data; /* little-endian, with the last axis running fastest; it may be unaligned */
} wm_npy;

static inline bool wm_npy_is_named(const char *path) {
    return wm_path_has_suffix(path, ".npy") || wm_path_has_suffix(path, ".npz");
}

/* Both take any version, byte order and order of axes. The array lives in the arena, or in `file`,
 * which is changed. WM_BAD_INPUT names the file and the cause. */
wm_status wm_npy_read(wm_arena *arena, const char *path, wm_npy *array, wm_error *error);
wm_status wm_npy_parse(wm_arena *arena, const char *name, wm_bytes file, wm_npy *array,
                       wm_error *error);

/* Stores its elements as `type`, by value; reals are rounded. For the types that NumPy lacks,
 * integers and opaque elements of the same size are bit patterns. WM_BAD_INPUT names the first
 * element that the type does not hold. */
wm_status wm_npy_convert(const wm_npy *array, wm_element type, void *into, wm_error *error);

/* Writes one axis of `count` elements. The types that NumPy lacks become f32, which is exact. */
wm_status wm_npy_write(const char *path, wm_element type, const void *data, uint64_t count,
                       wm_error *error);

#endif
