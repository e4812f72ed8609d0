#include "result/tolerance.h"

#include "base/bits.h"
#include "base/sizes.h"

#include <stddef.h>

/* Magnitudes are counted in bins, by the leading bits of a double. */
enum {
    BIN_SHIFT = 48,
    BINS_PER_OCTAVE = 16,
    BINS = 2047 * BINS_PER_OCTAVE, /* the infinities and NaN come after these */
    MASK_GAP = 5 * BINS_PER_OCTAVE,
    MASK_BINS = 4,
    FEW_VALUES = 16,
    FEW_GAP = 20 * BINS_PER_OCTAVE,
    QUARTILE_REACH = 2 * BINS_PER_OCTAVE,
    EQUAL_STRETCH = 256,
    WIDEST_MODE = 3 * BINS_PER_OCTAVE
};

/* A 16-bit real may be off by two units in its last place, and an 8-bit one by one. */
wm_tolerance wm_default_tolerance(wm_element type) {
    static const wm_tolerance defaults[WM_ELEMENT_COUNT] = {
        [WM_F32] = {1e-4, 1e-6},    [WM_F64] = {1e-10, 1e-12}, [WM_F16] = {2e-3, 1e-5},
        [WM_BF16] = {1.6e-2, 1e-5}, [WM_E4M3] = {0.125, 2e-3}, [WM_E5M2] = {0.25, 2e-5}};
    return defaults[wm_element_is_real(type) ? type : WM_F64];
}

static bool is_mask(uint64_t used_bins, uint64_t values) {
    return used_bins <= MASK_BINS && values >= 2 * used_bins;
}

/* A mask is a few values, much repeated, far above the rest. Returns the bin at which masks start.
 * To be `strict`, a handful that is vastly larger counts too, and the rest may be zeros. */
static size_t below_masks(const uint64_t *bins, bool strict, uint64_t zeros) {
    size_t end = BINS;
    size_t lowest = BINS; /* of the group of bins that is being read */
    uint64_t used = 0;
    uint64_t values = 0;
    for (size_t bin = BINS; bin-- > 0;) {
        if (bins[bin] == 0) {
            continue;
        }
        if (used > 0 && lowest - bin > MASK_GAP &&
            (is_mask(used, values) || (strict && values <= FEW_VALUES && lowest - bin > FEW_GAP))) {
            end = lowest;
            used = values = 0;
        }
        lowest = bin;
        used++;
        values += bins[bin];
    }
    const bool apart = zeros > 0 && (is_mask(used, values) || values <= wm_min(zeros, FEW_VALUES));
    return strict && apart ? 0 : end;
}

/* The bin that holds so many eighths of the values below `end`; 0 if there are none. */
static size_t bin_at(const uint64_t *bins, size_t end, uint64_t eighths) {
    uint64_t count = 0;
    for (size_t bin = 0; bin < end; bin++) {
        count += bins[bin];
    }
    size_t bin = 0;
    for (uint64_t rank = ((count - 1) * eighths + 3) / 8; count > 0 && bins[bin] <= rank; bin++) {
        rank -= bins[bin];
    }
    return bin;
}

wm_scale wm_output_scale(const wm_output *output, const void *data) {
    uint64_t bins[BINS + BINS_PER_OCTAVE] = {0};
    uint64_t zeros = 0;
    for (uint64_t i = 0; i < output->count; i++) {
        const double size = fabs(wm_output_real(output, data, i));
        if (size == 0) {
            zeros++;
        } else {
            bins[wm_bits_of_f64(size) >> BIN_SHIFT]++;
        }
    }
    const size_t end = below_masks(bins, true, zeros);
    size_t typical = bin_at(bins, end, 4);
    /* Small values that lie together have a scale of their own; a tail towards zero has none. */
    if (bin_at(bins, end, 2) - bin_at(bins, end, 1) <= WIDEST_MODE) {
        typical = wm_min(typical, bin_at(bins, end, 2) + QUARTILE_REACH);
    }
    const size_t upper = bin_at(bins, below_masks(bins, false, zeros), 6);
    return (wm_scale){wm_f64_of((uint64_t)typical << BIN_SHIFT),
                      wm_f64_of((uint64_t)upper << BIN_SHIFT)};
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
    if (value == wanted || (isnan(wanted) && (actual == NULL || isnan(value)))) {
        return 0;
    }
    return isfinite(value) && isfinite(wanted)
               ? fabs(value - wanted) / wm_tolerance_allows(output->tolerance, wanted)
               : HUGE_VAL;
}

/* Of a stretch of EQUAL_STRETCH elements, in a loop that becomes vector code. */
static bool is_equal(const wm_output *output, const void *actual, const void *expected,
                     uint64_t first) {
    if (output->type != WM_F32 || first + EQUAL_STRETCH > output->count) {
        return false;
    }
    int different = 0;
    for (uint64_t i = first; i < first + EQUAL_STRETCH; i++) {
        different |=
            (actual == NULL ? 0 : ((const float *)actual)[i]) != ((const float *)expected)[i];
    }
    return different == 0;
}

wm_mismatch wm_output_compare(const wm_output *output, const void *actual, const void *expected) {
    wm_mismatch found = {0};
    if (actual != NULL && !wm_element_is_real(output->type) &&
        memcmp(actual, expected, output->count * wm_element_bytes(output->type)) == 0) {
        return found;
    }
    for (uint64_t i = 0; i < output->count && (actual != NULL || found.count == 0); i++) {
        if (i % EQUAL_STRETCH == 0 && is_equal(output, actual, expected, i)) {
            i += EQUAL_STRETCH - 1;
            continue;
        }
        const double share = error_share(output, actual, expected, i);
        found.worst = share > found.worst ? share : found.worst;
        if (share > 1 && found.count++ == 0) {
            found.first = i;
        }
    }
    return found;
}

uint64_t wm_output_count_nans(const wm_output *output, const void *data) {
    uint64_t count = 0;
    for (uint64_t i = 0; wm_element_is_real(output->type) && i < output->count; i++) {
        count += isnan(wm_output_real(output, data, i)) != 0;
    }
    return count;
}

void wm_output_explain(const wm_output *output, const void *actual, const void *expected,
                       uint64_t index, const char *verb, wm_error *text) {
    const bool real = wm_element_is_real(output->type);
    const int digits = output->type == WM_F64 ? 17 : real ? 9 : 20;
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
