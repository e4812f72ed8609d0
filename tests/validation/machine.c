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

hit_agreement check_hits(const survey *of, FILE *details) {
    const size_t count = of->count;
    g_autofree double *cards = g_new(double, 3 * count);
    double *rates = cards + count;
    double *degrees = rates + count;
    for (size_t i = 0; i < count; i++) {
        const point *at = &of->points[i];
        cards[i] =
            1 - table_number(&of->rows, at->row, "l2_read_sectors") / at->made.loaded_sectors;
        rates[i] = at->made.locality.l1_hit_rate;
        degrees[i] = at->made.locality.load_degree;
        fprintf(details, "hits,%s,%zu,%.3f,%.3f,%.1f\n", of->card->name, at->row, cards[i],
                rates[i], degrees[i]);
    }
    return (hit_agreement){count, wm_rank_correlation(rates, cards, count).value,
                           wm_rank_correlation(degrees, cards, count).value};
}

double check_order_by_counter(const survey *of) {
    g_autofree double *times = g_new(double, 2 * of->count);
    double *estimates = times + of->count;
    for (size_t i = 0; i < of->count; i++) {
        const wm_demand *demand = &of->points[i].made.demand;
        times[i] = of->points[i].seconds;
        estimates[i] = wm_predict(demand, of->card, wm_fitted_overlaps).seconds *
                       table_number(&of->rows, of->points[i].row, "instructions_rtx2080ti") /
                       demand->counts.of[WM_MACHINE_INSTRUCTIONS];
    }
    return wm_rank_correlation(estimates, times, of->count).value;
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
