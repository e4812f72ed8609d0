#include "report/page/chart.h"

#include "report/page/svg.h"

#include <math.h>

enum {
    LABEL_WIDTH = 132,
    VALUE_WIDTH = 66,
    ROW_HEIGHT = 20,
    PLOT_HEIGHT = 150,
    AXIS_WIDTH = 64,
    MARGIN = 10,
    MOST_TICKS = 8,
    MOST_MARKS = 300
};

static double row_middle(size_t row) {
    return ((double)row + 0.5) * ROW_HEIGHT;
}

void wm_chart_bars(FILE *stream, const char *caption, const wm_bar *bars, size_t count,
                   wm_formatter format) {
    double most = 0;
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        rows += isfinite(bars[i].value.value) != 0;
        most = isfinite(bars[i].value.value)
                   ? fmax(most, fmax(bars[i].value.value, bars[i].value.high))
                   : most;
    }
    if (!(most > 0)) {
        return;
    }
    const double scale = (WM_SVG_WIDTH - LABEL_WIDTH - VALUE_WIDTH) / most;
    wm_svg_open(stream, caption, rows * ROW_HEIGHT);
    for (size_t i = 0, row = 0; i < count; i++) {
        const wm_interval value = bars[i].value;
        if (!isfinite(value.value)) {
            continue;
        }
        const double y = row_middle(row++);
        wm_svg_text(stream, LABEL_WIDTH - 6, y, "end", bars[i].label);
        fprintf(stream,
                "<rect class=\"%s\" x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"13\" rx=\"2\"/>",
                bars[i].stressed ? "c0" : "quiet", LABEL_WIDTH, y - 6.5,
                fmax(value.value, 0) * scale);
        if (isfinite(value.low) && isfinite(value.high)) {
            fprintf(stream, "<path class=\"whisker\" d=\"M%.1f %.1fv8m0 -4H%.1fm0 -4v8\"/>",
                    LABEL_WIDTH + value.low * scale, y - 4, LABEL_WIDTH + value.high * scale);
        }
        wm_svg_text(stream, LABEL_WIDTH + fmax(value.value, value.high) * scale + 5, y, "start",
                    format(value.value).text);
    }
    fputs("</svg></figure>\n", stream);
}

static void put_marks(FILE *stream, const wm_time *time, double middle, double scale, double y) {
    const size_t step = time->round_count / MOST_MARKS + 1;
    fputs("<path class=\"marks\" d=\"", stream);
    for (size_t round = 0; round < time->round_count; round += step) {
        for (size_t i = 0; i < wm_min(time->rounds[round].count, MOST_MARKS); i++) {
            fprintf(stream, "M%.1f %.0fv12",
                    middle +
                        scale * log(time->rounds[round].samples[i] / time->summary.median.value),
                    y - 6);
        }
    }
    fputs("\"/>", stream);
}

void wm_chart_samples(FILE *stream, const char *caption, const wm_bar *bars, size_t count) {
    double reach = log(1.02);
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        const wm_summary *summary = &bars[i].marks->summary;
        if (bars[i].marks->round_count > 1) {
            reach = fmax(reach, fmax(log(summary->max / summary->median.value),
                                     log(summary->median.value / summary->min)));
            rows++;
        }
    }
    if (rows == 0) {
        return;
    }
    const double half = (WM_SVG_WIDTH - LABEL_WIDTH - 2 * MARGIN) / 2.0;
    const double middle = LABEL_WIDTH + MARGIN + half;
    wm_svg_open(stream, caption, (rows + 1) * ROW_HEIGHT);
    fprintf(stream, "<path class=\"axis\" d=\"M%.1f 0V%zu\"/>", middle, rows * ROW_HEIGHT);
    for (size_t i = 0, row = 0; i < count; i++) {
        if (bars[i].marks->round_count > 1) {
            wm_svg_text(stream, LABEL_WIDTH - 6, row_middle(row), "end", bars[i].label);
            put_marks(stream, bars[i].marks, middle, half / reach, row_middle(row++));
        }
    }
    wm_svg_text(stream, middle - half, row_middle(rows), "start", wm_text_ratio(exp(-reach)).text);
    wm_svg_text(stream, middle, row_middle(rows), "middle", "median");
    wm_svg_text(stream, middle + half, row_middle(rows), "end", wm_text_ratio(exp(reach)).text);
    fputs("</svg></figure>\n", stream);
}

static double height_of(double value, double most) {
    return MARGIN + PLOT_HEIGHT * (1 - value / most);
}

