#include "model/estimate.h"
#include "model/norm.h"

#define WARP_START_CYCLES 4.0
#define BLOCK_START_CYCLES 1.0 /* the card starts one block at a time */
#define HOST_SECONDS 8e-6      /* to wait for the stream and move a few bytes */
#define HOST_BANDWIDTH 12e9
#define UNMODELLED_DOUBT 1.6

const wm_overlaps wm_fitted_overlaps = {.pipes = 2.5, .latency = 4};

/* The cycles for which each resource is busy, with `on_sm` blocks on the fullest SM. */
static void find_limits(const wm_demand *demand, double on_sm, double on_card, double *limits) {
    /* A warp stays with one of four schedulers, each with its own arithmetic pipes. */
    const double uneven =
        WM_SCHEDULERS * ceil(on_sm * demand->warps / WM_SCHEDULERS) / (on_sm * demand->warps);
    for (wm_bound bound = WM_BOUND_ISSUE; bound <= WM_BOUND_TENSOR; bound++) {
        const bool even =
            bound == WM_BOUND_FP64 || (bound == WM_BOUND_TENSOR && demand->multiplies_in_groups);
        limits[bound] = demand->cycles[bound] * on_sm * (even ? 1 : uneven);
    }
    const double shared = demand->cycles[WM_BOUND_SHARED];
    const double l1 = demand->cycles[WM_BOUND_L1];
    limits[shared >= l1 ? WM_BOUND_SHARED : WM_BOUND_L1] = (shared + l1) * on_sm;
    limits[WM_BOUND_CONSTANT] = demand->cycles[WM_BOUND_CONSTANT] * on_sm;
    limits[WM_BOUND_FETCH] = demand->cycles[WM_BOUND_FETCH];
    limits[WM_BOUND_DRAM] = demand->cycles[WM_BOUND_DRAM] * on_card;
    limits[WM_BOUND_L2] = fmax(demand->cycles[WM_BOUND_L2] * on_card, demand->port * on_sm);
    limits[WM_BOUND_ATOMICS] =
        fmax(demand->cycles[WM_BOUND_ATOMICS], demand->hottest / demand->blocks) * on_card;
    limits[WM_BOUND_LAUNCH] = BLOCK_START_CYCLES * on_card;
}

typedef struct {
    double latency; /* that nothing in the block itself hides */
    double busy;
    double cycles;
    double rates[WM_BOUND_COUNT]; /* of the arithmetic pipes, in lanes a cycle */
} lone_block;

/* Warps that wait many times fall out of step, and then hide each other's waits the better the more
 * there are, as customers of a queue do. */
static double overlap_among(const wm_demand *demand, double warps, wm_overlaps overlaps) {
    const double waits =
        demand->counts.of[WM_MACHINE_MEMORY_WAITS] / demand->blocks / demand->warps;
    return overlaps.latency * sqrt(fmax(fmin(warps, waits) / WM_SCHEDULERS, 1));
}

/* Barriers keep a block's stretches from overlapping each other. */
static lone_block alone(const wm_demand *demand, const wm_card *card, wm_overlaps overlaps) {
    const double start =
        card->speeds.block_seconds * card->clock + WARP_START_CYCLES * demand->warps;
    lone_block block = {.latency = start,
                        .cycles = start,
                        .rates = {[WM_BOUND_FP32] = card->speeds.fp32_rate,
                                  [WM_BOUND_FP64] = card->speeds.fp64_rate,
                                  [WM_BOUND_INT] = card->speeds.int_rate}};
    for (const wm_stretch *stretch = demand->stretches;
         stretch < demand->stretches + WM_MOST_STRETCHES; stretch++) {
        block.latency += stretch->latency;
        block.cycles += wm_norm(stretch->latency, stretch->busy,
                                overlap_among(demand, demand->warps, overlaps));
    }
    block.busy = fmax(demand->cycles[WM_BOUND_SHARED] + demand->cycles[WM_BOUND_L1],
                      demand->cycles[WM_BOUND_CONSTANT]);
    for (wm_bound bound = WM_BOUND_ISSUE; bound <= WM_BOUND_TENSOR; bound++) {
        block.busy = fmax(block.busy, demand->cycles[bound]);
    }
    return block;
}

/* What wm_norm would need beside `part` to give `whole`. */
static double without(double whole, double part, double p) {
    return whole > part ? whole * pow(1 - pow(part / whole, p), 1 / p) : 0;
}

/* Adds `count` waves, in cycles. */
static void add_waves(const wm_demand *demand, lone_block block, wm_overlaps overlaps, double count,
                      double on_sm, double on_card, wm_prediction *cycles) {
    double limits[WM_BOUND_COUNT] = {0};
    double busy = 0;
    double own_issue = 0;
    find_limits(demand, on_sm, on_card, limits);
    for (wm_bound bound = WM_BOUND_L1; bound <= WM_BOUND_TENSOR; bound++) {
        busy = wm_norm(busy, limits[bound], overlaps.pipes);
        own_issue =
            fmax(own_issue,
                 limits[bound] * fmin(block.rates[bound] / (WM_SCHEDULERS * WM_WARP_SIZE), 1));
    }
    /* An instruction does not hinder itself by needing both a scheduler and its pipe. */
    busy = without(busy, fmin(own_issue, limits[WM_BOUND_ISSUE]), overlaps.pipes);
    /* Deep queues part the SM from the rest, so those hinder each other less than its pipes do. */
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        busy = bound < WM_BOUND_L1 || bound > WM_BOUND_TENSOR
                   ? wm_norm(busy, limits[bound], 2 * overlaps.pipes)
                   : busy;
        cycles->limits[bound] += count * limits[bound];
    }
    cycles->limits[WM_BOUND_LATENCY] += count * block.latency;
    const bool has_barriers = demand->stretches[1].latency > 0;
    const double p =
        has_barriers ? overlaps.latency : overlap_among(demand, on_sm * demand->warps, overlaps);
    /* The block's own use of the pipes is in both terms. */
    const double others = without(busy, block.busy, p);
    const double load = limits[WM_BOUND_DRAM] / wm_norm(block.cycles, others, p);
    cycles->seconds += count * wm_norm(block.cycles + load * demand->turnarounds, others, p);
}

