#include "report/answer.h"

#include "report/chart.h"
#include "result/keys.h"

#include <math.h>

/* Each is a gain: above 1 is better than naive. */
enum {
    SPEED,
    ESTIMATED,
    INSTRUCTIONS,
    SECTORS,
    BLOCKS,
    GAINS
};

static bool gains_of(const wm_ladder *ladder, double gains[GAINS]) {
    const wm_row *naive = ladder->baseline;
    const wm_row *best = wm_ladder_best(ladder);
    /* A baseline that refused some of the work is no measure for one that did it all. */
    if (naive == NULL || best == NULL || ladder->row_count < 2 || naive->standing == WM_PARTIAL) {
        return false;
    }
    const bool counted = naive->counts != NULL && best->counts != NULL;
    gains[SPEED] = best->speedup.value;
    gains[ESTIMATED] = wm_estimated_speedup(best, naive);
    gains[INSTRUCTIONS] = counted ? wm_count(naive->counts, WM_COUNT_WARP_INSTRUCTIONS) /
                                        wm_count(best->counts, WM_COUNT_WARP_INSTRUCTIONS)
                                  : (double)NAN;
    gains[SECTORS] =
        counted ? wm_counts_global_sectors(naive->counts) / wm_counts_global_sectors(best->counts)
                : (double)NAN;
    gains[BLOCKS] =
        counted ? best->resources.blocks_per_sm / naive->resources.blocks_per_sm : (double)NAN;
    return true;
}

static void add_headings(wm_table *table, const char *first, const char *second) {
    WM_TABLE_ROW(table, first, second, "faster", "faster, by estimate", "fewer instructions",
                 "fewer sectors", "more blocks/SM", "95% interval");
}

static void add_gains(wm_table *table, const double gains[GAINS]) {
    for (size_t i = 0; i < GAINS; i++) {
        wm_table_cell(table, "%s", wm_text_ratio(gains[i]).text);
    }
}

typedef struct {
    const char *workload; /* the technique is the part before its slash */
    double log_sums[GAINS];
    size_t known[GAINS];
    size_t cases;
} technique;

static int suite_length(const char *workload) {
    return (int)strcspn(workload, "/");
}

static wm_status add_case(wm_arena *arena, technique **techniques, size_t *count,
                          const char *workload, const double gains[GAINS], wm_error *error) {
    size_t index = 0;
    while (index < *count && strncmp((*techniques)[index].workload, workload,
                                     (size_t)suite_length(workload) + 1) != 0) {
        index++;
    }
    if (index == *count) {
        WM_PUSH(arena, *techniques, *count, error, (technique){.workload = workload});
    }
    technique *found = &(*techniques)[index];
    found->cases++;
    for (size_t i = 0; i < GAINS; i++) {
        const bool known = isfinite(gains[i]) && gains[i] > 0;
        found->log_sums[i] += known ? log(gains[i]) : 0;
        found->known[i] += known;
    }
    return WM_OK;
}

static wm_status print_techniques(FILE *stream, const technique *techniques, size_t count,
                                  wm_error *error) {
    wm_table table = {0};
    add_headings(&table, "technique", "cases");
    for (const technique *next = techniques; next < techniques + count; next++) {
        double means[GAINS];
        for (size_t i = 0; i < GAINS; i++) {
            means[i] = exp(next->log_sums[i] / (double)next->known[i]);
        }
        wm_table_cell(&table, "%.*s", suite_length(next->workload), next->workload);
        wm_table_cell(&table, "%zu", next->cases);
        add_gains(&table, means);
        wm_table_end_row(&table);
    }
    return wm_table_print(&table, stream, WM_STYLE_HTML, error);
}

static wm_status draw_techniques(FILE *stream, wm_arena *arena, const technique *techniques,
                                 size_t count, wm_error *error) {
    static const char *const captions[] = {"Times faster", "Times faster, by estimate",
                                           "Times fewer warp instructions",
                                           "Times fewer global sectors"};
    wm_bar *bars = NULL;
    WM_NEW(arena, bars, count, error);
    fputs("<div class=\"charts\">\n", stream);
    for (size_t gain = 0; gain < WM_COUNT(captions); gain++) {
        for (size_t i = 0; i < count; i++) {
            const double mean =
                exp(techniques[i].log_sums[gain] / (double)techniques[i].known[gain]);
            bars[i] = (wm_bar){wm_arena_copy(arena, techniques[i].workload,
                                             (size_t)suite_length(techniques[i].workload)),
                               {mean, NAN, NAN},
                               NULL,
                               mean > 1};
            WM_NEED(bars[i].label, error);
        }
        wm_chart_bars(stream, captions[gain], bars, count, wm_text_ratio);
    }
    fputs("</div>\n", stream);
    return WM_OK;
}

static wm_status print_card(FILE *stream, wm_arena *arena, const wm_ladders *ladders,
                            const wm_result_device *card, wm_table *cases, wm_error *error) {
    technique *techniques = NULL;
    size_t count = 0;
    add_headings(cases, "case", "best variant");
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        double gains[GAINS];
        if (wm_card_key(ladder->device) == wm_card_key(card) && gains_of(ladder, gains)) {
            const wm_row *best = wm_ladder_best(ladder);
            WM_TRY(add_case(arena, &techniques, &count, best->workload, gains, error));
            wm_table_cell(cases, "%s %s", best->workload, wm_params_format(&best->params).text);
            wm_table_cell(cases, "%s", best->variant);
            add_gains(cases, gains);
            wm_table_cell(cases, "%s", wm_text_ratio_interval(best->speedup).text);
        }
    }
    if (count == 0) {
        return WM_OK;
    }
    wm_print_heading(stream, WM_STYLE_HTML, "%s: %s", card->name,
                     wm_device_is_emulated(card) ? "estimates and counts, not measurements"
                     : card->stand_in            ? "made-up times, not measurements"
                                                 : "measured");
    if (count > 1) {
        WM_TRY(draw_techniques(stream, arena, techniques, count, error));
    }
    WM_TRY(print_techniques(stream, techniques, count, error));
    fputs("<details><summary>Each case</summary>\n", stream);
    WM_TRY(wm_table_print(cases, stream, WM_STYLE_HTML, error));
    fputs("</details>\n", stream);
    return WM_OK;
}

wm_status wm_print_answer(FILE *stream, wm_arena *arena, const wm_ladders *ladders,
                          wm_error *error) {
    uint64_t *cards = NULL;
    size_t count = 0;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        size_t index = 0;
        while (index < count && cards[index] != wm_card_key(ladder->device)) {
            index++;
        }
        if (index == count) {
            wm_table cases = {0};
            WM_PUSH(arena, cards, count, error, wm_card_key(ladder->device));
            const wm_status status =
                print_card(stream, arena, ladders, ladder->device, &cases, error);
            wm_arena_free(&cases.arena);
            WM_TRY(status);
        }
    }
    return WM_OK;
}
