/* An image: slices of rows of floats, from a NIfTI file or generated. */
#ifndef WM_INPUT_VOLUME_H
#define WM_INPUT_VOLUME_H

#include "base/arena.h"

enum {
    WM_VOLUME_LARGEST_SIDE = 32767,
    WM_NIFTI_HEADER_BYTES = 348
};
#define WM_VOLUME_MOST_VOXELS (UINT64_C(1) << 30)

typedef struct {
    uint32_t width;
    uint32_t height;
    uint32_t depth;     /* a file's fourth and later dimensions add slices */
    uint32_t frames;    /* their product, if the file has them; otherwise 0 or 1 */
    float peak;         /* no voxel's magnitude is larger; above 0 */
    float *voxels;      /* x runs fastest; NULL for the phantom, which is drawn on demand */
    const void *header; /* the file's geometry as a NIfTI-1 header, or NULL */
} wm_volume;

static inline uint64_t wm_volume_voxels(const wm_volume *volume) {
    return (uint64_t)volume->width * volume->height * volume->depth;
}

/* Reads a .nii or .nii.gz file of NIfTI-1 or NIfTI-2 into the arena, and applies its scaling.
 * WM_BAD_INPUT names the file and the cause; a voxel that is not finite is one. */
wm_status wm_nifti_read(wm_arena *arena, const char *path, wm_volume *volume, wm_error *error);

/* Writes `voxels`, of the volume's shape and geometry, as a NIfTI-1 file of floats. */
wm_status wm_nifti_write(const char *path, const wm_volume *volume, const float *voxels,
                         wm_error *error);

/* Draws a head of the volume's shape, with seeded noise, in values from 0 to 1. */
void wm_phantom_draw(const wm_volume *volume, uint64_t seed, float *voxels);

#endif
