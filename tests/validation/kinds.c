#include "tests/validation/kinds.h"

#include "card/file.h"

#include <fnmatch.h>
#include <string.h>

#define SOURCE "tests/validation/kinds.cu"

enum {
    ADDS = 64, /* of each thread in repeat_adds */
    CONTENDERS = 6048 * 256
};

typedef struct {
    const char *published; /* a glob */
    const char *kernel;
    uint64_t elements; /* of each buffer: words, or doubles if its name says so */
    size_t buffers;
    int32_t number;
    content first;
    bool known; /* a constant was set from it */
} stand_in;

static const stand_in stand_ins[] = {
    {"wiAtomic*", "own_atomically", 225225 * UINT64_C(256), 1, 16, .known = true},
    {"woAtomic*", "own_plainly", 225225 * UINT64_C(256), 1, 16},
    {"BlockRange*Global*", "block_global", 256, 1, CONTENDERS},
    {"BlockRange*Shared*", "block_shared", 256, 1, CONTENDERS},
    {"WarpRange*Global*", "warp_global", 256, 1, CONTENDERS, .known = true},
    {"WarpRange*Shared*", "warp_shared", 256, 1, CONTENDERS},
    {"SingleRange*Global*", "single_global", 256, 1, CONTENDERS, .known = true},
    {"SingleRange*Shared*<double>", "single_shared", 256, 1, CONTENDERS, .known = true},
    {"SingleRange*Shared*", "single_shared", 256, 1, CONTENDERS},
    {"atomic_reduction", "total", 52428800, 2, 52428800},
    {"add_*", "stream_add", 1 << 25, 3},
    {"dot_*", "stream_dot", 1 << 25, 3, 1 << 25},
    {"mul_*", "stream_mul", 1 << 25, 3},
    {"copy_*", "stream_copy", 1 << 25, 3},
    {"init_*", "stream_init", 1 << 25, 3},
    {"triad_*", "stream_triad", 1 << 25, 3},
    {"nstream_*", "stream_nstream", 1 << 25, 3},
    {"floyd*", "shorten", 1 << 20, 2, 1024, DISTANCES},
    {"initial_value", "heat_initial", 1 << 25, 1, 4096},
    {"zero", "heat_zero", 1 << 25, 1, 4096},
    {"solve", "heat_solve", 1 << 25, 2, 4096},
    {"iso_*", "wave", 1 << 22, 3, 2048},
    {"AoS*", "sum_rows", 1 << 24, 2},
    {"SoA*", "sum_columns", 1 << 24, 2},
    {"map", "scale_rows", 1000000, 3, 1000, .known = true},
    {"pc4", "count_by_shifts", 1 << 25, 2},
    {"pc5", "count_by_table", 1 << 25, 2, 0, RANDOM_BYTES, true},
    {"pc6", "count_at_once", 1 << 25, 2},
    {"Swish*", "swish", 10000000, 2, 10000000}};

static wm_dim3 extent_of(const char *text) {
    char *rest = NULL;
    const uint32_t x = (uint32_t)strtoul(text, &rest, 10);
    return (wm_dim3){x, (uint32_t)strtoul(rest + 1, NULL, 10), 1};
}

static const char *macro_for(const char *type) {
    return strstr(type, "double") != NULL  ? "#define REAL double\n"
           : strstr(type, "float") != NULL ? "#define REAL float\n"
           : strstr(type, "ull") != NULL   ? "#define REAL decltype(0ull)\n"
                                           : "#define REAL int\n";
}

static wm_status add_reading(wm_arena *arena, const places *at, const experiment *wanted,
                             const wm_card *card, reading own, readings *all, wm_error *error) {
    outcome made;
    WM_TRY(experiment_run(at->folder, wanted, card, &made, error));
    if (!made.ran) {
        return WM_FAIL(error, WM_FAULT, "%s cannot be launched on %s", wanted->kernel, card->name);
    }
    own.card = wm_arena_format(arena, "%s", card->name);
    own.predicted = wm_predict(&made.demand, card, wm_fitted_overlaps);
    WM_PUSH(arena, all->items, all->count, own);
    return WM_OK;
}

static wm_status read_kind(wm_arena *arena, const places *at, const table *rows, size_t row,
                           size_t card_index, readings *all, wm_error *error) {
    static const char *const cards[][2] = {{"us_H100", "h100-ncu"},
                                           {"us_A100", "a100-ncu"},
                                           {"us_3080", "rtx3080-ncu"},
                                           {"us_A10", "a10-ncu"}};
    const char *name = table_text(rows, row, "kernel");
    const double seconds = 1e-6 * table_number(rows, row, cards[card_index][0]);
    for (const stand_in *own = stand_ins; own < stand_ins + WM_COUNT(stand_ins) && !isnan(seconds);
         own++) {
        if (fnmatch(own->published, name, 0) == 0) {
            wm_card card;
            const experiment wanted = {
                SOURCE,
                macro_for(name),
                own->kernel,
                {extent_of(table_text(rows, row, "grid")),
                 extent_of(table_text(rows, row, "block"))},
                own->elements * (strstr(name, "double") != NULL ? sizeof(double) : sizeof(float)),
                own->buffers,
                own->number,
                own->first};
            WM_TRY(wm_card_load(wm_arena_format(arena, "%s/timings/cards/%s.json", at->corpus,
                                                cards[card_index][1]),
                                &card, error));
            return add_reading(arena, at, &wanted, &card,
                               (reading){name, .seconds = seconds, .known = own->known}, all,
                               error);
        }
    }
    return isnan(seconds) ? WM_OK
                          : WM_FAIL(error, WM_BAD_INPUT, "no kernel stands in for %s", name);
}

