#include "report/tables/counters.h"

#include "report/text/table.h"
#include "report/text/text.h"

static void add_beside(wm_table *table, double ours, double card) {
    wm_table_cell(table, "%s", wm_text_count(ours).text);
    wm_table_cell(table, "%s", wm_text_percent(ours == card ? 0 : ours / card - 1).text);
}

static void add_figure(wm_table *table, const char *name, double card, double emulated,
                       double profile) {
    wm_table_cell(table, "%s", name);
    wm_table_cell(table, "%s", wm_text_count(card).text);
    add_beside(table, emulated, card);
    add_beside(table, profile, card);
}

wm_status wm_print_counters(FILE *stream, const wm_counter_reading *reading, wm_error *error) {
    const wm_row *emulated = reading->emulated;
    const wm_counts *card = &reading->card;
    wm_table table = {0};
    wm_print_heading(stream, WM_STYLE_PLAIN, "%s %s", emulated->workload, emulated->variant);
    WM_TABLE_ROW(&table, "figure", "card", "emulator", "off by", "static", "off by");
    for (wm_counter counter = 0; counter < WM_COUNTER_COUNT; counter++) {
        if (!isnan(wm_count(card, counter))) {
            const wm_figure *figure = wm_counter_figure(counter);
            wm_text name;
            snprintf(name.text, sizeof name.text, "%s%s", figure->name,
                     figure->modelled ? " (modelled)" : "");
            add_figure(&table, name.text, wm_count(card, counter),
                       wm_count(emulated->counts, counter), NAN);
        }
    }
    add_figure(&table, "sectors_per_request",
               wm_counts_global_sectors(card) / (wm_count(card, WM_COUNT_GLOBAL_LOAD_REQUESTS) +
                                                 wm_count(card, WM_COUNT_GLOBAL_STORE_REQUESTS)),
               wm_row_metric(emulated, "sectors_per_request"), reading->sectors_per_request);
    add_figure(&table, "l1_hit_rate",
               wm_count(card, WM_COUNT_L1_HIT_SECTORS) /
                   wm_count(card, WM_COUNT_GLOBAL_LOAD_SECTORS),
               wm_row_metric(emulated, "l1_hit_rate"), reading->l1_hit_rate);
    return wm_table_print(&table, stream, WM_STYLE_PLAIN, error);
}
