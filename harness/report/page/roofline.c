/* A roofline for each card, in units of the card's own peaks, so that one chart holds any mix of
 * instructions. */
#include "report/page/sections.h"
#include "report/page/svg.h"
#include "report/text/table.h"
#include "report/text/text.h"
#include "result/keys.h"

#include <stdlib.h>

enum {
    HEIGHT = 220,
    LEFT = 44,
    LEAST_POWER = -2, /* of ten, on both axes */
    MOST_POWER = 2,   /* across */
    LABELLED = 4,     /* cases, at most */
    LABEL_WIDTH = 60,
    LABEL_HEIGHT = 12,
    MOST_POINTS = 400
};

#define TOP_POWER 0.15

typedef struct {
    double
        balance;  /* the time for its arithmetic over that for its DRAM traffic, both at the peak */
    double share; /* of the peak of arithmetic */
} spot;

static spot spot_of(const wm_result_device *card, const wm_row *row) {
    if (row == NULL || (row->forecast == NULL && card->compute_capability == NULL)) {
        return (spot){NAN, NAN};
    }
    if (row->forecast == NULL) {
        const uint32_t arch =
            (uint32_t)fmin(fmax(strtod(card->compute_capability, NULL) * 10 + 0.5, 0), 1e3);
        const double share =
            wm_row_metric(row, "flops_per_s") /
            (2 * wm_card_of_arch(arch)->speeds.fp32_rate * card->sms * card->sm_clock);
        return (spot){share / wm_row_metric(row, "peak_bandwidth_share"), share};
    }
    const wm_prediction *predicted = &row->forecast->predicted;
    double busiest = NAN;
    for (wm_bound bound = WM_BOUND_ISSUE; bound <= WM_BOUND_TENSOR; bound++) {
        busiest = fmax(busiest, predicted->limits[bound]);
    }
    return (spot){busiest / fmax(predicted->limits[WM_BOUND_DRAM], 0),
                  busiest / predicted->seconds};
}

static bool is_known(spot at) {
    return at.balance > 0 && at.share > 0;
}

static double across(double balance) {
    const double power = fmin(fmax(log10(balance), LEAST_POWER), MOST_POWER);
    return LEFT + (WM_SVG_WIDTH - LEFT - 16) * (power - LEAST_POWER) / (MOST_POWER - LEAST_POWER);
}

static double up(double share) {
    const double power = fmin(fmax(log10(share), LEAST_POWER), TOP_POWER);
    return HEIGHT - (HEIGHT - 6) * (power - LEAST_POWER) / (TOP_POWER - LEAST_POWER);
}

static void draw_frame(FILE *stream) {
    static const char *const ticks[] = {"0.01", "0.1", "1", "10", "100"};
    for (int power = LEAST_POWER; power <= MOST_POWER; power++) {
        const double value = pow(10, power);
        wm_svg_text(stream, across(value), HEIGHT + 12, "middle", ticks[power - LEAST_POWER]);
        if (power <= 0) {
            fprintf(stream, "<path class=\"axis\" d=\"M%d %.1fH%.1f\"/>", LEFT, up(value),
                    across(INFINITY));
            wm_svg_text(stream, LEFT - 7, up(value), "end", wm_text_percent(value).text);
        }
    }
    fprintf(stream, "<path class=\"whisker\" d=\"M%d %.1fL%.1f %.1fH%.1f\"/>", LEFT, up(0),
            across(1), up(1), across(INFINITY));
    wm_svg_text(stream, LEFT, HEIGHT + 28, "start", "bound by DRAM");
    wm_svg_text(stream, across(INFINITY), HEIGHT + 28, "end", "by arithmetic");
}

/* Where labels stand, so that no other is written over them. */
typedef struct {
    struct {
        double x;
        double y;
    } items[2 * LABELLED];
    size_t count;
} labels;

static double free_height(labels *taken, double x, double y) {
    const double step = y > HEIGHT / 2.0 ? -LABEL_HEIGHT : LABEL_HEIGHT;
    for (size_t i = 0; i < taken->count;) {
        const bool over =
            fabs(taken->items[i].x - x) < LABEL_WIDTH && fabs(taken->items[i].y - y) < LABEL_HEIGHT;
        y += over ? step : 0;
        i = over ? 0 : i + 1;
    }
    taken->items[taken->count].x = x;
    return taken->items[taken->count++].y = y;
}

