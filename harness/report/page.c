#include "report/page.h"

#include "report/answer.h"
#include "report/claims.h"
#include "report/estimates.h"
#include "report/figures.h"
#include "report/generations.h"
#include "report/ladder.h"
#include "report/legend.h"
#include "report/text.h"

static const char *const style_sheet[] = {
    ":root{color-scheme:light "
    "dark;--ink:#1d2330;--soft:#59637a;--paper:#fff;--panel:#f4f6fa;--rule:#d5dae5;--quiet:#"
    "a9b3c7}",
    "@media(prefers-color-scheme:dark){:root{--ink:#e5e9f2;--soft:#a0aac0;--paper:#14171f;--panel:#"
    "1d222e;--rule:#363e50;--quiet:#566180}}",
    "body{font:15px/1.5 "
    "system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:76rem;margin:0 "
    "auto;padding:1rem;overflow-wrap:anywhere}",
    "h1{margin:.3rem 0}h2{margin:2.2rem 0 .3rem;border-bottom:1px solid "
    "var(--rule)}h3{font-size:1rem;margin:1.5rem 0 .4rem}",
    "p,figcaption,summary{color:var(--soft)}p{margin:.4rem "
    "0;max-width:52rem}a{color:inherit;margin-right:.8rem}summary{cursor:pointer}",
    ".scroll{overflow-x:auto;margin:.4rem "
    "0}table{border-collapse:collapse;font-size:14px;overflow-wrap:normal}",
    "th,td{padding:.2rem .7rem;text-align:left;border-bottom:1px solid "
    "var(--rule);vertical-align:top}th{color:var(--soft)}",
    ".figure{text-align:right;font-variant-numeric:tabular-nums}td.figure{white-space:nowrap}",
    ".charts{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(21rem,100%),1fr));gap:."
    "7rem}",
    "figure{margin:0;padding:.6rem;background:var(--panel);border-radius:6px}figcaption,.legend{"
    "font-size:13px}",
    "svg{width:100%;display:block}text{font-size:11px;fill:var(--ink)}.quiet{fill:var(--quiet)}."
    "array{fill-opacity:.45;stroke:var(--panel)}",
    ".axis{stroke:var(--rule)}.whisker{stroke:var(--ink);fill:none}.marks{stroke:#3b82d6;opacity:."
    "5}.curve{fill:none;stroke-width:2}",
    ".legend span{white-space:nowrap;margin-right:.5rem}.legend "
    "i{display:inline-block;width:.7em;height:.7em;margin-right:.3em;border-radius:50%}",
};

static const char *const colours[] = {"#3b82d6", "#e08a1e", "#2aa876", "#d1568f",
                                      "#8a6fd6", "#b8a11c", "#2bb0c4", "#d65745"};

static void print_head(FILE *stream) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n<meta "
          "name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n<title>warpmark "
          "report</title>\n<style>\n",
          stream);
    for (size_t i = 0; i < WM_COUNT(style_sheet); i++) {
        fprintf(stream, "%s\n", style_sheet[i]);
    }
    for (size_t i = 0; i < WM_COUNT(colours); i++) {
        fprintf(stream, ".c%zu{fill:%s}.s%zu{stroke:%s}.k%zu{background:%s}\n", i, colours[i], i,
                colours[i], i, colours[i]);
    }
    fputs("</style></head><body>\n<h1>warpmark report</h1>\n", stream);
}

static void print_status(FILE *stream, const wm_results *files, size_t file_count) {
    size_t counts[WM_ROW_STATUS_COUNT] = {0};
    size_t checked = 0;
    bool emulated = false;
    for (const wm_results *results = files; results < files + file_count; results++) {
        for (const wm_row *row = results->rows; row < results->rows + results->row_count; row++) {
            counts[row->status]++;
            checked += row->status == WM_ROW_OK && row->checked_against != NULL &&
                       !wm_row_has_flag(row, WM_FLAG_WEAK_CHECK) &&
                       !wm_device_is_host(wm_results_device(results, row));
            emulated |= row->counts != NULL;
        }
        if (!results->complete) {
            wm_print_note(stream, WM_STYLE_HTML, "%s is incomplete: its run was interrupted.",
                          wm_path_name(results->path));
        }
    }
    wm_print_note(
        stream, WM_STYLE_HTML,
        "%zu rows are ok, %zu of them verified; %zu are wrong, %zu faulted and %zu were skipped.%s",
        counts[WM_ROW_OK], checked, counts[WM_ROW_WRONG], counts[WM_ROW_FAULT],
        counts[WM_ROW_SKIPPED],
        emulated ? " Emulated figures are counts and estimates, never measured times." : "");
}

