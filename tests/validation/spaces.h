/* The published tuning spaces, and our kernels that stand in for theirs. */
#ifndef WM_TESTS_VALIDATION_SPACES_H
#define WM_TESTS_VALIDATION_SPACES_H

#include "card/shape.h"
#include "tests/validation/table.h"

typedef enum {
    CONVOLUTION,
    GEMM,
    POLYGON,
    FAMILIES
} family;

typedef struct {
    const char *file;
    const char *card;
    family kind;
    size_t parameters; /* its first columns */
} space;

enum {
    SPACES = 4,
    SIDE = 4096
};

extern const space spaces[SPACES];
extern const space polygon_space; /* only its order counts */
extern const space counted_space; /* the first, for its counters */

/* L2's counter includes spills and code. Whether the published row has neither. */
bool space_counts_loads_alone(const table *rows, size_t row);

typedef enum {
    ZEROS,
    RANDOM_BYTES,
    DISTANCES, /* words below 200 */
    NORMAL_FLOATS
} content;

/* One launch of a kernel whose arguments are `buffers` arrays and then, perhaps, a number. */
typedef struct {
    const char *source;
    const char *macros; /* lines of #define */
    const char *kernel;
    wm_shape shape;
    uint64_t buffer_bytes;
    size_t buffers;
    int32_t number;
    content first; /* buffer's; the others hold zeros */
    bool profiled; /* by `locality` too */
} experiment;

wm_status space_experiment(wm_arena *arena, const space *of, const table *rows, size_t row,
                           uint32_t side, experiment *made, wm_error *error);

#endif