/* With `taken`, it is labelled. */
static void draw_spot(FILE *stream, const wm_row *row, spot at, size_t colour, bool filled,
                      labels *taken) {
    const double x = across(at.balance);
    fprintf(stream, "<circle class=\"%s%zu\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>",
            filled ? "c" : "hollow s", colour, x, up(at.share), filled ? 4 : 3);
    wm_write_markup(stream, wm_case_name(row).text);
    fputs(", ", stream);
    wm_write_markup(stream, row->variant);
    fputs("</title></circle>", stream);
    if (taken != NULL) {
        const bool right = x < WM_SVG_WIDTH * 0.6;
        wm_svg_text(stream, x + (right ? 8 : -8), free_height(taken, x, up(at.share)),
                    right ? "start" : "end", row->variant);
    }
}

static void draw_case(FILE *stream, const wm_headline *headline, size_t colour, labels *taken) {
    const spot best = spot_of(headline->ladder->device, headline->best);
    const spot control = spot_of(headline->ladder->device, headline->control);
    if (is_known(best) && is_known(control) && headline->control != headline->best) {
        fprintf(stream, "<path class=\"link s%zu\" d=\"M%.1f %.1fL%.1f %.1f\"/>", colour,
                across(control.balance), up(control.share), across(best.balance), up(best.share));
        draw_spot(stream, headline->control, control, colour, false, taken);
    }
    if (is_known(best)) {
        draw_spot(stream, headline->best, best, colour, true, taken);
    }
}

static bool is_on(const wm_technique *technique, const wm_result_device *card) {
    const wm_headline *first = technique->items;
    bool known = false;
    for (size_t i = 0; i < technique->count; i++) {
        known |= is_known(spot_of(first->ladder->device, technique->items[i].best));
    }
    return known && first->evidence != WM_MADE_UP &&
           wm_card_key(first->ladder->device) == wm_card_key(card);
}

static void draw_card(FILE *stream, const wm_techniques *all, const wm_result_device *card) {
    const wm_technique *end = all->items + all->count;
    size_t cases = 0;
    size_t colour = 0;
    labels taken = {0};
    wm_error caption;
    wm_error_set(&caption, "%s, %s", card->name,
                 wm_device_is_emulated(card)
                     ? "estimated: share of the peak of the busiest arithmetic unit"
                     : "measured: share of the FP32 peak, where a case gives its flops");
    wm_svg_open(stream, caption.text, HEIGHT + 36);
    draw_frame(stream);
    for (const wm_technique *next = all->items; next < end; next++) {
        cases += is_on(next, card) ? next->count : 0;
    }
    for (const wm_technique *next = all->items; next < end; next++) {
        const bool own = is_on(next, card);
        for (size_t i = 0; own && i < wm_min(next->count, MOST_POINTS); i++) {
            draw_case(stream, &next->items[i], colour % WM_SVG_COLOURS,
                      cases <= LABELLED ? &taken : NULL);
        }
        colour += own;
    }
    fputs("</svg><p class=\"legend\">", stream);
    colour = 0;
    for (const wm_technique *next = all->items; next < end; next++) {
        if (is_on(next, card)) {
            wm_svg_key(stream, colour++, next->name);
        }
    }
    fputs("</p></figure>\n", stream);
}

wm_status wm_section_rooflines(FILE *stream, const wm_report *report, wm_error *error) {
    (void)error;
    const wm_techniques *all = &report->techniques;
    wm_map drawn = {0};
    for (const wm_technique *next = all->items; next < all->items + all->count; next++) {
        const wm_result_device *card = next->items->ladder->device;
        if (!is_on(next, card) || wm_map_find_number(&drawn, wm_card_key(card)) != NULL) {
            continue;
        }
        if (drawn.count == 0) {
            wm_print_note(
                stream, WM_STYLE_HTML,
                "Across is a case's arithmetic for each byte of DRAM traffic, where 1 keeps "
                "both of the card's limits busy. A ring is a control, and a dot the best "
                "variant. Far below the roof, something else bounds it. Points beyond an axis "
                "lie on its edge.");
            fputs("<div class=\"charts wide\">\n", stream);
        }
        wm_map_insert_number(&drawn, report->arena, wm_card_key(card));
        draw_card(stream, all, card);
    }
    fputs(drawn.count > 0 ? "</div>\n" : "", stream);
    return WM_OK;
}