wm_prediction wm_predict(const wm_demand *demand, const wm_card *card, wm_overlaps overlaps) {
    const lone_block block = alone(demand, card, overlaps);
    const double wave = demand->blocks_per_sm * card->sms;
    const double whole = floor(demand->blocks / wave);
    const double tail = demand->blocks - whole * wave;
    wm_prediction made = {.waves = demand->blocks / wave};
    add_waves(demand, block, overlaps, whole, demand->blocks_per_sm, wave, &made);
    if (tail > 0) {
        add_waves(demand, block, overlaps, 1, ceil(tail / card->sms), tail, &made);
    }
    /* No launch ends before its worst block. The first blocks replace no others. */
    const double start = card->speeds.block_seconds * card->clock;
    const double longest = start + (block.latency - start) * demand->longest;
    made.limits[WM_BOUND_LATENCY] = fmax(made.limits[WM_BOUND_LATENCY], longest) - start;
    made.seconds = fmax(fmax(made.seconds, longest), block.busy * demand->heaviest) - start;
    for (size_t i = 0; i < WM_BOUND_COUNT; i++) {
        made.seconds = fmax(made.seconds, made.limits[i]);
        made.limits[i] /= card->clock;
    }
    made.limits[WM_BOUND_LAUNCH] += card->speeds.launch_seconds;
    made.longest = made.seconds = made.seconds / card->clock + card->speeds.launch_seconds;
    made.unmodelled = demand->unmodelled;
    made.unsure = made.unmodelled.names[0][0] == '\0' ? 0 : made.seconds;
    return made;
}

/* In a soft maximum, each term's part is as its power p. */
void wm_share_estimate(const wm_prediction *predicted, const wm_card *card,
                       const wm_line_demand *lines, size_t count, double *seconds) {
    double whole = 0;
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        const double part =
            pow(predicted->limits[bound] / predicted->seconds, wm_fitted_overlaps.pipes);
        double used = 0;
        for (size_t i = 1; i < count; i++) {
            used += lines[i].of[bound];
        }
        for (size_t i = 1; i < count && used > 0; i++) {
            seconds[i] += part * lines[i].of[bound] / used;
        }
        whole += used > 0 ? part : 0;
    }
    for (size_t i = 1; i < count && whole > 0; i++) {
        seconds[i] *= (predicted->seconds - card->speeds.launch_seconds) / whole;
    }
}

wm_prediction wm_predict_move(wm_move move, uint64_t bytes, const wm_card *card) {
    wm_prediction made = {0};
    if (move == WM_MOVE_HOST) {
        made.limits[WM_BOUND_LAUNCH] = HOST_SECONDS + (double)bytes / HOST_BANDWIDTH;
    } else {
        made.limits[WM_BOUND_LAUNCH] = card->speeds.launch_seconds;
        made.limits[WM_BOUND_DRAM] = (move == WM_MOVE_COPY ? 2 : 1) * (double)bytes /
                                     (WM_COPY_OF_PEAK * card->peak_bandwidth);
    }
    made.seconds = made.limits[WM_BOUND_LAUNCH] + made.limits[WM_BOUND_DRAM];
    return made;
}

/* The factor either way that holds nine in ten of the published times with this bound, as `make
 * validate` prints it. A bound with fewer than ten such rows has UNTRIED. */
#define UNTRIED 1.4
static const double doubts[WM_BOUND_COUNT] = {
    [WM_BOUND_DRAM] = 1.15,     [WM_BOUND_L2] = 1.25,          [WM_BOUND_L1] = 1.3,
    [WM_BOUND_SHARED] = 1.2,    [WM_BOUND_CONSTANT] = UNTRIED, [WM_BOUND_FETCH] = UNTRIED,
    [WM_BOUND_ISSUE] = UNTRIED, [WM_BOUND_FP32] = UNTRIED,     [WM_BOUND_FP64] = 1.75,
    [WM_BOUND_INT] = UNTRIED,   [WM_BOUND_SPECIAL] = UNTRIED,  [WM_BOUND_TENSOR] = UNTRIED,
    [WM_BOUND_ATOMICS] = 1.4,   [WM_BOUND_LATENCY] = 1.5,      [WM_BOUND_LAUNCH] = 1.2};

static double doubt_of(const wm_prediction *predicted) {
    double sum = 0;
    double whole = 0;
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        const double part =
            pow(predicted->limits[bound] / predicted->seconds, wm_fitted_overlaps.pipes);
        sum += part * doubts[bound];
        whole += part;
    }
    return sum / whole * pow(UNMODELLED_DOUBT, predicted->unsure / predicted->seconds);
}

wm_forecast wm_forecast_of(const wm_prediction *predicted) {
    const double doubt = doubt_of(predicted);
    wm_forecast forecast = {.predicted = *predicted,
                            .low = predicted->seconds / doubt,
                            .high = predicted->seconds * doubt,
                            .model = WM_MODEL_VERSION};
    for (wm_bound bound = 0; bound < WM_BOUND_COUNT; bound++) {
        forecast.bound =
            predicted->limits[bound] > predicted->limits[forecast.bound] ? bound : forecast.bound;
    }
    return forecast;
}
