/* Numbers and users' text, written for people and for other programs. */
#ifndef WM_REPORT_TEXT_TEXT_H
#define WM_REPORT_TEXT_TEXT_H

#include "stats/summary.h"

#include <stdio.h>

/* An unknown number comes out as "-". */
typedef struct {
    char text[96];
} wm_text;

wm_text wm_text_seconds(double seconds);           /* "1.02 ms" */
wm_text wm_text_estimate(double seconds);          /* "~1.02 ms" */
wm_text wm_text_count(double count);               /* "512", "16.8 M" */
wm_text wm_text_bytes(double bytes);               /* "50 MiB" */
wm_text wm_text_ratio(double ratio);               /* "41.2x" */
wm_text wm_text_gain(bool estimated, double gain); /* "~1.50x" */
wm_text wm_text_percent(double share);             /* "87%" */

/* "1 row", "2 rows". */
wm_text wm_text_amount(size_t count, const char *noun);

/* How many of its bytes fit so many columns of a terminal. */
size_t wm_text_fitting(const char *text, size_t columns);

/* The text, or as much as fits a terminal's columns before "...", in `clipped`. */
const char *wm_text_clip(const char *text, size_t columns, wm_error *clipped);

/* "1.01 to 1.02 ms", and "40.9 to 41.6". */
wm_text wm_text_seconds_interval(wm_interval seconds);
wm_text wm_text_ratio_interval(wm_interval ratio);

/* Each writes text so that it stays text: on a terminal; in Markdown; in HTML or XML, attributes
 * included; and as a field of CSV that a spreadsheet will not take for a formula. */
void wm_write_plain(FILE *stream, const char *text);
void wm_write_markdown(FILE *stream, const char *text);
void wm_write_markup(FILE *stream, const char *text);
void wm_write_csv(FILE *stream, const char *text);

/* As wm_write_plain, but keeps line breaks and tabs. */
void wm_write_lines(FILE *stream, const char *text);

#endif
