#include "report/lines.h"

#include "report/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Sectors beyond those that the bytes used would fill. */
static uint64_t wasted_sectors(const wm_counts *counts) {
    const uint64_t needed = wm_divide_up(counts->of[WM_COUNT_GLOBAL_LOAD_BYTES] +
                                             counts->of[WM_COUNT_GLOBAL_STORE_BYTES],
                                         WM_SECTOR_BYTES);
    return (uint64_t)wm_counts_global_sectors(counts) -
           wm_min(needed, (uint64_t)wm_counts_global_sectors(counts));
}

/* By waste, then by traffic, then by instructions. */
static int worst_first(const void *left, const void *right) {
    uint64_t keys[2][4];
    for (size_t side = 0; side < 2; side++) {
        const wm_line *line = side == 0 ? left : right;
        keys[side][0] =
            wasted_sectors(&line->counts) + line->counts.of[WM_COUNT_SHARED_BANK_CONFLICTS];
        keys[side][1] = (uint64_t)wm_counts_global_sectors(&line->counts);
        keys[side][2] = line->counts.of[WM_COUNT_WARP_INSTRUCTIONS];
        keys[side][3] = UINT32_MAX - line->line;
    }
    for (size_t i = 0; i < 4; i++) {
        if (keys[0][i] != keys[1][i]) {
            return keys[0][i] > keys[1][i] ? -1 : 1;
        }
    }
    return 0;
}

static wm_status print_row(FILE *stream, wm_style style, const wm_row *row, wm_error *error) {
    wm_table table = {0};
    wm_line *lines = NULL;
    WM_NEW(&table.arena, lines, row->line_count, error);
    memcpy(lines, row->lines, row->line_count * sizeof *lines);
    qsort(lines, row->line_count, sizeof *lines, worst_first);
    wm_print_heading(stream, style, "%s %s, %s, on %s", row->workload,
                     wm_params_format(&row->params).text, row->variant, row->device);
    WM_TABLE_ROW(&table, "line", "sectors", "wasted", "per request", "conflicts", "instructions");
    for (const wm_line *line = lines; line < lines + row->line_count; line++) {
        const uint64_t *of = line->counts.of;
        const uint64_t sectors = (uint64_t)wm_counts_global_sectors(&line->counts);
        wm_table_cell(&table, "%s:%u", line->file, line->line);
        wm_table_cell(&table, "%" PRIu64, sectors);
        wm_table_cell(&table, "%" PRIu64, wasted_sectors(&line->counts));
        wm_table_cell(&table, "%s",
                      wm_text_count((double)sectors / (double)(of[WM_COUNT_GLOBAL_LOAD_REQUESTS] +
                                                               of[WM_COUNT_GLOBAL_STORE_REQUESTS]))
                          .text);
        wm_table_cell(&table, "%" PRIu64, of[WM_COUNT_SHARED_BANK_CONFLICTS]);
        wm_table_cell(&table, "%" PRIu64, of[WM_COUNT_WARP_INSTRUCTIONS]);
    }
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
    return any ? WM_OK
               : WM_FAIL(
                     error, WM_BAD_INPUT,
                     "--lines: no row has counts by line; they come from a run on an emu device");
}
