#include "report/tables/generations.h"

#include "base/hash.h"
#include "base/map.h"
#include "report/tables/estimates.h"
#include "report/text/text.h"
#include "result/keys.h"

#include <math.h>

void wm_lineups_gather(wm_arena *arena, const wm_ladders *ladders, wm_lineups *lineups) {
    wm_map places = {0};
    wm_lineups all = {0};
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        const char *mode = wm_row_mode(ladder->results, ladder->rows[0]);
        const uint64_t kind =
            wm_hash_number(wm_hash_text(wm_case_key(ladder->rows[0]), ladder->device->kind),
                           ladder->device->stand_in);
        uint64_t *place =
            wm_map_insert_number(&places, arena, wm_hash_text(kind, mode == NULL ? "" : mode));
        if (*place == 0) {
            WM_PUSH(arena, all.items, all.count, (wm_lineup){0});
            *place = all.count;
        }
        wm_lineup *lineup = &all.items[*place - 1];
        bool known = false;
        for (size_t i = 0; i < lineup->count; i++) {
            known |= wm_card_key(lineup->ladders[i]->device) == wm_card_key(ladder->device);
        }
        if (!known) {
            WM_PUSH(arena, lineup->ladders, lineup->count, ladder);
        }
    }
    *lineups = (wm_lineups){all.items, 0};
    for (size_t i = 0; i < all.count; i++) {
        all.items[lineups->count] = all.items[i];
        lineups->count += all.items[i].count > 1;
    }
}

/* How much faster than on the first card, and the same for each unit of peak bandwidth. */
static void add_times(wm_table *table, const wm_lineup *lineup, size_t card, const char *variant) {
    const wm_ladder *ladder = lineup->ladders[card];
    const wm_row *row = wm_ladder_row(ladder, variant);
    const double gain =
        wm_row_seconds(wm_ladder_row(lineup->ladders[0], variant)) / wm_row_seconds(row);
    const double bandwidth =
        ladder->device->peak_bandwidth / lineup->ladders[0]->device->peak_bandwidth;
    wm_table_cell(table, "%s",
                  row != NULL && row->status != WM_ROW_OK
                      ? wm_row_status_names[row->status]
                      : wm_text_seconds(wm_row_seconds(row)).text);
    wm_table_cell(table, "%s", card == 0 ? "" : wm_text_ratio(gain).text);
    wm_table_cell(table, "%s", card == 0 ? "" : wm_text_ratio(gain / bandwidth).text);
}

static void add_counts(wm_table *table, const wm_lineup *lineup, size_t card, const char *variant) {
    const wm_row *row = wm_ladder_row(lineup->ladders[card], variant);
    const bool counted = row != NULL && row->counts != NULL;
    wm_table_cell(table, "%s",
                  counted ? wm_text_count(wm_count(row->counts, WM_COUNT_WARP_INSTRUCTIONS)).text
                  : row == NULL ? ""
                                : wm_row_status_names[row->status]);
    wm_table_cell(table, "%s",
                  counted ? wm_text_count(wm_counts_global_sectors(row->counts)).text : "");
    wm_table_cell(table, "%s", counted ? wm_text_count(row->resources.blocks_per_sm).text : "");
}

static void add_estimates(wm_table *table, const wm_lineup *lineup, size_t card,
                          const char *variant) {
    const wm_row *row = wm_ladder_row(lineup->ladders[card], variant);
    const wm_forecast *forecast = row == NULL ? NULL : row->forecast;
    wm_table_cell(table, "%s",
                  row != NULL && row->status != WM_ROW_OK
                      ? wm_row_status_names[row->status]
                      : wm_text_estimate(wm_row_estimated_seconds(row)).text);
    wm_table_cell(table, "%s", wm_text_seconds_interval(wm_forecast_range(forecast)).text);
    wm_table_cell(table, "%s",
                  card == 0 ? ""
                            : wm_text_ratio(wm_estimated_speedup(
                                                row, wm_ladder_row(lineup->ladders[0], variant)))
                                  .text);
    wm_table_cell(table, "%s", wm_text_bound(forecast).text);
}

typedef enum {
    TIMES,
    ESTIMATES,
    COUNTS
} content;

