#include "input/ncu.h"

#include "input/csv.h"

#include <ctype.h>
#include <string.h>

/* Digits, which commas may group, and perhaps a fraction of zeros. */
static bool read_count(const char *text, double *count) {
    const char *next = text;
    for (*count = 0; isdigit((unsigned char)*next) || *next == ','; next++) {
        *count = *next == ',' ? *count : 10 * *count + (*next - '0');
    }
    const size_t zeros = *next == '.' ? strspn(next + 1, "0") : 0;
    return next > text && (*next == '\0' || (zeros > 0 && zeros < 3 && next[1 + zeros] == '\0'));
}

/* A metric's name is followed by its unit and its value. */
static wm_status read_row(wm_csv *csv, const char *metric, double *total, bool *found,
                          wm_error *error) {
    int until_value = -1;
    for (bool last = false; !last; until_value--) {
        const char *field = NULL;
        double count = 0;
        WM_TRY(wm_csv_field(csv, &field, &last, error));
        until_value = strcmp(field, metric) == 0 ? 2 : until_value;
        if (until_value == 0 && !read_count(field, &count)) {
            return WM_FAIL(error, WM_BAD_INPUT, "ncu gives \"%.40s\" for %s", field, metric);
        }
        *total += count;
        *found |= until_value == 0;
    }
    return WM_OK;
}

wm_status wm_ncu_total(wm_arena *arena, const char *log, const char *metric, double *total,
                       wm_error *error) {
    const char *failure = strstr(log, "==ERROR==");
    wm_csv csv;
    bool found = false;
    if (failure != NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "ncu says %.*s", (int)strcspn(failure, "\r\n"),
                       failure);
    }
    WM_TRY(wm_csv_open(arena, log, &csv, error));
    for (*total = 0; *csv.next != '\0';) {
        if (*csv.next == '"') {
            WM_TRY(read_row(&csv, metric, total, &found, error));
        } else {
            csv.next += strcspn(csv.next, "\n");
            csv.next += *csv.next != '\0';
        }
    }
    return found ? WM_OK : WM_FAIL(error, WM_BAD_INPUT, "ncu gives no %s", metric);
}
