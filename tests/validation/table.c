#include "tests/validation/table.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    WALK = 4
};

wm_status table_load(wm_arena *arena, const char *corpus, const char *name, table *read,
                     wm_error *error) {
    const char *path = wm_arena_format(arena, "%s/timings/%s", corpus, name);
    wm_bytes text;
    size_t count = 0;
    *read = (table){.columns = 1};
    WM_NEED(path, error);
    WM_TRY(wm_file_read_text(arena, path, WM_LIMIT_TEXT_BYTES, &text, error));
    for (const char *next = text.data; *next != '\0' && *next != '\n'; next++) {
        read->columns += *next == ',';
    }
    for (char *rest = text.data; rest != NULL && *rest != '\0';) {
        WM_PUSH(arena, read->cells, count, strsep(&rest, ",\n"));
    }
    read->rows = count / read->columns - 1;
    return count > read->columns ? WM_OK : WM_FAIL(error, WM_BAD_INPUT, "%s has no rows", path);
}

const char *table_text(const table *from, size_t row, const char *column) {
    for (size_t i = 0; i < from->columns; i++) {
        if (strcmp(from->cells[i], column) == 0) {
            return from->cells[(row + 1) * from->columns + i];
        }
    }
    return "";
}

double table_number(const table *from, size_t row, const char *column) {
    const char *text = table_text(from, row, column);
    return text[0] == '\0' ? (double)NAN : strtod(text, NULL);
}

bool table_are_neighbours(const table *from, size_t parameters, size_t a, size_t b) {
    size_t differences = 0;
    for (size_t i = 0; i < parameters; i++) {
        differences += strcmp(from->cells[(a + 1) * from->columns + i],
                              from->cells[(b + 1) * from->columns + i]) != 0;
    }
    return differences == 1;
}

void table_choose(const table *from, size_t parameters, uint64_t seed, size_t *chosen,
                  size_t count) {
    wm_random random = wm_random_start(seed, from->rows);
    for (size_t i = 0; i < count; i++) {
        uint64_t best = 0;
        for (size_t row = 0; row < from->rows; row++) {
            const bool next =
                i % WALK != 0 && table_are_neighbours(from, parameters, chosen[i - 1], row);
            uint64_t score = (wm_random_next(&random) >> 1 | 1) | (uint64_t)next << 63;
            for (size_t earlier = 0; earlier < i; earlier++) {
                score = chosen[earlier] == row ? 0 : score;
            }
            chosen[i] = score > best ? row : chosen[i];
            best = wm_max(best, score);
        }
    }
}
