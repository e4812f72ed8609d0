#include "result/tolerance.h"

#include "base/bits.h"

#include <stddef.h>

/* Magnitudes are counted in bins, by the leading bits of a double. */
enum {
    BIN_SHIFT = 48,
    BINS_PER_OCTAVE = 16,
    BINS = 2047 * BINS_PER_OCTAVE, /* the infinities and NaN come after these */
    MASK_GAP = 5 * BINS_PER_OCTAVE,
    MASK_BINS = 4,
    QUARTILE_REACH = 2 * BINS_PER_OCTAVE
};

/* A mask is a few values, much repeated, far above the rest. Returns the bin at which masks start.
 */
static size_t below_masks(const uint64_t *bins) {
    size_t end = BINS;
    size_t lowest = BINS; /* of the group of bins that is being read */
    uint64_t used = 0;
    uint64_t values = 0;
    for (size_t bin = BINS; bin-- > 0;) {
        if (bins[bin] == 0) {
            continue;
        }
        if (used > 0 && lowest - bin > MASK_GAP) {
            if (used > MASK_BINS || values < 2 * used) {
                break;
            }
            end = lowest;
            used = values = 0;
        }
        lowest = bin;
        used++;
        values += bins[bin];
    }
    return end;
}

static size_t bin_of_rank(const uint64_t *bins, uint64_t rank) {
    size_t bin = 0;
    for (; bins[bin] <= rank; bin++) {
        rank -= bins[bin];
    }
    return bin;
}

double wm_output_scale(const wm_output *output, const void *data) {
    uint64_t bins[BINS + BINS_PER_OCTAVE] = {0};
    for (uint64_t i = 0; i < output->count; i++) {
        const double size = fabs(wm_output_real(output, data, i));
        bins[wm_bits_of_f64(size) >> BIN_SHIFT] += size != 0;
    }
    uint64_t count = 0;
    for (size_t bin = below_masks(bins); bin-- > 0;) {
        count += bins[bin];
    }
    if (count == 0) {
        return 0;
    }
    const size_t median = bin_of_rank(bins, (count - 1) / 2);
    const size_t reach = bin_of_rank(bins, (count + 2) / 4) + QUARTILE_REACH;
    return wm_f64_of((uint64_t)(median < reach ? median : reach) << BIN_SHIFT);
}

static inline double error_share(const wm_output *output, const void *actual, const void *expected,
                                 uint64_t index) {
    if (!wm_element_is_real(output->type)) {
        static const uint64_t zero = 0;
        const uint64_t size = wm_element_bytes(output->type);
        const void *own =
            actual == NULL ? (const void *)&zero : (const uint8_t *)actual + index * size;
        return memcmp(own, (const uint8_t *)expected + index * size, size) == 0 ? 0 : HUGE_VAL;
    }
    const double value = actual == NULL ? 0 : wm_output_real(output, actual, index);
    const double wanted = wm_output_real(output, expected, index);
    if (value == wanted) {
        return 0;
    }
    return isfinite(value) && isfinite(wanted)
               ? fabs(value - wanted) / wm_tolerance_allows(output->tolerance, wanted)
               : HUGE_VAL;
}

wm_mismatch wm_output_compare(const wm_output *output, const void *actual, const void *expected) {
    wm_mismatch found = {0};
    if (actual != NULL && !wm_element_is_real(output->type) &&
        memcmp(actual, expected, output->count * wm_element_bytes(output->type)) == 0) {
        return found;
    }
    for (uint64_t i = 0; i < output->count && (actual != NULL || found.count == 0); i++) {
        const double share = error_share(output, actual, expected, i);
        found.worst = share > found.worst ? share : found.worst;
        if (share > 1 && found.count++ == 0) {
            found.first = i;
        }
    }
    return found;
}

void wm_output_explain(const wm_output *output, const void *actual, const void *expected,
                       uint64_t index, const char *verb, wm_error *text) {
    const bool real = wm_element_is_real(output->type);
    const int digits = output->type == WM_F32 ? 9 : real ? 17 : 20;
    const wm_tolerance *tolerance = &output->tolerance;
    wm_error_append(text, "is %.*Lg and %s %.*Lg", digits,
                    wm_element_get(output->type, actual, index), verb, digits,
                    wm_element_get(output->type, expected, index));
    if (real && tolerance->floor > 0) {
        wm_error_append(text, " (rtol %g, of at least the typical magnitude %.3g)", tolerance->rtol,
                        tolerance->floor);
    } else if (real) {
        wm_error_append(text, " (rtol %g, atol %g)", tolerance->rtol, tolerance->atol);
    }
}
