#include "tests/validation/machine.h"

#include "stats/correlation.h"

#include <glib.h>
#include <string.h>

#define CLOSE 0.15
#define STREAMS "tests/validation/streams.cu"

enum {
    ELEMENTS = 1 << 28,
    PROBE_LOADS = 8 * 128
};

share check_instructions(const survey *of, FILE *details) {
    share within = {0};
    for (const point *at = of->points; at < of->points + of->count; at++) {
        const double counter = table_number(&of->rows, at->row, "instructions");
        const double ours = at->made.demand.counts.of[WM_MACHINE_INSTRUCTIONS];
        if (!isnan(counter)) {
            fprintf(details, "instructions,%s,%zu,%.0f,%.0f\n", of->card->name, at->row, counter,
                    ours);
            share_add(&within, fabs(ours / counter - 1) <= 0.05);
        }
    }

    return within;
}

hit_agreement check_hits(const survey *of, bool alone, FILE *details) {
    g_autofree double *cards = g_new(double, 3 * of->count);
    double *rates = cards + of->count;
    double *degrees = rates + of->count;
    size_t count = 0;
    for (const point *at = of->points; at < of->points + of->count; at++) {
        const double spilt = table_number(&of->rows, at->row, "local_load_sectors");
        const double asked = table_number(&of->rows, at->row, "l2_read_sectors");
        const wm_demand *demand = &at->made.demand;
        cards[count] = 1 - asked / at->made.loaded_sectors;
        rates[count] = at->made.locality.l1_hit_rate;
        degrees[count] = at->made.locality.load_degree;
        if (!alone) {
            fprintf(details, "hits,%s,%zu,%.3f,%.3f,%.1f,%.0f,%.0f,%.0f\n", of->card->name, at->row,
                    cards[count], rates[count], degrees[count], spilt,
                    demand->counts.of[WM_MACHINE_INSTRUCTIONS] / demand->blocks / demand->warps,
                    at->made.loaded_sectors);
        }
        count += !alone || (spilt == 0 && demand->cycles[WM_BOUND_FETCH] == 0);
    }
    return (hit_agreement){count, wm_rank_correlation(rates, cards, count).value,
                           wm_rank_correlation(degrees, cards, count).value};
}

static wm_status find_card(const table *rows, size_t row, const wm_card **card, wm_error *error) {
    const char *name = table_text(rows, row, "card");
    return wm_card_find(strcmp(name, "a100_80") == 0     ? "a100-pcie"
                        : strcmp(name, "h100_pcie") == 0 ? "h100-pcie"
                                                         : name,
                        card, error);
}

wm_status check_streams(wm_arena *arena, const places *at, size_t step, share *within,
                        wm_error *error) {
    static const struct {
        const char *name;
        double arrays;
    } kernels[] = {{"init", 1},  {"read", 1},     {"scale", 2},
                   {"triad", 4}, {"stencil3", 2}, {"stencil5", 2}};
    table rows;
    WM_TRY(table_load(arena, at->corpus, "stream.csv", &rows, error));
    for (size_t i = 0; i < rows.rows * WM_COUNT(kernels); i += step) {
        const size_t row = i / WM_COUNT(kernels);
        const char *name = kernels[i % WM_COUNT(kernels)].name;
        const wm_card *card = NULL;
        WM_TRY(find_card(&rows, row, &card, error));
        const uint32_t threads = (uint32_t)table_number(&rows, row, "block");
        const uint32_t blocks = (uint32_t)table_number(&rows, row, "blocks_per_sm");
        const wm_shape shape = {{(uint32_t)wm_divide_up(ELEMENTS, threads), 1, 1},
                                {threads, 1, 1},
                                card->shared_bytes / (blocks + 1)};
        outcome made;
        WM_TRY(experiment_run(
            at->folder,
            &(experiment){STREAMS, "", name, shape, ELEMENTS * sizeof(double), 4, ELEMENTS}, card,
            &made, error));
        const double published = table_number(&rows, row, name);
        const double ours = kernels[i % WM_COUNT(kernels)].arrays * ELEMENTS * sizeof(double) /
                            1e9 / wm_predict(&made.demand, card, wm_fitted_overlaps).seconds;
        fprintf(at->details, "%s,%s,%ux%u,%.0f,%.0f\n", name, card->name, blocks, threads,
                published, ours);
        share_add(within, fabs(published / ours - 1) <= CLOSE);
    }
    return WM_OK;
}

wm_status check_l1(wm_arena *arena, const places *at, size_t step, share *within, wm_error *error) {
    table rows;
    WM_TRY(table_load(arena, at->corpus, "l1.csv", &rows, error));
    for (size_t row = 0; row < rows.rows; row += step) {
        const wm_card *card = NULL;
        WM_TRY(find_card(&rows, row, &card, error));
        const char *kernel = table_number(&rows, row, "element_bytes") == 4 ? "probe4" : "probe8";
        const int32_t value = (int32_t)table_number(&rows, row, "value") *
                              (strcmp(table_text(&rows, row, "pattern"), "block") == 0 ? -1 : 1);
        outcome made;
        WM_TRY(experiment_run(
            at->folder,
            &(experiment){
                STREAMS, "", kernel, {{1, 1, 1}, {WM_WARP_SIZE, 1, 1}}, 2 * WM_MIB, 1, value},
            card, &made, error));
        const double published = table_number(&rows, row, "cycles");
        const double ours = made.demand.cycles[WM_BOUND_L1] / PROBE_LOADS;
        fprintf(at->details, "%s,%s,%d,%.2f,%.2f\n", kernel, card->name, value, published, ours);
        share_add(within, fabs(ours / published - 1) <= CLOSE);
    }
    return WM_OK;
}
