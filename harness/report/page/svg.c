#include "report/page/svg.h"

#include "report/text/text.h"

#include <glib.h>

enum {
    LONGEST_LABEL = 18
};

void wm_svg_open(FILE *stream, const char *caption, size_t height) {
    fputs("<figure><figcaption>", stream);
    wm_write_markup(stream, caption);
    fprintf(stream, "</figcaption><svg viewBox=\"0 0 %d %zu\" role=\"img\" aria-label=\"",
            WM_SVG_WIDTH, height);
    wm_write_markup(stream, caption);
    fputs("\">\n", stream);
}

void wm_svg_text(FILE *stream, double x, double y, const char *anchor, const char *text) {
    const size_t length = wm_text_fitting(text, LONGEST_LABEL);
    g_autofree char *shortened =
        g_strdup_printf("%.*s%s", (int)length, text, text[length] == '\0' ? "" : "\u2026");
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y + 4, anchor);
    wm_write_markup(stream, shortened);
    fputs("</text>", stream);
}

void wm_svg_key(FILE *stream, size_t colour, const char *label) {
    fprintf(stream, "<span><i class=\"k%zu\"></i>", colour % WM_SVG_COLOURS);
    wm_write_markup(stream, label);
    fputs("</span> ", stream);
}
