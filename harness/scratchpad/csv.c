#include "scratchpad/csv.h"

#include "base/map.h"
#include "base/sizes.h"
#include "input/csv.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum {
    ID,
    LOWER,
    UPPER,
    SIZE,
    ALIGNMENT, /* the one that is optional */
    COLUMNS
} column;

static const char *const column_names[COLUMNS] = {"id", "lower", "upper", "size", "alignment"};

typedef struct {
    wm_arena *arena;
    wm_error *error;
    wm_csv csv;
    uint32_t row_line;
    size_t places[COLUMNS]; /* in a row, from 1; 0 for a column that is missing */
    size_t width;           /* of the heading */
    wm_map lines;           /* of the ids */
} reader;

/* Leaves the width 0 after a row that names no column, such as a title. */
static wm_status read_heading(reader *state) {
    size_t count = 0;
    bool named = false;
    state->csv.separators = ",;\t";
    for (bool last = false; !last;) {
        const char *field = NULL;
        WM_TRY(wm_csv_field(&state->csv, &field, &last, state->error));
        count++;
        for (column i = ID; i < COLUMNS; i++) {
            if (strcasecmp(field, column_names[i]) != 0) {
                continue;
            }
            if (state->places[i] != 0) {
                return WM_FAIL(state->error, WM_BAD_INPUT, "two columns are named \"%s\"", field);
            }
            state->places[i] = count;
            named = true;
        }
    }
    for (column i = ID; i < ALIGNMENT && named; i++) {
        if (state->places[i] == 0) {
            return WM_FAIL(state->error, WM_BAD_INPUT,
                           "the heading has no column \"%s\"; it needs id,lower,upper,size",
                           column_names[i]);
        }
    }
    state->width = named ? count : 0;
    return WM_OK;
}

static wm_status read_number(const reader *state, column which, const char *field, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(field, &end, 10);
    /* A cell may show decimals; but 1.000 may mean a thousand. */
    const bool decimals = strcmp(end, ".0") == 0 || strcmp(end, ".00") == 0;
    if (end == field || (*end != '\0' && !decimals) || errno != 0) {
        return WM_FAIL(state->error, WM_BAD_INPUT,
                       "%s is \"%.40s\", which is not a whole number of 64 bits",
                       column_names[which], field);
    }
    if (which >= SIZE && (*value < 1 || (uint64_t)*value > WM_PLAN_LARGEST_SIZE)) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "%s is %s, and must be from 1 to 2^48",
                       column_names[which], field);
    }
    return WM_OK;
}

static wm_status add_buffer(reader *state, const char *const *fields, wm_plan *plan) {
    int64_t values[COLUMNS] = {[ALIGNMENT] = 1};
    for (column i = ID; i < COLUMNS; i++) {
        if (*fields[i] == '\0' && i != ALIGNMENT) {
            return WM_FAIL(state->error, WM_BAD_INPUT, "the row has no %s", column_names[i]);
        }
        if (i != ID && *fields[i] != '\0') {
            WM_TRY(read_number(state, i, fields[i], &values[i]));
        }
    }
    if (values[UPPER] <= values[LOWER]) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "upper (%s) must be above lower (%s)",
                       fields[UPPER], fields[LOWER]);
    }
    if (plan->count == WM_PLAN_MOST_BUFFERS) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "more than the limit of %d buffers",
                       WM_PLAN_MOST_BUFFERS);
    }
    uint64_t *line = wm_map_insert(&state->lines, state->arena, fields[ID], strlen(fields[ID]));
    if (*line != 0) {
        return WM_FAIL(state->error, WM_BAD_INPUT, "the id \"%.40s\" is also on line %" PRIu64,
                       fields[ID], *line);
    }
    *line = state->row_line;
    WM_PUSH(state->arena, plan->buffers, plan->count,
            (wm_plan_buffer){fields[ID], (uint64_t)values[SIZE], (uint64_t)values[ALIGNMENT],
                             values[LOWER], values[UPPER], 0});
    return WM_OK;
}

static wm_status read_row(reader *state, wm_plan *plan) {
    const char *fields[COLUMNS] = {"", "", "", "", ""};
    size_t count = 0;
    bool empty = true;
    for (bool last = false; !last;) {
        const char *field = NULL;
        WM_TRY(wm_csv_field(&state->csv, &field, &last, state->error));
        empty &= *field == '\0';
        if (++count > state->width && *field != '\0') {
            return WM_FAIL(state->error, WM_BAD_INPUT,
                           "the row has more fields than the heading's %zu", state->width);
        }
        for (column i = ID; i < COLUMNS; i++) {
            fields[i] = state->places[i] == count ? field : fields[i];
        }
    }
    if (fnmatch("?(grand |sub)@(total|sum)?(s)?(:)", fields[ID], FNM_EXTMATCH | FNM_CASEFOLD) ==
        0) {
        return WM_FAIL(state->error, WM_BAD_INPUT,
                       "\"%s\" looks like a spreadsheet's sum; remove the row, or if it is a "
                       "buffer, rename it",
                       fields[ID]);
    }
    return empty ? WM_OK : add_buffer(state, fields, plan);
}

wm_status wm_lifetimes_parse(wm_arena *arena, const char *name, const char *text, wm_plan *plan,
                             wm_error *error) {
    reader state = {.arena = arena, .error = error};
    *plan = (wm_plan){.name = name};
    WM_TRY(wm_csv_open(arena, text, &state.csv, error));
    while (*state.csv.next != '\0') {
        state.row_line = state.csv.line;
        WM_TRY_AT(state.width == 0 ? read_heading(&state) : read_row(&state, plan), error,
                  "%s: line %u", name, state.row_line);
    }
    if (plan->count == 0) {
        return WM_FAIL(
            error, WM_BAD_INPUT,
            "%s: no buffers; it needs the heading id,lower,upper,size and a row for each", name);
    }
    return WM_OK;
}

static void write_id(FILE *stream, const char *id) {
    const char *quote = strpbrk(id, ",\"\r\n") != NULL ? "\"" : "";
    fputs(quote, stream);
    for (; *id != '\0'; id++) {
        fprintf(stream, *id == '"' ? "\"%c" : "%c", *id);
    }
    fputs(quote, stream);
}

void wm_lifetimes_write(FILE *stream, const wm_plan *plan) {
    bool aligned = false;
    for (uint32_t i = 0; i < plan->count; i++) {
        aligned |= plan->buffers[i].alignment > 1;
    }
    fprintf(stream, "id,lower,upper,size,%soffset\n", aligned ? "alignment," : "");
    for (uint32_t i = 0; i < plan->count; i++) {
        const wm_plan_buffer *buffer = &plan->buffers[i];
        write_id(stream, buffer->name);
        fprintf(stream, ",%" PRId64 ",%" PRId64 ",%" PRIu64, buffer->lower, buffer->upper,
                buffer->size);
        if (aligned) {
            fprintf(stream, ",%" PRIu64, buffer->alignment);
        }
        fprintf(stream, ",%" PRIu64 "\n", buffer->offset);
    }
}
