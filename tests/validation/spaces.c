#include "tests/validation/spaces.h"

#include "base/sizes.h"
#include "model/demand.h"

#include <ctype.h>
#include <math.h>

enum {
    HALO = 14,
    POINTS = 20000000
};

const space spaces[SPACES] = {{"convolution-a.csv", "rtx2080ti", CONVOLUTION, 5},
                              {"convolution-a.csv", "rtx3090", CONVOLUTION, 5},
                              {"convolution-b.csv", "a4000", CONVOLUTION, 7},
                              {"gemm.csv", "rtx2080ti", GEMM, 10}};

const space polygon_space = {"polygon.csv", "rtx3090", POLYGON, 4};

const space counted_space = {"convolution-a.csv", "rtx2080ti", CONVOLUTION, 5};

bool space_counts_loads_alone(const table *rows, size_t row) {
    const double across = table_number(rows, row, "block_x");
    const double down = table_number(rows, row, "block_y");
    const double warps = ceil(across * down / WM_WARP_SIZE) *
                         ceil(SIDE / across / table_number(rows, row, "tile_x")) *
                         ceil(SIDE / down / table_number(rows, row, "tile_y"));
    return table_number(rows, row, "local_load_sectors") == 0 &&
           table_number(rows, row, "instructions") / warps <= wm_cached_instructions(75);
}

static experiment polygon_experiment(const table *rows, size_t row, const char *macros) {
    const double threads = table_number(rows, row, "block");
    const double blocks = ceil(POINTS / threads / table_number(rows, row, "tile"));
    return (experiment){"tests/validation/polygon.cu",
                        macros,
                        "inside",
                        {{(uint32_t)blocks, 1, 1}, {(uint32_t)threads, 1, 1}},
                        2 * sizeof(float) * POINTS,
                        2,
                        POINTS,
                        NORMAL_FLOATS};
}

wm_status space_experiment(wm_arena *arena, const space *of, const table *rows, size_t row,
                           uint32_t side, experiment *made, wm_error *error) {
    const bool convolves = of->kind == CONVOLUTION;
    const bool always_staged = convolves && isnan(table_number(rows, row, "staged"));
    const char *macros =
        wm_arena_format(arena, "#define SIDE %u\n%s", side,
                        always_staged ? "#define STAGED 1\n#define PADDED 0\n" : "");
    for (size_t i = 0; i < of->parameters && macros != NULL; i++) {
        char name[32] = "";
        for (size_t k = 0; k + 1 < sizeof name && rows->cells[i][k] != '\0'; k++) {
            name[k] = (char)toupper(rows->cells[i][k]);
        }
        macros = wm_arena_format(arena, "%s#define %s %.0f\n", macros, name,
                                 table_number(rows, row, rows->cells[i]));
    }
    WM_NEED(macros, error);
    if (of->kind == POLYGON) {
        *made = polygon_experiment(rows, row, macros);
        return WM_OK;
    }
    const double across = table_number(rows, row, "block_x");
    const double down = table_number(rows, row, "block_y");
    const double width =
        convolves ? across * table_number(rows, row, "tile_x") : table_number(rows, row, "tile_m");
    const double height =
        convolves ? down * table_number(rows, row, "tile_y") : table_number(rows, row, "tile_n");
    const uint64_t pitch = side + (convolves ? HALO : 0);
    *made = (experiment){.source = convolves ? "tests/validation/convolution.cu"
                                             : "tests/validation/gemm.cu",
                         .macros = macros,
                         .kernel = convolves ? "convolve" : "multiply",
                         .shape = {{(uint32_t)ceil(side / width), (uint32_t)ceil(side / height), 1},
                                   {(uint32_t)across, (uint32_t)down, 1}},
                         .buffer_bytes = pitch * pitch * sizeof(float),
                         .buffers = convolves ? 2 : 3,
                         .number = (int32_t)side,
                         .profiled = of == spaces || of == &counted_space};
    return WM_OK;
}
