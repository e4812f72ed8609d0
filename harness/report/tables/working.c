#include "report/tables/working.h"

#include "report/text/text.h"
#include "result/keys.h"

static wm_status print_stretches(FILE *stream, wm_style style, const wm_working *working,
                                 wm_error *error) {
    wm_table table = {0};
    wm_table_cell(&table, "stretch");
    wm_table_cell(&table, "instructions");
    wm_table_cell(&table, "runs");
    wm_table_cell(&table, "stalls");
    wm_table_row(&table, wm_bound_names);
    for (size_t i = 0; i < working->stretch_count; i++) {
        const wm_stretch_working *stretch = &working->stretches[i];
        wm_table_cell(&table, "%s", stretch->place);
        wm_table_cell(&table, "%u", stretch->instructions);
        wm_table_cell(&table, "%s", wm_text_count(stretch->runs).text);
        wm_table_cell(&table, "%s", wm_text_count(stretch->stalls).text);
        for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
            wm_table_cell(&table, "%s", wm_text_count(stretch->cycles[bound]).text);
        }
    }
    return wm_table_print(&table, stream, style, error);
}

static wm_status print_limits(FILE *stream, wm_style style, const wm_prediction *predicted,
                              wm_error *error) {
    wm_table table = {0};
    WM_TABLE_ROW(&table, "resource", "alone", "share");
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        if (predicted->limits[bound] > 0) {
            WM_TABLE_ROW(&table, wm_bound_names[bound],
                         wm_text_estimate(predicted->limits[bound]).text,
                         wm_text_percent(predicted->limits[bound] / predicted->seconds).text);
        }
    }
    return wm_table_print(&table, stream, style, error);
}

static wm_status print_row(FILE *stream, wm_style style, const wm_row *row, wm_error *error) {
    wm_print_heading(stream, style, "%s, %s, on %s: %s by model %u, bound by %s",
                     wm_case_name_with(row, row->forecast->params).text, row->variant, row->device,
                     wm_text_estimate(wm_row_estimated_seconds(row)).text, row->forecast->model,
                     wm_bound_names[row->forecast->bound]);
    for (size_t i = 0; i < row->workings.count; i++) {
        const wm_working *working = &row->workings.items[i];
        wm_print_note(stream, style,
                      "A launch of %s: %s for a grid of %.0f, up to %.0f blocks an SM",
                      working->kernel, wm_text_estimate(working->predicted.seconds).text,
                      working->blocks, working->blocks_per_sm);
        WM_TRY(print_stretches(stream, style, working, error));
        WM_TRY(print_limits(stream, style, &working->predicted, error));
    }
    return WM_OK;
}

wm_status wm_print_workings(FILE *stream, wm_style style, const wm_ladders *ladders,
                            wm_error *error) {
    bool any = false;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            if (ladder->rows[i]->workings.count > 0 && ladder->rows[i]->forecast != NULL) {
                WM_TRY(print_row(stream, style, ladder->rows[i], error));
                any = true;
            }
        }
    }
    if (!any) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "--explain: no row holds the working of an estimate; repeat the run with "
                       "`warpmark run FILE --device emu:CARD`");
    }
    wm_print_heading(stream, style, "Legend");
    wm_print_note(stream, style, "~: a model's estimate, never a measurement.");
    wm_print_note(
        stream, style,
        "stretch: machine code with no branch or barrier inside it, by its lines of source.");
    wm_print_note(
        stream, style,
        "runs: by the warps of a mean block; each pipe's column gives its cycles for them all.");
    wm_print_note(stream, style,
                  "stalls: the cycles that one run takes a warp which has the SM to itself.");
    wm_print_note(stream, style,
                  "alone: what the launch would take if that resource were its only limit.");
    return WM_OK;
}