/* Estimates, if every card has them for one size. */
static content content_of(const wm_lineup *lineup) {
    const wm_row *first = wm_ladder_best(lineup->ladders[0]);
    bool estimated = true;
    for (size_t card = 0; card < lineup->count; card++) {
        estimated &= !isnan(wm_estimated_speedup(wm_ladder_best(lineup->ladders[card]), first));
    }
    return !wm_device_is_emulated(lineup->ladders[0]->device) ? TIMES
           : estimated                                        ? ESTIMATES
                                                              : COUNTS;
}

bool wm_lineup_turns(const wm_lineup *lineup) {
    const wm_row *first = wm_ladder_best(lineup->ladders[0]);
    bool turns = false;
    for (size_t card = 1; card < lineup->count && first != NULL; card++) {
        const wm_row *best = wm_ladder_best(lineup->ladders[card]);
        turns |= best != NULL && strcmp(best->variant, first->variant) != 0 &&
                 !wm_too_close(best, wm_ladder_row(lineup->ladders[card], first->variant));
    }
    return turns && !wm_device_is_host(lineup->ladders[0]->device);
}

static void print_older_products(FILE *stream, wm_style style, const wm_lineup *lineup) {
    for (size_t card = 0; card < lineup->count; card++) {
        const wm_row *best = wm_ladder_best(lineup->ladders[card]);
        if (best != NULL && wm_row_has_flag(best, WM_FLAG_OLDER_PRODUCTS)) {
            wm_print_note(
                stream, style,
                "%s has faster tensor instructions than %s uses, so this understates the card.",
                lineup->ladders[card]->device->name, best->variant);
        }
    }
}

static void print_best(FILE *stream, wm_style style, const wm_lineup *lineup) {
    static const char *const subjects[] = {"best variant", "best variant, by estimate,",
                                           "last variant that runs"};
    wm_error list = {""};
    for (size_t card = 0; card < lineup->count; card++) {
        const wm_row *best = wm_ladder_best(lineup->ladders[card]);
        wm_error_append(&list, "%s%s on %s", card == 0 ? "" : ", ",
                        best == NULL ? "none" : best->variant, lineup->ladders[card]->device->name);
    }
    if (wm_lineup_turns(lineup)) {
        wm_print_note(stream, style, "The %s changes: %s.", subjects[content_of(lineup)],
                      list.text);
    }
}

static wm_status print_lineup(FILE *stream, wm_style style, const wm_lineup *lineup,
                              wm_error *error) {
    static const struct {
        const char *headings[5]; /* the first follows the card's name */
        void (*add)(wm_table *table, const wm_lineup *lineup, size_t card, const char *variant);
    } kinds[] = {[TIMES] = {{"", "speed-up", "per bandwidth"}, add_times},
                 [ESTIMATES] = {{" estimate", "range", "est. speed-up", "bound"}, add_estimates},
                 [COUNTS] = {{" instructions", "sectors", "blocks/SM"}, add_counts}};
    const wm_ladder *first = lineup->ladders[0];
    const content kind = content_of(lineup);
    const wm_params *params =
        kind == ESTIMATES ? wm_ladder_best(first)->forecast->params : &first->rows[0]->params;
    wm_table table = {0};
    wm_print_heading(stream, style, "%s across %s cards",
                     wm_case_name_with(first->rows[0], params).text,
                     kind != TIMES             ? "emulated"
                     : first->device->stand_in ? "stand-in"
                                               : "measured");
    wm_table_cell(&table, "variant");
    for (size_t card = 0; card < lineup->count; card++) {
        for (size_t i = 0; kinds[kind].headings[i] != NULL; i++) {
            wm_table_cell(&table, "%s%s", i == 0 ? lineup->ladders[card]->device->name : "",
                          kinds[kind].headings[i]);
        }
    }
    wm_table_end_row(&table);
    for (size_t owner = 0; owner < lineup->count; owner++) {
        for (size_t i = 0; i < lineup->ladders[owner]->row_count; i++) {
            const char *variant = lineup->ladders[owner]->rows[i]->variant;
            size_t earliest = 0;
            while (wm_ladder_row(lineup->ladders[earliest], variant) == NULL) {
                earliest++;
            }
            for (size_t card = 0; card < lineup->count && earliest == owner; card++) {
                if (card == 0) {
                    wm_table_cell(&table, "%s", variant);
                }
                kinds[kind].add(&table, lineup, card, variant);
            }
        }
    }
    WM_TRY(wm_table_print(&table, stream, style, error));
    print_best(stream, style, lineup);
    print_older_products(stream, style, lineup);
    return WM_OK;
}

