/* A sketch measures each value in steps of its own tolerance, so that huge values hide nothing, and
 * adds the steps, with seeded signs, into a few sums. Allowed errors move all sums alike, by a
 * bounded amount; a local error moves one sum far more than the others. */
#include "result/digest.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sizes.h"
#include "stats/summary.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROJECTION_SLACK 5 /* a random projection of an error spreads as the error's norm does */
#define OUTLIER_FACTOR 15  /* times the median change of the sums */
#define OUTLIER_STEPS 10
#define FINEST_RTOL 1e-13 /* a logarithm in double tells no less apart */
#define KNEE_OFFSET 1.19  /* keeps round values away from the edges at which the knee jumps */

enum {
    LOGARITHM_COST = 16, /* for wm_parallel_for */
    SUMS = 32,
    SUM_DIGITS = 8,
    RULER_DIGITS = 16, /* a sketch starts with the hash of its ruler */
    SKETCH_LENGTH = RULER_DIGITS + SUMS * SUM_DIGITS,
    TICKS = 256, /* in a step; the sums wrap round at 32 bits */
    INFINITE_TICKS = 0x2f6b4d19
};

/* Linear up to the knee, and logarithmic past it. With no rtol, the knee is the step. */
typedef struct {
    double rtol;
    double knee;
} ruler;

static ruler ruler_for(wm_tolerance tolerance) {
    const double rtol = tolerance.rtol == 0 ? 0 : fmax(tolerance.rtol, FINEST_RTOL);
    const double least = tolerance.atol + rtol * tolerance.floor;
    const double knee = fmax(rtol == 0 ? least : least / rtol, DBL_MIN);
    return (ruler){rtol, KNEE_OFFSET * exp2(ceil(log2(knee / KNEE_OFFSET)))};
}

static uint32_t ticks_of(ruler scale, double log_knee, double value) {
    const double size = fabs(value);
    const double steps = scale.rtol == 0      ? size / scale.knee
                         : size <= scale.knee ? size / scale.knee / scale.rtol
                                              : (1 + log(size) - log_knee) / scale.rtol;
    const double ticks = TICKS * steps + 0.5;
    const uint32_t wrapped = ticks < 0x1p63   ? (uint32_t)(uint64_t)ticks
                             : isfinite(size) ? (uint32_t)wm_hash_bytes(0, &size, sizeof size)
                                              : INFINITE_TICKS;
    return value < 0 ? -wrapped : wrapped;
}

typedef struct {
    const wm_output *output;
    const void *data;
    ruler scale;
    _Atomic uint32_t sums[SUMS];
} tally;

static void sketch_range(void *context, uint64_t begin, uint64_t end) {
    tally *whole = context;
    uint32_t sums[SUMS] = {0};
    const double log_knee = log(whole->scale.knee);
    uint64_t turn = 0;
    for (uint64_t i = begin; i < end; i++) {
        const double value = wm_output_real(whole->output, whole->data, i);
        turn = i == begin || i % SUMS == 0 ? wm_mix(~(i / SUMS)) : turn;
        if (value != 0) {
            const uint32_t sign = 1 - 2 * (uint32_t)(wm_mix(i) & 1);
            sums[(i + turn) % SUMS] += sign * ticks_of(whole->scale, log_knee, value);
        }
    }
    for (size_t i = 0; i < SUMS; i++) {
        whole->sums[i] += sums[i];
    }
}

static const char *sketch_of(wm_arena *arena, const wm_output *output, const void *data) {
    const ruler scale = ruler_for(output->tolerance);
    tally whole = {output, data, scale};
    wm_parallel_for(output->count, LOGARITHM_COST, sketch_range, &whole);
    char text[SKETCH_LENGTH + 1];
    snprintf(text, sizeof text, "%s",
             wm_hash_format(wm_hash_bytes(output->count, &scale, sizeof scale)).text);
    for (size_t i = 0; i < SUMS; i++) {
        snprintf(text + RULER_DIGITS + i * SUM_DIGITS, SUM_DIGITS + 1, "%08" PRIx32,
                 (uint32_t)whole.sums[i]);
    }
    return wm_arena_copy(arena, text, SKETCH_LENGTH);
}

