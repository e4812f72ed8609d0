#include "report/page/figures.h"

#include "report/page/chart.h"
#include "report/tables/estimates.h"

#include <ctype.h>
#include <math.h>

typedef wm_interval (*row_figure)(const wm_row *row);

static wm_interval exactly(double value) {
    return (wm_interval){value, NAN, NAN};
}

static wm_interval seconds(const wm_row *row) {
    return row->time.round_count > 0 ? row->time.summary.median : exactly(NAN);
}

static wm_interval estimated(const wm_row *row) {
    return wm_forecast_range(row->forecast);
}

static wm_interval peak_share(const wm_row *row) {
    return exactly(wm_row_metric(row, "peak_bandwidth_share"));
}

static void draw_series(FILE *stream, wm_arena *arena, const wm_ladder *ladder, const char *name) {
    wm_curve *curves = NULL;
    size_t count = 0;
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_row *row = ladder->rows[i];
        for (const wm_series *series = row->series; series < row->series + row->series_count;
             series++) {
            if (strcmp(series->name, name) == 0) {
                WM_PUSH(arena, curves, count,
                        (wm_curve){row->variant, series->values, series->count});
            }
        }
    }
    const char *caption = wm_arena_format(arena, "%s over time", name);
    wm_chart_curves(stream, caption, curves, count, NULL, wm_text_count);
}

static void draw_layouts(FILE *stream, wm_arena *arena, const wm_ladder *ladder) {
    double most = 0;
    for (size_t i = 0; i < ladder->row_count; i++) {
        const wm_row *row = ladder->rows[i];
        for (const wm_placement *array = row->layout; array < row->layout + row->layout_count;
             array++) {
            most = fmax(most, (double)array->offset + (double)array->bytes);
        }
    }
    for (size_t i = 0; i < ladder->row_count; i++) {
        const char *caption = wm_arena_format(
            arena, "Shared memory of %s: where each array lies, and when it is live",
            ladder->rows[i]->variant);
        wm_chart_layout(stream, caption, ladder->rows[i]->layout, ladder->rows[i]->layout_count,
                        most);
    }
}

wm_status wm_draw_ladder(FILE *stream, wm_arena *arena, const wm_ladder *ladder, wm_error *error) {
    static const struct {
        const char *caption;
        row_figure figure;
        wm_formatter format;
    } charts[] = {
        {"Median time, with its 95% interval", seconds, wm_text_seconds},
        {"Estimated time, with its range", estimated, wm_text_estimate},
        {"Share of peak bandwidth", peak_share, wm_text_percent},

    };
    const wm_row *best = wm_ladder_best(ladder);
    wm_bar *bars = NULL;
    WM_NEW(arena, bars, ladder->row_count, error);
    fputs("<div class=\"charts\">\n", stream);
    for (size_t chart = 0; chart < WM_COUNT(charts); chart++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            const wm_row *row = ladder->rows[i];
            bars[i] = (wm_bar){row->variant, charts[chart].figure(row), &row->time, row == best};
        }
        wm_chart_bars(stream, charts[chart].caption, bars, ladder->row_count, charts[chart].format);
    }
    WM_EACH_FIGURE (figure) {
        bool varies = false;
        for (size_t i = 0; i < ladder->row_count; i++) {
            bars[i].value = exactly(wm_row_figure(ladder->rows[i], figure));
            varies |= fabs(bars[i].value.value - bars[0].value.value) > 0;
        }
        if (figure->caption != NULL && varies) {
            wm_text caption;
            snprintf(caption.text, sizeof caption.text, "%c%s", toupper(figure->caption[0]),
                     figure->caption + 1);
            wm_chart_bars(stream, caption.text, bars, ladder->row_count, wm_text_count);
        }
    }
    wm_chart_samples(stream, "Each sample against its median", bars, ladder->row_count);
    for (size_t i = 0; best != NULL && i < best->series_count; i++) {
        draw_series(stream, arena, ladder, best->series[i].name);
    }
    draw_layouts(stream, arena, ladder);
    fputs("</div>\n", stream);
    return WM_OK;
}
