/* The container in which nvcc embeds a source's PTX and machine code. */
#ifndef WM_COMPILE_FATBIN_H
#define WM_COMPILE_FATBIN_H

#include "base/file.h"

typedef struct {
    const char *data;
    size_t size;
} wm_cubin;

/* Of one that is known to be whole; 0 if it is no fatbin. */
uint64_t wm_fatbin_bytes(const void *binary);

/* An uncompressed one's machine code for this very architecture; no bytes if it has none, or
 * `binary` is NULL or PTX. */
wm_cubin wm_cubin_of(const void *binary, uint32_t arch);

/* The latest PTX that this architecture can take, or NULL. An image that is text is its own PTX.
 * WM_BAD_INPUT if the image is damaged, or the PTX is past the limit. */
wm_status wm_fatbin_ptx(wm_arena *arena, const char *image, uint64_t bytes, uint32_t arch,
                        const char **ptx, wm_error *error);

#endif
