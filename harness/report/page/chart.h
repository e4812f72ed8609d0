/* Charts as inline SVG. They scale with the page, and take their colours from its style sheet. */
#ifndef WM_REPORT_PAGE_CHART_H
#define WM_REPORT_PAGE_CHART_H

#include "report/text/text.h"
#include "result/row.h"

typedef wm_text (*wm_formatter)(double value);

typedef struct {
    const char *label;
    wm_interval value;    /* an interval is drawn as a whisker */
    const wm_time *marks; /* for wm_chart_samples */
    bool stressed;
} wm_bar;

/* Each leaves out what is NaN, and draws nothing if nothing is left. */
void wm_chart_bars(FILE *stream, const char *caption, const wm_bar *bars, size_t count,
                   wm_formatter format);

/* Every sample of each bar's time, as a share of its own median. */
void wm_chart_samples(FILE *stream, const char *caption, const wm_bar *bars, size_t count);

typedef struct {
    const char *label;
    const double *ys;
    size_t count;
} wm_curve;

/* Points stand at equal steps, labelled by `ticks`; or by their numbers if that is NULL. */
void wm_chart_curves(FILE *stream, const char *caption, const wm_curve *curves, size_t count,
                     const char *const *ticks, wm_formatter format);

/* Shared arrays: offsets up the side, on a scale of `bytes`, and regions between barriers along. */
void wm_chart_layout(FILE *stream, const char *caption, const wm_placement *arrays, size_t count,
                     double bytes);

#endif
