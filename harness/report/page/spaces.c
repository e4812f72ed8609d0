/* Tuning spaces: how a variant's points fare, against each of its parameters. */
#include "report/page/chart.h"
#include "report/page/sections.h"
#include "result/keys.h"

#include <stdlib.h>

enum {
    MOST_SPACES = 40,
    LONGEST_WORD = 64
};

typedef struct {
    char value[LONGEST_WORD];
    double cost;
} point;

/* Of a point named NAME[a=1,b=2]. False if it has no such parameter. */
static bool read_setting(const wm_row *row, size_t index, char *name, char *value) {
    const char *next = strrchr(row->variant, '[');
    for (; next != NULL && index > 0; index--) {
        next = strchr(next + 1, ',');
    }
    return next != NULL && sscanf(next + 1, " %63[^=]=%63[^],]", name, value) == 2;
}

static int by_value_then_cost(const void *left, const void *right) {
    const point *a = left;
    const point *b = right;
    const int order = strverscmp(a->value, b->value);
    return order != 0 ? order : (a->cost > b->cost) - (a->cost < b->cost);
}

static bool is_point_of(const wm_row *row, const char *tuned) {
    return row->tuned != NULL && strcmp(row->tuned, tuned) == 0;
}

static wm_status draw_parameter(FILE *stream, wm_arena *arena, const wm_ladder *ladder,
                                const wm_row *best, size_t index, wm_error *error) {
    char name[LONGEST_WORD] = "";
    point *points = NULL;
    const char **ticks = NULL;
    double *lines = NULL;
    size_t count = 0;
    size_t values = 0;
    WM_NEW(arena, points, ladder->row_count, error);
    WM_NEW(arena, ticks, ladder->row_count, error);
    WM_NEW(arena, lines, 2 * ladder->row_count, error);
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_row *row = ladder->rows[i];
        points[count].cost = wm_row_rank(row);
        count += is_point_of(row, best->tuned) && isfinite(points[count].cost) &&
                 read_setting(row, index, name, points[count].value);
    }
    qsort(points, count, sizeof *points, by_value_then_cost);
    for (size_t start = 0, end = 0; start < count; start = end, values++) {
        while (end < count && strcmp(points[end].value, points[start].value) == 0) {
            end++;
        }
        ticks[values] = points[start].value;
        lines[values] = points[start].cost;
        lines[ladder->row_count + values] =
            (points[(start + end - 1) / 2].cost + points[(start + end) / 2].cost) / 2;
    }
    const wm_curve curves[] = {{"the best point with this value", lines, values},
                               {"the median one", lines + ladder->row_count, values}};
    const bool timed = best->time.round_count > 0;
    wm_error caption;
    wm_error_set(&caption, "%s against %s",
                 timed                    ? "Median time"
                 : best->forecast != NULL ? "Estimated time"
                                          : "Instructions",
                 name);
    wm_chart_curves(stream, caption.text, curves, values == count ? 1 : 2, ticks,
                    timed                    ? wm_text_seconds
                    : best->forecast != NULL ? wm_text_estimate
                                             : wm_text_count);
    return WM_OK;
}

static wm_status print_space(FILE *stream, wm_arena *arena, const wm_ladder *ladder,
                             const wm_row *best, wm_error *error) {
    const char *tuned = best->tuned;
    char words[2][LONGEST_WORD];
    size_t points = 0;
    size_t failed = 0;
    size_t near = 0;
    double worst = 0;
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_row *row = ladder->rows[i];
        best = is_point_of(row, tuned) && wm_row_rank(row) < wm_row_rank(best) ? row : best;
    }
    for (size_t i = 0; i < ladder->row_count; i++) {
        const double cost = wm_row_rank(ladder->rows[i]) / wm_row_rank(best);
        if (is_point_of(ladder->rows[i], tuned)) {
            points++;
            failed += !wm_row_is_sound(ladder->rows[i]);
            near += cost < WM_TOO_CLOSE && ladder->rows[i] != best;
            worst = isfinite(cost) ? fmax(worst, cost) : worst;
        }
    }
    wm_print_heading(stream, WM_STYLE_HTML, "%s, %s, on %s", wm_case_name(best).text, tuned,
                     ladder->device->name);
    wm_print_note(
        stream, WM_STYLE_HTML,
        "Of %s, the best is %s. Within a tenth of it: %zu more. The worst costs %s as much. "
        "Skipped or failed: %zu.",
        wm_text_amount(points, "point").text, best->variant, near, wm_text_ratio(worst).text,
        failed);
    fputs("<div class=\"charts\">\n", stream);
    for (size_t i = 0; i < WM_LIMIT_PARAMS && read_setting(best, i, words[0], words[1]); i++) {
        WM_TRY(draw_parameter(stream, arena, ladder, best, i, error));
    }
    fputs("</div>\n", stream);
    return WM_OK;
}

wm_status wm_section_tuning(FILE *stream, const wm_report *report, wm_error *error) {
    size_t spaces = 0;
    for (size_t i = 0; i < report->ladders.count && spaces < MOST_SPACES; i++) {
        const wm_ladder *ladder = &report->ladders.items[i];
        const char *last = "";
        /* A variant's points stand together. */
        for (size_t j = 0; j < ladder->row_count && spaces < MOST_SPACES; j++) {
            const wm_row *row = ladder->rows[j];
            if (row->tuned != NULL && !is_point_of(row, last) && isfinite(wm_row_rank(row))) {
                WM_TRY(print_space(stream, report->arena, ladder, row, error));
                last = row->tuned;
                spaces++;
            }
        }
    }
    return WM_OK;
}