wm_status wm_digest_make(wm_arena *arena, const wm_output *output, const void *data, bool sketched,
                         wm_digest *digest, wm_error *error) {
    const uint64_t hash = wm_hash_bytes(0, data, output->count * wm_element_bytes(output->type));
    const wm_tolerance *allowed = &output->tolerance;
    *digest = (wm_digest){.output = *output,
                          .sum = NAN,
                          .norm = NAN,
                          .projection = NAN,
                          .tolerance = NAN,
                          .worst_error = NAN};
    digest->hash = wm_arena_format(arena, "%s", wm_hash_format(hash).text);
    if (!wm_element_is_real(output->type)) {
        return WM_OK;
    }
    double sum = 0;
    double squares = 0;
    digest->projection = 0;
    for (uint64_t i = 0; i < output->count; i++) {
        const double value = wm_output_real(output, data, i);
        if (value != 0 && isfinite(value)) {
            sum += value;
            squares += value * value;
            digest->projection += value * (double)(1 - 2 * (int)(wm_mix(i) & 1));
        }
    }
    digest->sum = sum;
    digest->norm = sqrt(squares);
    digest->tolerance = allowed->rtol * digest->norm +
                        wm_tolerance_allows(*allowed, 0) * sqrt((double)output->count);
    if (sketched && digest->tolerance > 0) {
        WM_NEED(digest->sketch = sketch_of(arena, output, data), error);
    }
    return WM_OK;
}

static uint32_t sum_at(const char *sketch, size_t index) {
    char digits[SUM_DIGITS + 1] = "";
    memcpy(digits, sketch + RULER_DIGITS + index * SUM_DIGITS, SUM_DIGITS);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static bool sketches_agree(const char *base, const char *now, uint64_t count) {
    double changes[SUMS];
    double largest = 0;
    for (size_t i = 0; i < SUMS; i++) {
        changes[i] = fabs((double)(int32_t)(sum_at(now, i) - sum_at(base, i))) / TICKS;
        largest = fmax(largest, changes[i]);
    }
    const double terms = (double)wm_divide_up(count, SUMS);
    const double usual = wm_median_interval(changes, SUMS).value;
    return largest <= fmin(fmin(terms * (1 + 2.0 / TICKS), PROJECTION_SLACK * sqrt(terms)),
                           OUTLIER_FACTOR * usual + OUTLIER_STEPS);
}

static bool sums_agree(const wm_digest *base, const wm_digest *now) {
    const double slack = PROJECTION_SLACK * now->tolerance;
    return slack > 0 && fabs(now->norm - base->norm) <= now->tolerance &&
           fabs(now->projection - base->projection) <= slack &&
           fabs(now->sum - base->sum) <= slack * (1 + fabs(base->sum) / fmax(base->norm, slack));
}

static bool has_sketch(const wm_digest *digest) {
    return digest->sketch != NULL && strlen(digest->sketch) == SKETCH_LENGTH;
}

wm_digest_answer wm_digests_compare(const wm_digest *base, const wm_digest *now) {
    if (strcmp(base->hash, now->hash) == 0) {
        return WM_DIGESTS_AGREE;
    }
    const bool sketched = has_sketch(base) && has_sketch(now);
    if (sketched && strncmp(base->sketch, now->sketch, RULER_DIGITS) == 0) {
        return sketches_agree(base->sketch, now->sketch, now->output.count) &&
                       (isnan(now->norm) || sums_agree(base, now))
                   ? WM_DIGESTS_AGREE
                   : WM_DIGESTS_DIFFER;
    }
    /* In the first files of this format, an infinite value leaves no sums. */
    if (isnan(base->norm) != isnan(now->norm)) {
        return WM_DIGESTS_CANNOT_TELL;
    }
    /* Zeros have no scale, so their own tolerance says nothing. */
    if (!sums_agree(base, now) || (now->norm == 0 && base->norm > base->tolerance)) {
        return WM_DIGESTS_DIFFER;
    }
    const bool same_tolerance = base->output.tolerance.rtol == now->output.tolerance.rtol &&
                                base->output.tolerance.atol == now->output.tolerance.atol;
    /* The values' scale has moved, which sums that hold a mask would not show. */
    return sketched && same_tolerance ? WM_DIGESTS_CANNOT_TELL : WM_DIGESTS_AGREE;
}