static void put_axes(FILE *stream, double most, wm_formatter format) {
    for (int step = 0; step <= 2; step++) {
        const double y = height_of(most * step / 2, most);
        fprintf(stream, "<path class=\"axis\" d=\"M%d %.1fH%d\"/>", AXIS_WIDTH, y, WM_SVG_WIDTH);
        wm_svg_text(stream, AXIS_WIDTH - 5, y, "end", format(most * step / 2).text);
    }
}

static double across(size_t index, size_t points) {
    return AXIS_WIDTH + 2 * MARGIN +
           (WM_SVG_WIDTH - AXIS_WIDTH - 4 * MARGIN) * (double)index / (double)wm_max(points - 1, 1);
}

static void put_curve(FILE *stream, const wm_curve *curve, size_t colour, size_t points,
                      double most) {
    bool drawing = false;
    fprintf(stream, "<path class=\"curve s%zu\" d=\"", colour % WM_SVG_COLOURS);
    for (size_t i = 0; i < curve->count; drawing = isfinite(curve->ys[i++])) {
        if (isfinite(curve->ys[i])) {
            fprintf(stream, "%c%.1f %.1f", drawing ? 'L' : 'M', across(i, points),
                    height_of(curve->ys[i], most));
        }
    }
    fputs("\"/>", stream);
    for (size_t i = 0; i < curve->count && points <= (size_t)2 * MOST_TICKS; i++) {
        if (isfinite(curve->ys[i])) {
            fprintf(stream, "<circle class=\"c%zu\" cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"/>",
                    colour % WM_SVG_COLOURS, across(i, points), height_of(curve->ys[i], most));
        }
    }
}

void wm_chart_curves(FILE *stream, const char *caption, const wm_curve *curves, size_t count,
                     const char *const *ticks, wm_formatter format) {
    double most = 0;
    size_t points = 0;
    for (size_t i = 0; i < count; i++) {
        points = wm_max(points, curves[i].count);
        for (size_t point = 0; point < curves[i].count; point++) {
            most = isfinite(curves[i].ys[point]) ? fmax(most, curves[i].ys[point]) : most;
        }
    }
    if (!(most > 0)) {
        return;
    }
    wm_svg_open(stream, caption, MARGIN + PLOT_HEIGHT + ROW_HEIGHT);
    put_axes(stream, most, format);
    for (size_t point = 0; point < points; point += (points - 1) / MOST_TICKS + 1) {
        wm_svg_text(stream, across(point, points), MARGIN + PLOT_HEIGHT + ROW_HEIGHT / 2.0,
                    "middle", ticks != NULL ? ticks[point] : wm_text_count((double)point).text);
    }
    for (size_t i = 0; i < count; i++) {
        put_curve(stream, &curves[i], i, points, most);
    }
    fputs("</svg><p class=\"legend\">", stream);
    for (size_t i = 0; i < count; i++) {
        wm_svg_key(stream, i, curves[i].label);
    }
    fputs("</p></figure>\n", stream);
}

void wm_chart_layout(FILE *stream, const char *caption, const wm_placement *arrays, size_t count,
                     double bytes) {
    double regions = 1;
    for (size_t i = 0; i < count; i++) {
        regions = fmax(regions, arrays[i].last + 1.0);
    }
    if (count == 0 || !(bytes > 0)) {
        return;
    }
    const double step = (WM_SVG_WIDTH - AXIS_WIDTH) / regions;
    wm_svg_open(stream, caption, MARGIN + PLOT_HEIGHT + ROW_HEIGHT);
    put_axes(stream, bytes, wm_text_bytes);
    for (size_t i = 0; i < count; i++) {
        const wm_placement *array = &arrays[i];
        const double top = height_of((double)array->offset + (double)array->bytes, bytes);
        const double height = PLOT_HEIGHT * (double)array->bytes / bytes;
        const double width = step * fmax((double)array->last + 1 - array->first, 0);
        fprintf(stream,
                "<rect class=\"array c%zu\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
                i % WM_SVG_COLOURS, AXIS_WIDTH + step * array->first, top, width, height);
        wm_svg_text(stream, AXIS_WIDTH + step * array->first + width / 2, top + height / 2,
                    "middle", height >= 10 ? array->name : "");
    }
    wm_svg_text(stream, (AXIS_WIDTH + WM_SVG_WIDTH) / 2.0, MARGIN + PLOT_HEIGHT + ROW_HEIGHT / 2.0,
                "middle", "barrier to barrier");
    fputs("</svg></figure>\n", stream);
}
