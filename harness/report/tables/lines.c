#include "report/tables/lines.h"

#include "report/text/legend.h"
#include "result/keys.h"

static wm_text change_in(const char *unit, double base, double now, bool ratios) {
    wm_text texts[2];
    wm_text whole;
    for (size_t i = 0; i < 2; i++) {
        const double value = i == 0 ? base : now;
        texts[i] = wm_text_count(value);
        if (ratios) {
            snprintf(texts[i].text, sizeof texts[i].text, "%.15g", round(value * 10) / 10);
        }
    }
    snprintf(whole.text, sizeof whole.text, "%.24s%s%.24s %.30s", isnan(base) ? "" : texts[0].text,
             isnan(base) ? "" : " -> ", texts[1].text, unit);
    return whole;
}

static wm_text change_of(const char *unit, wm_figure_index index, const wm_counts *base,
                         const wm_counts *now) {
    return change_in(unit, wm_figure_value(&wm_figures[index], base, NULL),
                     wm_figure_value(&wm_figures[index], now, NULL), false);
}

static double sectors_a_request(const wm_counts *counts) {
    return wm_counts_global_sectors(counts) / wm_counts_global_requests(counts);
}

wm_text wm_text_expense(wm_expense expense, const wm_counts *base, const wm_counts *now) {
    const double conflicts = wm_count(now, WM_COUNT_SHARED_BANK_CONFLICTS);
    switch (expense) {
    case WM_SPENT_ON_GLOBAL:
        if (base == NULL || sectors_a_request(now) > 1.1 * sectors_a_request(base)) {
            return change_in("sectors a request", sectors_a_request(base), sectors_a_request(now),
                             true);
        }
        return base != NULL && wm_counts_global_sectors(now) <= wm_counts_global_sectors(base) &&
                       wm_count(now, WM_COUNT_L1_HIT_SECTORS) <
                           wm_count(base, WM_COUNT_L1_HIT_SECTORS)
                   ? change_of("sectors found in L1", WM_FIGURE_L1_HIT_SECTORS, base, now)
                   : change_of("sectors", WM_FIGURE_GLOBAL_SECTORS, base, now);
    case WM_SPENT_ON_SHARED:
        return conflicts > fmax(wm_count(base, WM_COUNT_SHARED_BANK_CONFLICTS), 0)
                   ? change_of("bank conflicts", WM_FIGURE_SHARED_BANK_CONFLICTS, base, now)
                   : change_of("shared wavefronts", WM_FIGURE_SHARED_WAVEFRONTS, base, now);
    case WM_SPENT_ON_ATOMICS:
        return change_of("atomics", WM_FIGURE_ATOMICS, base, now);
    case WM_SPENT_ON_LOCAL:
        return change_of("accesses to local memory", WM_FIGURE_LOCAL_REQUESTS, base, now);
    default:
        return change_of("instructions", WM_FIGURE_WARP_INSTRUCTIONS, base, now);
    }
}

static void add_line(wm_table *table, const wm_row *row, const wm_ranked_line *ranked) {
    const wm_line *line = ranked->line;
    const wm_line *other = ranked->focus != line ? line : wm_line_caller(row, line);
    const wm_counts *counts = &line->counts;
    wm_table_cell(table, "%s:%u", ranked->focus->file, ranked->focus->line);
    wm_table_cell(table, "%s", wm_text_percent(ranked->share).text);
    wm_table_cell(table, "%.0f", wm_counts_global_sectors(counts));
    wm_table_cell(table, "%.0f", wm_counts_wasted_sectors(counts));
    wm_table_cell(table, "%s", wm_text_count(sectors_a_request(counts)).text);
    wm_table_cell(table, "%.0f", wm_count(counts, WM_COUNT_SHARED_BANK_CONFLICTS));
    wm_table_cell(table, "%.0f", wm_count(counts, WM_COUNT_WARP_INSTRUCTIONS));
    if (other == NULL) {
        wm_table_cell(table, "%s", "");
    } else {
        wm_table_cell(table, "%s %s:%u", other == line ? "in" : "from", other->file, other->line);
    }
    wm_table_cell(table, "%s", wm_line_text(ranked->focus));
}

static wm_status add_lines(wm_table *table, const wm_row *row, wm_error *error) {
    wm_ranked_line *lines = NULL;
    WM_TRY(wm_lines_rank(&table->arena, row, &lines, error));
    WM_TABLE_ROW(table, "line", "cost", "sectors", "wasted", "per request", "conflicts",
                 "instructions", "inlined", "text");
    for (size_t i = 0;
         i < row->line_count && wm_count(&lines[i].line->counts, WM_COUNT_WARP_INSTRUCTIONS) != 0;
         i++) {
        add_line(table, row, &lines[i]);
    }
    return WM_OK;
}

static wm_status print_row(FILE *stream, wm_style style, const wm_row *row, wm_error *error) {
    wm_table table = {0};
    WM_TRY(add_lines(&table, row, error));
    wm_print_heading(
        stream, style, "%s, %s, on %s",
        wm_case_name_with(row, row->forecast != NULL ? row->forecast->params : &row->params).text,
        row->variant, row->device);
    return wm_table_print(&table, stream, style, error);
}

wm_status wm_print_lines(FILE *stream, wm_style style, const wm_ladders *ladders, wm_error *error) {
    bool any = false;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            any |= ladder->rows[i]->line_count > 0;
            if (ladder->rows[i]->line_count > 0) {
                WM_TRY(print_row(stream, style, ladder->rows[i], error));
            }
        }
    }
    if (!any) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "--lines: no row has counts by line; they come from a run on an emu device");
    }
    wm_print_legend(stream, style, WM_EXPLAIN_COUNTS | WM_EXPLAIN_LINES);
    return WM_OK;
}
