#include "suites/patterns/terrain.h"

#include "input/npy.h"
#include "kernels/patterns/flood.h"

#include <inttypes.h>
#include <math.h>

#define FINEST_UNIT 1e-4

/* Rasters mark gaps with NaN, or with such values as -9999, -32768, 32767, 65535 and -3.4e38. */
enum {
    LOW_MARK = -9999,
    HIGH_MARK = 32767,
    HIGHEST_GROUND = FLOOD_WALL / 2
};

/* A raster's single band is often a third axis, first or last. */
static wm_status take_shape(const wm_npy *array, wm_terrain *terrain, wm_error *error) {
    const bool band_first = array->rank == 3 && array->shape[0] == 1;
    const bool band_last = array->rank == 3 && array->shape[2] == 1;
    if (array->rank != 2 && !band_first && !band_last) {
        return WM_FAIL(
            error, WM_BAD_INPUT,
            "%s: terrain needs rows and columns of one band, and its axes number %" PRIu32,
            array->name, array->rank);
    }
    terrain->height = array->shape[band_first];
    terrain->width = array->shape[band_first + 1];
    if (array->count == 0 || wm_max(terrain->width, terrain->height) > WM_AUTOMATON_LARGEST_SIDE) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%s: it has %" PRIu64 " rows of %" PRIu64 ", and a side may be 1 to %d",
                       array->name, terrain->height, terrain->width, WM_AUTOMATON_LARGEST_SIDE);
    }
    return WM_OK;
}

wm_status wm_terrain_read(wm_arena *arena, const char *path, wm_terrain *terrain, wm_error *error) {
    wm_npy array;
    *terrain = (wm_terrain){.lowest = HIGH_MARK};
    WM_TRY(wm_npy_read(arena, path, &array, error));
    WM_TRY(take_shape(&array, terrain, error));
    WM_NEW(arena, terrain->metres, array.count, error);
    WM_TRY(wm_npy_convert(&array, WM_F64, terrain->metres, error));
    double highest = LOW_MARK;
    for (double *cell = terrain->metres; cell < terrain->metres + array.count; cell++) {
        *cell = *cell > LOW_MARK && *cell < HIGH_MARK ? *cell : (double)NAN;
        terrain->lowest = fmin(terrain->lowest, *cell);
        highest = fmax(highest, *cell);
    }
    if (highest < terrain->lowest) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: no cell has a height between %d and %d metres",
                       path, LOW_MARK, HIGH_MARK);
    }
    terrain->unit = fmax(FINEST_UNIT, (highest - terrain->lowest) / HIGHEST_GROUND);
    return WM_OK;
}

void wm_terrain_lay(const wm_terrain *terrain, const wm_landscape *land) {
    for (uint64_t i = 0; i < land->grid.cells; i++) {
        const double units = (terrain->metres[i] - terrain->lowest) / terrain->unit;
        land->ground[i] = isnan(units) ? FLOOD_WALL : (int32_t)lrint(units);
        land->rain[i] = isnan(units) ? 0 : land->rain[i];
    }
}
