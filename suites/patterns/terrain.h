/* Real ground for the flood: an elevation raster, in metres, from a .npy file. */
#ifndef WM_SUITES_PATTERNS_TERRAIN_H
#define WM_SUITES_PATTERNS_TERRAIN_H

#include "suites/patterns/flood_model.h"

typedef struct {
    uint64_t width;
    uint64_t height;
    double *metres; /* NaN where the raster has no data */
    double lowest;
    double unit; /* the metres in a unit of height or depth */
} wm_terrain;

/* WM_BAD_INPUT names the file and the cause. */
wm_status wm_terrain_read(wm_arena *arena, const char *path, wm_terrain *terrain, wm_error *error);

/* Replaces the ground of a landscape of its size. A cell with no data becomes a dry wall. */
void wm_terrain_lay(const wm_terrain *terrain, const wm_landscape *land);

#endif
