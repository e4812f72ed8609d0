/* Each row's figure over the commits, with its steps and drifts marked. */
#include "report/page/sections.h"
#include "report/page/svg.h"
#include "report/tables/trends.h"
#include "result/keys.h"

enum {
    HEIGHT = 96,
    LEFT = 64,
    MARGIN = 8,
    MOST_POINTS = 300,
    MOST_CHANGED = 60,
    MOST_STEADY = 120,
    FEW = 6,
    MOST_SENTENCES = 50
};

typedef struct {
    const wm_trend *trend;
    double least;
    double most;
} frame;

static double across(const frame *in, uint32_t position) {
    const wm_trend *trend = in->trend;
    const uint32_t first = trend->points[0].position;
    return LEFT + (WM_SVG_WIDTH - LEFT - MARGIN) * (double)(position - first) /
                      (trend->points[trend->point_count - 1].position - first);
}

static double up(const frame *in, double value) {
    return HEIGHT - (HEIGHT - MARGIN) * fmax((value - in->least) / (in->most - in->least), 0);
}

static void draw_course(FILE *stream, const wm_trend *trend) {
    const wm_history_point *last = &trend->points[trend->point_count - 1];
    const size_t shown = wm_min(trend->point_count, MOST_POINTS);
    frame in = {trend, INFINITY, 0};
    wm_error caption;
    for (const wm_history_point *point = trend->points; point <= last; point++) {
        in.least = fmin(in.least, point->value);
        in.most = fmax(in.most, point->value);
    }
    /* At least a tenth high, so that noise looks as small as it is. */
    const double margin = fmax(in.least / 10 - (in.most - in.least), 0) / 2;
    in = (frame){trend, in.least - margin, in.most + margin};
    wm_error_set(&caption, "%s, %s, on %s: %s%s", wm_case_name(&trend->names).text,
                 trend->names.variant, trend->card.name, trend->metric,
                 trend->mixed ? ", of several models or sizes" : "");
    wm_svg_open(stream, caption.text, HEIGHT + 22);
    for (size_t i = 0; i < wm_min(trend->changes.count, MOST_POINTS); i++) {
        const wm_change *change = &trend->changes.items[i];
        const double start = across(&in, change->since);
        fprintf(stream,
                "<rect class=\"band c%d\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
                change->ratio < 1 ? 2
                : change->drift   ? 1
                                  : 7,
                start, MARGIN, fmax(across(&in, change->position) - start, 3), HEIGHT - MARGIN);
    }
    for (size_t i = 0; i < 2; i++) {
        const double value = i == 0 ? in.least : in.most;
        fprintf(stream, "<path class=\"axis\" d=\"M%d %.1fH%d\"/>", LEFT, up(&in, value),
                WM_SVG_WIDTH - MARGIN);
        wm_svg_text(stream, LEFT - 5, up(&in, value), "end", wm_trend_formatter(trend)(value).text);
    }
    fputs("<path class=\"curve s0\" d=\"", stream);
    for (size_t i = 0; i < shown; i++) {
        const wm_history_point *point = &trend->points[i * (trend->point_count - 1) / (shown - 1)];
        fprintf(stream, "%c%.1f %.0f", i == 0 ? 'M' : 'L', across(&in, point->position),
                up(&in, point->value));
    }
    fputs("\"/>", stream);
    wm_svg_text(stream, LEFT, HEIGHT + 12, "start", wm_text_run(trend->points->run).text);
    wm_svg_text(stream, WM_SVG_WIDTH - MARGIN, HEIGHT + 12, "end", wm_text_run(last->run).text);
    fputs("</svg></figure>\n", stream);
}

static bool is_steady(const wm_trend *trend) {
    return trend->point_count > 1 && trend->changes.count == 0;
}

static void draw_steady(FILE *stream, const wm_history *history, size_t count) {
    wm_open_details(stream, count <= FEW, "%s with no step or drift%s",
                    wm_text_amount(count, "row").text,
                    count > MOST_STEADY ? "; the first are drawn" : "");
    fputs("<div class=\"charts\">\n", stream);
    for (size_t i = 0, drawn = 0; i < history->trend_count && drawn < MOST_STEADY; i++) {
        if (is_steady(&history->trends[i])) {
            draw_course(stream, &history->trends[i]);
            drawn++;
        }
    }
    fputs("</div></details>\n", stream);
}

wm_status wm_section_history(FILE *stream, const wm_report *report, wm_error *error) {
    (void)error;
    const wm_history *history = report->history;
    wm_trend_change *changes = NULL;
    size_t count = 0;
    size_t steady = 0;
    wm_map drawn = {0};
    wm_error text;
    wm_history_rank(report->arena, history, &changes, &count);
    for (size_t i = 0; i < history->trend_count; i++) {
        steady += is_steady(&history->trends[i]);
    }
    if (count + steady == 0) {
        return WM_OK;
    }
    wm_print_note(
        stream, WM_STYLE_HTML,
        "%s Red marks a step up, orange a drift up, and green a fall. Times need %d runs to be "
        "judged. The other sections show each case's latest run.",
        wm_history_tally(history, &text), WM_LEAST_TIMED_RUNS);
    fputs("<div class=\"charts\">\n", stream);
    for (size_t i = 0; i < count && drawn.count < MOST_CHANGED; i++) {
        uint64_t *uses = wm_map_insert_number(&drawn, report->arena, (uintptr_t)changes[i].trend);
        if ((*uses)++ == 0) {
            draw_course(stream, changes[i].trend);
        }
    }
    fputs("</div>\n", stream);
    for (size_t i = 0; i < wm_min(count, MOST_SENTENCES); i++) {
        wm_print_note(stream, WM_STYLE_HTML, "%s", wm_change_text(changes[i], &text));
    }
    if (count > MOST_SENTENCES) {
        wm_print_note(stream, WM_STYLE_HTML, "\"warpmark history\" has the other %zu.",
                      count - MOST_SENTENCES);
    }
    if (steady > 0) {
        draw_steady(stream, history, steady);
    }
    return WM_OK;
}
