/* A table of published measurements. */
#ifndef WM_TESTS_VALIDATION_TABLE_H
#define WM_TESTS_VALIDATION_TABLE_H

#include "base/arena.h"

typedef struct {
    const char **cells; /* the heading, then each row */
    size_t columns;
    size_t rows;
} table;

wm_status table_load(wm_arena *arena, const char *corpus, const char *name, table *read,
                     wm_error *error);
/* Empty, or NaN, if there is no such column. */
const char *table_text(const table *from, size_t row, const char *column);
double table_number(const table *from, size_t row, const char *column);

/* Whether two rows differ in exactly one of the first `parameters` columns. */
bool table_are_neighbours(const table *from, size_t parameters, size_t a, size_t b);
/* Seeded rows, in short walks of one-parameter changes. A shorter list is the start of a longer. */
void table_choose(const table *from, size_t parameters, uint64_t seed, size_t *chosen,
                  size_t count);

#endif
