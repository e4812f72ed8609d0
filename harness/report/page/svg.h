/* What all charts are drawn with. A unit of the view box is about a pixel on a phone. */
#ifndef WM_REPORT_PAGE_SVG_H
#define WM_REPORT_PAGE_SVG_H

#include <stdio.h>

enum {
    WM_SVG_WIDTH = 380,
    WM_SVG_COLOURS = 8
};

/* "</svg></figure>" ends it. */
void wm_svg_open(FILE *stream, const char *caption, size_t height);

/* Centred on `y`, and shortened if it is long. */
void wm_svg_text(FILE *stream, double x, double y, const char *anchor, const char *text);

/* An entry of a legend. */
void wm_svg_key(FILE *stream, size_t colour, const char *label);

#endif
