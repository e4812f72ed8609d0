/* The fields of a CSV file, one at a time. */
#ifndef WM_INPUT_CSV_H
#define WM_INPUT_CSV_H

#include "base/arena.h"

typedef struct {
    const char *next; /* the text has ended when this is empty */
    const char
        *separators; /* the caller may offer several; the first that follows a field is kept */
    uint32_t line;
    char separator[2];
    char *store; /* for the text of the next field */
} wm_csv;

wm_status wm_csv_open(wm_arena *arena, const char *text, wm_csv *state, wm_error *error);

/* Reads a field into the arena, without the blanks round it, and sets *last if it ends its row. */
wm_status wm_csv_field(wm_csv *state, const char **field, bool *last, wm_error *error);

#endif
