/* The lines that ran, in their files' order, each with its share of the cost. */
#include "report/page/sections.h"
#include "report/tables/lines.h"
#include "result/keys.h"

#include <stdlib.h>

#define NOTABLE_SHARE 0.02

enum {
    MOST_CASES = 60,
    FEW_CASES = 2,
    MOST_LINES = 400
};

static int by_place(const void *left, const void *right) {
    const wm_line *a = ((const wm_ranked_line *)left)->focus;
    const wm_line *b = ((const wm_ranked_line *)right)->focus;
    const int files = strcmp(a->file, b->file);
    return files != 0 ? files : (a->line > b->line) - (a->line < b->line);
}

static void print_line(FILE *stream, const wm_line *line, const wm_counts *counts, double share) {
    const bool notable = share >= NOTABLE_SHARE;
    fputs("<tr", stream);
    if (notable) {
        fprintf(stream, " style=\"background:rgb(224 138 30/%.0f%%)\"", 8 + 45 * share);
    }
    fprintf(stream, "><td>%u<td>%s<td>", line->line, notable ? wm_text_percent(share).text : "");
    wm_write_markup(stream, line->text == NULL ? "" : line->text);
    if (notable) {
        fprintf(stream, " <i>%s</i>",
                wm_text_expense(wm_expense_chief(&(wm_counts){{0}}, counts), NULL, counts).text);
    }
    fputc('\n', stream);
}

static wm_status print_row(FILE *stream, wm_arena *arena, const wm_row *row, bool open,
                           wm_error *error) {
    wm_ranked_line *lines = NULL;
    size_t shown = 0;
    const char *file = NULL;
    WM_TRY(wm_lines_weigh(arena, row, &lines, error));
    qsort(lines, row->line_count, sizeof *lines, by_place);
    wm_open_details(
        stream, open, "%s, %s, on %s",
        wm_case_name_with(row, row->forecast != NULL ? row->forecast->params : &row->params).text,
        row->variant, row->device);
    fputs("<div class=\"scroll\"><table class=\"source\">\n", stream);
    for (size_t start = 0, end = 0; start < row->line_count; start = end) {
        const wm_line *line = lines[start].focus;
        wm_counts counts = {{0}};
        double share = 0;
        for (; end < row->line_count && by_place(&lines[start], &lines[end]) == 0; end++) {
            wm_counts_add(&counts, &lines[end].line->counts);
            share += lines[end].share;
        }
        if (shown++ >= MOST_LINES && !(share >= NOTABLE_SHARE)) {
            continue;
        }
        if (file == NULL || strcmp(file, line->file) != 0) {
            file = line->file;
            fputs("<tr><th colspan=\"3\">", stream);
            wm_write_markup(stream, file);
        }
        print_line(stream, line, &counts, share);
    }
    fputs("</table></div></details>\n", stream);
    return WM_OK;
}

wm_status wm_section_source(FILE *stream, const wm_report *report, wm_error *error) {
    const wm_techniques *all = &report->techniques;
    wm_map shown = {0};
    for (const wm_technique *next = all->items; next < all->items + all->count; next++) {
        for (size_t i = 0; i < next->count && shown.count < MOST_CASES; i++) {
            const wm_row *best = next->items[i].best;
            const wm_row *control = next->items[i].control;
            if (best->line_count == 0 || wm_map_find_number(&shown, wm_case_key(best)) != NULL) {
                continue;
            }
            if (shown.count == 0) {
                wm_print_note(
                    stream, WM_STYLE_HTML,
                    "The lines that ran in each case's control and best variant, with their "
                    "share of the cost. A small helper counts where it "
                    "is called. \"warpmark show --lines\" has every row.");
            }
            wm_map_insert_number(&shown, report->arena, wm_case_key(best));
            if (control != NULL && control != best && control->line_count > 0) {
                WM_TRY(
                    print_row(stream, report->arena, control, all->case_count <= FEW_CASES, error));
            }
            WM_TRY(print_row(stream, report->arena, best, all->case_count <= FEW_CASES, error));
        }
    }
    return WM_OK;
}