static void open_section(FILE *stream, const char *id, const char *title) {
    fprintf(stream, "<h2 id=\"%s\">%s</h2>\n", id, title);
}

static wm_status print_ladders(FILE *stream, wm_arena *arena, const wm_ladders *ladders,
                               wm_error *error) {
    open_section(stream, "ladders", "Ladders");
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        wm_print_ladder_heading(stream, WM_STYLE_HTML, ladder);
        WM_TRY(wm_draw_ladder(stream, arena, ladder, error));
        WM_TRY(wm_print_ladder(stream, WM_STYLE_HTML, ladder, error));
    }
    wm_print_legend(stream, WM_STYLE_HTML, wm_legend_topics(ladders));
    return wm_print_estimate_errors(stream, WM_STYLE_HTML, ladders, error);
}

static wm_status print_runs(FILE *stream, const wm_results *files, size_t file_count,
                            wm_error *error) {
    wm_table table = {0};
    open_section(stream, "runs", "Runs");
    WM_TABLE_ROW(&table, "file", "started", "commit", "nvcc", "device", "driver", "peak GB/s",
                 "copy GB/s");
    for (const wm_results *results = files; results < files + file_count; results++) {
        for (const wm_result_device *device = results->devices;
             device < results->devices + results->device_count; device++) {
            const char *const texts[] = {wm_path_name(results->path),
                                         results->started,
                                         results->commit,
                                         results->compiler,
                                         wm_device_is_emulated(device) ? device->id : device->name,
                                         device->driver};
            for (size_t i = 0; i < WM_COUNT(texts); i++) {
                wm_table_cell(&table, "%s", texts[i] == NULL ? "" : texts[i]);
            }
            wm_table_cell(&table, "%s", wm_text_count(device->peak_bandwidth / 1e9).text);
            wm_table_cell(&table, "%s", wm_text_count(device->copy_bandwidth / 1e9).text);
        }
    }
    return wm_table_print(&table, stream, WM_STYLE_HTML, error);
}

static wm_status print_page(FILE *stream, wm_arena *arena, const wm_suite_claims *const *suites,
                            const wm_results *files, size_t file_count, wm_error *error) {
    wm_ladders ladders;
    wm_lineups lineups;
    size_t sweeps = 0;
    WM_TRY(wm_ladders_gather(arena, files, file_count, &ladders, error));
    WM_TRY(wm_lineups_gather(arena, &ladders, &lineups, error));
    WM_TRY(wm_draw_sweeps(NULL, arena, &ladders, &sweeps, error));
    print_head(stream);
    print_status(stream, files, file_count);
    fprintf(stream,
            "<nav><a href=\"#papers\">Papers</a> %s<a href=\"#ladders\">Ladders</a> %s<a "
            "href=\"#runs\">Runs</a></nav>\n",
            lineups.count > 0 ? "<a href=\"#generations\">Generations</a> " : "",
            sweeps > 0 ? "<a href=\"#sweeps\">Sweeps</a> " : "");
    open_section(stream, "answer", "What the best variant gains over naive");
    wm_print_note(stream, WM_STYLE_HTML,
                  "Above 1.00x is a gain, and below it a loss. A technique's figure is the "
                  "geometric mean of its cases. A case with one variant has nothing to gain over, "
                  "and vendors' code is left out.");
    WM_TRY(wm_print_answer(stream, arena, &ladders, error));
    open_section(stream, "papers", "The papers' claims");
    WM_TRY(wm_print_claims(stream, WM_STYLE_HTML, suites, &ladders, error));
    if (lineups.count > 0) {
        open_section(stream, "generations", "Generations");
        WM_TRY(wm_print_generations(stream, WM_STYLE_HTML, &lineups, error));
    }
    WM_TRY(print_ladders(stream, arena, &ladders, error));
    if (sweeps > 0) {
        open_section(stream, "sweeps", "Sweeps");
        fputs("<div class=\"charts\">\n", stream);
        WM_TRY(wm_draw_sweeps(stream, arena, &ladders, &sweeps, error));
        fputs("</div>\n", stream);
    }
    WM_TRY(print_runs(stream, files, file_count, error));
    fputs("</body></html>\n", stream);
    return WM_OK;
}

wm_status wm_print_page(FILE *stream, const wm_suite_claims *const *suites, const wm_results *files,
                        size_t file_count, wm_error *error) {
    wm_arena arena = {0};
    const wm_status status = print_page(stream, &arena, suites, files, file_count, error);
    wm_arena_free(&arena);
    return status;
}
