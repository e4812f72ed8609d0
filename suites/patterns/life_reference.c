#include "suites/patterns/life_reference.h"

#include "base/parallel.h"

#include <string.h>

enum {
    PIECE = 4096, /* cells of a row that are worked on together */
    KEYS = 18
};

/* A cell's key is twice its live neighbours plus its own state. A rule is the spans of keys that
 * live, which vector code can test for; B3/S23 is the one span from 5 to 7. */
typedef struct {
    uint8_t first;
    uint8_t count;
} span;

typedef struct {
    const wm_automaton *grid;
    span spans[KEYS];
    size_t span_count;
    const uint8_t *from;
    uint8_t *to;
} generation;

static void list_spans(generation *step, wm_life_rule rule) {
    bool lived = false;
    for (uint32_t key = 0; key < KEYS; key++) {
        const bool lives = ((key % 2 == 0 ? rule.birth : rule.survival) >> (key / 2)) & 1;
        if (lives && !lived) {
            step->spans[step->span_count++].first = (uint8_t)key;
        }
        if (lives) {
            step->spans[step->span_count - 1].count++;
        }
        lived = lives;
    }
}

static void advance_piece(const generation *step, uint64_t y, uint64_t left, uint64_t count) {
    const uint64_t width = step->grid->width;
    const uint64_t height = step->grid->height;
    const uint8_t *above = step->from + (y + height - 1) % height * width;
    const uint8_t *row = step->from + y * width;
    const uint8_t *below = step->from + (y + 1) % height * width;
    const uint64_t west = (left + width - 1) % width;
    const uint64_t east = (left + count) % width;

    uint8_t columns[PIECE + 2];
    columns[0] = (uint8_t)(above[west] + row[west] + below[west]);
    for (uint64_t i = 0; i < count; i++) {
        columns[i + 1] = (uint8_t)(above[left + i] + row[left + i] + below[left + i]);
    }
    columns[count + 1] = (uint8_t)(above[east] + row[east] + below[east]);

    uint8_t *restrict next = step->to + y * width + left;
    memset(next, 0, count);
    for (size_t index = 0; index < step->span_count; index++) {
        const span living = step->spans[index];
        for (uint64_t i = 0; i < count; i++) {
            const uint8_t square = (uint8_t)(columns[i] + columns[i + 1] + columns[i + 2]);
            next[i] |= (uint8_t)(square + square - row[left + i] - living.first) < living.count;
        }
    }
}

static void advance_rows(void *context, uint64_t begin, uint64_t end) {
    const generation *step = context;
    for (uint64_t y = begin; y < end; y++) {
        for (uint64_t left = 0; left < step->grid->width; left += PIECE) {
            advance_piece(step, y, left, wm_min(step->grid->width - left, PIECE));
        }
    }
}

void wm_life_evolve(const wm_automaton *grid, wm_life_rule rule, const uint8_t *start,
                    uint8_t *spare, uint8_t *board) {
    generation step = {.grid = grid, .from = start};
    list_spans(&step, rule);
    if (grid->steps == 0) {
        memcpy(board, start, grid->cells);
    }
    for (uint32_t remaining = grid->steps; remaining > 0; remaining--) {
        step.to = remaining % 2 == 1 ? board : spare;
        wm_parallel_for(grid->height, grid->width, advance_rows, &step);
        step.from = step.to;
    }
}
