/* The input of an image workload: a NIfTI file, or the phantom. */
#ifndef WM_SUITES_IMAGE_H
#define WM_SUITES_IMAGE_H

#include "input/volume.h"
#include "workload/workload.h"

/* The parameters that choose the image, for the start of a workload's list. */
#define WM_IMAGE_PARAMS(gpu_size, cpu_size)                                                        \
    WM_VOLUME_PARAMS(gpu_size, cpu_size, .optional = true,                                         \
                     .help = "the phantom's slices; one by default")

/* The same, where the last arguments give the default and the help of `slices`. */
#define WM_VOLUME_PARAMS(gpu_size, cpu_size, ...)                                                  \
    {.name = "size",                                                                               \
     .least = 1,                                                                                   \
     .most = WM_VOLUME_LARGEST_SIDE,                                                               \
     .gpu_default = (gpu_size),                                                                    \
     .cpu_default = (cpu_size),                                                                    \
     .replaced_by = {"image"},                                                                     \
     .help = "the phantom's width and height"},                                                    \
        {.name = "width",                                                                          \
         .least = 1,                                                                               \
         .most = WM_VOLUME_LARGEST_SIDE,                                                           \
         .optional = true,                                                                         \
         .replaced_by = {"image"},                                                                 \
         .help = "the phantom's width, in place of size"},                                         \
        {.name = "height",                                                                         \
         .least = 1,                                                                               \
         .most = WM_VOLUME_LARGEST_SIDE,                                                           \
         .optional = true,                                                                         \
         .replaced_by = {"image"},                                                                 \
         .help = "the phantom's height, in place of size"},                                        \
        {.name = "slices",                                                                         \
         .least = 1,                                                                               \
         .most = WM_VOLUME_LARGEST_SIDE,                                                           \
         .replaced_by = {"image"},                                                                 \
         __VA_ARGS__},                                                                             \
    {                                                                                              \
        .name = "image", .type = WM_PARAM_FILE, .optional = true,                                  \
        .help = "a NIfTI scan, in place of the phantom"                                            \
    }

/* For `plan`: reads the file, or sizes the phantom. */
wm_status wm_image_case_plan(wm_case *problem, wm_volume *volume);

/* For `fill`: writes the image's voxels. */
void wm_image_case_fill(const wm_case *problem, const wm_volume *volume, float *voxels);

/* For `dump`: writes STEM.nii. */
wm_status wm_image_case_dump(const wm_case *problem, const wm_volume *volume, const float *voxels,
                             const char *stem);

#endif
