#include "suites/image.h"

#include <inttypes.h>
#include <string.h>

wm_status wm_image_case_plan(wm_case *problem, wm_volume *volume) {
    const char *path = wm_case_file(problem, "image");
    if (path != NULL) {
        return wm_nifti_read(problem->arena, path, volume, problem->error);
    }
    *volume =
        (wm_volume){.width = (uint32_t)wm_case_side(problem, "width"),
                    .height = (uint32_t)wm_case_side(problem, "height"),
                    .depth = (uint32_t)wm_max((uint64_t)wm_case_integer(problem, "slices"), 1),
                    .peak = 1};
    if (wm_volume_voxels(volume) > WM_VOLUME_MOST_VOXELS) {
        return WM_FAIL(problem->error, WM_SKIPPED,
                       "too large: an image may have %" PRIu64 " voxels", WM_VOLUME_MOST_VOXELS);
    }
    return WM_OK;
}

void wm_image_case_fill(const wm_case *problem, const wm_volume *volume, float *voxels) {
    if (volume->voxels != NULL) {
        memcpy(voxels, volume->voxels, wm_volume_voxels(volume) * sizeof *voxels);
    } else {
        wm_phantom_draw(volume, problem->seed, voxels);
    }
}

wm_status wm_image_case_dump(const wm_case *problem, const wm_volume *volume, const float *voxels,
                             const char *stem) {
    const char *path = wm_arena_format(problem->arena, "%s.nii", stem);
    return wm_nifti_write(path, volume, voxels, problem->error);
}
