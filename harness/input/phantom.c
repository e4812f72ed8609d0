/* A head of nested ellipsoids, in the manner of Shepp and Logan, with proportions of our own. */
#include "base/parallel.h"
#include "base/random.h"
#include "base/sizes.h"
#include "input/volume.h"

#include <math.h>

#define NOISE 0.04

/* In a cube from -1 to 1. Each is painted over those before it. */
static const struct {
    double centre[3];
    double radius[3];
    float brightness;
} tissues[] = {
    {{0, 0, 0}, {0.74, 0.92, 1.3}, 0.90F},        /* scalp */
    {{0, 0, 0}, {0.70, 0.88, 1.25}, 0.15F},       /* skull */
    {{0, -0.01, 0}, {0.65, 0.83, 1.2}, 0.45F},    /* grey matter */
    {{0, -0.01, 0}, {0.53, 0.70, 1.0}, 0.65F},    /* white matter */
    {{-0.13, 0.05, 0}, {0.08, 0.30, 0.5}, 0.10F}, /* ventricles */
    {{0.14, 0.05, 0}, {0.09, 0.27, 0.5}, 0.10F},
    {{0.30, -0.38, 0.1}, {0.10, 0.08, 0.4}, 0.80F}, /* lesions */
    {{-0.25, -0.50, 0}, {0.03, 0.03, 0.3}, 0.35F},
};

typedef struct {
    const wm_volume *volume;
    uint64_t seed;
    float *voxels;
} canvas;

static double centred(uint64_t index, uint32_t extent) {
    return (2 * (double)index + 1) / extent - 1;
}

static void paint(float *row, uint32_t width, double y, double z) {
    for (size_t i = 0; i < WM_COUNT(tissues); i++) {
        const double down = (y - tissues[i].centre[1]) / tissues[i].radius[1];
        const double deep = (z - tissues[i].centre[2]) / tissues[i].radius[2];
        const double left = 1 - down * down - deep * deep;
        const double reach = left > 0 ? tissues[i].radius[0] * sqrt(left) : -1;
        const int64_t last = (int64_t)floor((tissues[i].centre[0] + reach + 1) * width / 2 - 0.5);
        for (int64_t x = (int64_t)ceil((tissues[i].centre[0] - reach + 1) * width / 2 - 0.5);
             x <= last; x++) {
            row[x] = tissues[i].brightness;
        }
    }
}

static void draw_rows(void *context, uint64_t begin, uint64_t end) {
    const canvas *picture = context;
    const wm_volume *volume = picture->volume;
    for (uint64_t index = begin; index < end; index++) {
        float *row = picture->voxels + index * volume->width;
        for (uint32_t x = 0; x < volume->width; x++) {
            row[x] = 0;
        }
        paint(row, volume->width, centred(index % volume->height, volume->height),
              centred(index / volume->height, volume->depth));
        wm_random random = wm_random_start(picture->seed, index);
        for (uint32_t x = 0; x < volume->width; x++) {
            row[x] += (float)(NOISE * wm_random_unit(&random));
        }
    }
}

void wm_phantom_draw(const wm_volume *volume, uint64_t seed, float *voxels) {
    canvas picture = {volume, seed, NULL};
    picture.voxels = voxels;
    wm_parallel_for((uint64_t)volume->height * volume->depth, UINT64_C(8) * volume->width,
                    draw_rows, &picture);
}
