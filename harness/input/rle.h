/* Patterns for Life-like automata, in the run-length format that Golly and LifeWiki use. */
#ifndef WM_INPUT_RLE_H
#define WM_INPUT_RLE_H

#include "base/arena.h"

enum {
    WM_RLE_LARGEST_SIDE = 1 << 24 /* also the longest run */
};

/* Bit n is set if a cell with n live neighbours is born, or survives. */
typedef struct {
    uint16_t birth;
    uint16_t survival;
} wm_life_rule;

#define WM_RULE_CONWAY ((wm_life_rule){.birth = 1 << 3, .survival = 1 << 2 | 1 << 3})

typedef struct {
    uint32_t width; /* the header's; where that is absent or 0, as far as the live cells reach */
    uint32_t height;
    uint32_t torus_width; /* that the rule names, or 0 */
    uint32_t torus_height;
    uint64_t population;
    wm_life_rule rule; /* B3/S23 unless the text names another */
    const char *runs;  /* the checked text after the header, up to `end` */
    const char *end;
} wm_rle_pattern;

/* Checks `size` bytes, which need no NUL after them and must outlive the pattern. Takes linear time
 * and no memory. WM_BAD_INPUT says "NAME:LINE:COLUMN: cause". */
wm_status wm_rle_parse(const char *name, const char *text, size_t size, wm_rle_pattern *pattern,
                       wm_error *error);

/* The same for a file of at most WM_LIMIT_TEXT_BYTES, whose text goes in the arena. */
wm_status wm_rle_read(wm_arena *arena, const char *path, wm_rle_pattern *pattern, wm_error *error);

/* Writes 1 for each live cell and leaves the rest. The top left cell is `corner`, and rows are
 * `pitch` bytes apart. */
void wm_rle_draw(const wm_rle_pattern *pattern, uint8_t *corner, uint64_t pitch);

#endif