wm_status read_kinds(wm_arena *arena, const places *at, size_t step, readings *all,
                     wm_error *error) {
    enum {
        CARDS = 4
    };
    table rows;
    WM_TRY(table_load(arena, at->corpus, "kernels.csv", &rows, error));
    /* Short runs keep to one card, which saves assembling for the others. */
    for (size_t i = 0; i < rows.rows * (step == 1 ? CARDS : 1); i += step) {
        WM_TRY(read_kind(arena, at, &rows, i % rows.rows, i / rows.rows, all, error));
    }
    return WM_OK;
}

static wm_status card_for_atomics(const char *name, wm_card *card, wm_error *error) {
    const bool turing = strcmp(name, "rtx2070super") == 0;
    const wm_card *like = NULL;
    WM_TRY(wm_card_find(turing ? "rtx2080ti" : name[0] == 'a' ? "a100-pcie" : name, &like, error));
    *card = *like;
    if (turing) {
        card->sms = 40;
        card->l2_bandwidth *= 4.0 * WM_MIB / (double)card->l2_bytes;
        card->l2_bytes = 4 * WM_MIB;
    }
    card->speeds.launch_seconds = 0;
    return WM_OK;
}

/* Rows with few threads time the loop round the add, and those whose blocks are not all resident
 * time one wave of them. The published build merged a warp's adds only for ints. */
wm_status read_atomics(wm_arena *arena, const places *at, size_t step, readings *all,
                       wm_error *error) {
    table rows;
    WM_TRY(table_load(arena, at->corpus, "atomic-add.csv", &rows, error));
    for (size_t row = 0; row < rows.rows; row += step) {
        wm_card card;
        WM_TRY(card_for_atomics(table_text(&rows, row, "card"), &card, error));
        const uint32_t blocks = (uint32_t)table_number(&rows, row, "blocks");
        const uint32_t threads = (uint32_t)table_number(&rows, row, "threads");
        const int32_t stride = (int32_t)table_number(&rows, row, "stride");
        const char *type = table_text(&rows, row, "type");
        if (threads < 256 || blocks * threads > card.sms * card.threads_per_sm) {
            continue;
        }
        const experiment wanted = {
            SOURCE,
            macro_for(type),
            stride == 0 && strcmp(type, "int") == 0 ? "repeat_merged_adds" : "repeat_adds",
            {{blocks, 1, 1}, {threads, 1, 1}},
            sizeof(double) * ((uint64_t)blocks * threads * (uint64_t)stride + 1),
            1,
            stride};
        const char *name =
            wm_arena_format(arena, "%s stride=%d %ux%u", type, stride, blocks, threads);
        WM_TRY(add_reading(
            arena, at, &wanted, &card,
            (reading){name, .seconds = ADDS * table_number(&rows, row, "cycles") / card.clock,
                      .known = true},
            all, error));
    }
    return WM_OK;
}

/* From github.com/yencal: gpu-matrix-transpose and gpu-histogram-optimization. */
wm_status read_ladders(wm_arena *arena, const places *at, readings *transposes,
                       readings *histograms, wm_error *error) {
    static const struct {
        const char *kernel;
        double milliseconds;
        uint32_t rows; /* of a transposing block */
    } rungs[] = {{"turn_directly", 18.06, 32}, {"turn_tiles", 8.62, 32}, {"turn_padded", 5.07, 32},
                 {"turn_fours", 3.10, 8},      {"bin_globally", 276},    {"bin_in_block", 1.53},
                 {"bin_vectors", 0.47}};
    const wm_card *card = NULL;
    WM_TRY(wm_card_find("h100", &card, error));
    for (size_t i = 0; i < WM_COUNT(rungs); i++) {
        const bool turns = rungs[i].rows > 0;
        const experiment wanted =
            turns ? (experiment){SOURCE,
                                 macro_for(""),
                                 rungs[i].kernel,
                                 {{1024, 1024, 1}, {32, rungs[i].rows, 1}},
                                 4 * WM_GIB,
                                 2,
                                 32768}
                  : (experiment){SOURCE,          macro_for(""),
                                 rungs[i].kernel, {{32 * card->sms, 1, 1}, {512, 1, 1}},
                                 WM_GIB,          2,
                                 1 << 30,         RANDOM_BYTES};
        WM_TRY(add_reading(arena, at, &wanted, card,
                           (reading){rungs[i].kernel, .seconds = 1e-3 * rungs[i].milliseconds},
                           turns ? transposes : histograms, error));
    }
    return WM_OK;
}