static bool have_same_cards(const wm_lineup *a, const wm_lineup *b) {
    bool same = a->count == b->count && content_of(a) == content_of(b);
    for (size_t card = 0; card < a->count && same; card++) {
        same = wm_card_key(a->ladders[card]->device) == wm_card_key(b->ladders[card]->device);
    }
    return same;
}

static void add_bests(wm_table *table, const wm_lineup *lineup) {
    const content kind = content_of(lineup);
    const wm_row *first = lineup->ladders[0]->rows[0];
    wm_table_cell(
        table, "%s",
        wm_case_name_with(first, kind == ESTIMATES
                                     ? wm_ladder_best(lineup->ladders[0])->forecast->params
                                     : &first->params)
            .text);
    for (size_t card = 0; card < lineup->count; card++) {
        const wm_row *best = wm_ladder_best(lineup->ladders[card]);
        wm_table_cell(table, "%s%s", best == NULL ? "" : best->variant,
                      best != NULL && wm_row_has_flag(best, WM_FLAG_OLDER_PRODUCTS) ? " (older mma)"
                                                                                    : "");
        wm_table_cell(table, "%s",
                      kind == ESTIMATES ? wm_text_estimate(wm_row_estimated_seconds(best)).text
                                        : wm_text_seconds(wm_row_seconds(best)).text);
    }
    wm_table_cell(table, "%s", wm_lineup_turns(lineup) ? "changes" : "");
}

wm_status wm_print_best_by_card(FILE *stream, wm_style style, wm_arena *arena,
                                const wm_lineups *lineups, wm_error *error) {
    bool *done = NULL;
    WM_NEW(arena, done, lineups->count, error);
    for (size_t i = 0; i < lineups->count; i++) {
        const wm_lineup *first = &lineups->items[i];
        wm_table table = {0};
        if (done[i]) {
            continue;
        }
        wm_table_cell(&table, "case");
        for (size_t card = 0; card < first->count; card++) {
            wm_table_cell(&table, "%s on %s", content_of(first) == COUNTS ? "last" : "best",
                          first->ladders[card]->device->name);
            wm_table_cell(&table, "%s", content_of(first) == ESTIMATES ? "estimate" : "time");
        }
        WM_TABLE_ROW(&table, "variant");
        /* Those whose best variant changes come first. */
        for (size_t j = 0; j < 2 * lineups->count; j++) {
            const size_t index = j % lineups->count;
            const wm_lineup *next = &lineups->items[index];
            if (!done[index] && have_same_cards(first, next) &&
                (j > index || wm_lineup_turns(next))) {
                add_bests(&table, next);
                done[index] = true;
            }
        }
        WM_TRY(wm_table_print(&table, stream, style, error));
    }
    return WM_OK;
}

wm_status wm_print_generations(FILE *stream, wm_style style, const wm_lineups *lineups,
                               wm_error *error) {
    bool any[COUNTS + 1] = {false};
    for (size_t i = 0; i < lineups->count; i++) {
        any[content_of(&lineups->items[i])] = true;
        WM_TRY(print_lineup(stream, style, &lineups->items[i], error));
    }
    if (any[TIMES]) {
        wm_print_note(
            stream, style,
            "A speed-up is over the first card. \"Per bandwidth\" divides it by the ratio of the "
            "cards' peak bandwidths: 1.00x means that bandwidth explains all of it.");
    }
    if (any[ESTIMATES]) {
        wm_print_note(stream, style, "An estimated speed-up is over the first card.");
    }
    if (any[COUNTS]) {
        wm_print_note(stream, style, "Counts alone cannot rank cards by speed.");
    }
    return WM_OK;
}
