/* When one output counts as the same as another. docs/verifying.md gives the reasons. */
#ifndef WM_RESULT_TOLERANCE_H
#define WM_RESULT_TOLERANCE_H

#include "base/element.h"
#include "base/error.h"

#include <math.h>

typedef struct {
    double rtol;
    double atol;
    double floor; /* a smaller expected value is allowed as much as this one */
} wm_tolerance;

wm_tolerance wm_default_tolerance(wm_element type);

/* The elements of one output. */
typedef struct {
    const char *name;
    wm_element type;
    uint64_t count;
    wm_tolerance tolerance; /* integers must be equal */
} wm_output;

static inline double wm_tolerance_allows(wm_tolerance tolerance, double expected) {
    const double size = fabs(expected);
    return tolerance.atol + tolerance.rtol * (size > tolerance.floor ? size : tolerance.floor);
}

static inline double wm_output_real(const wm_output *output, const void *data, uint64_t index) {
    if (wm_element_is_narrow(output->type)) {
        return (double)wm_element_get(output->type, data, index);
    }
    return output->type == WM_F32 ? (double)((const float *)data)[index]
                                  : ((const double *)data)[index];
}

/* Magnitudes of real values, leaving out zeros and masks; 0 where there is none. */
typedef struct {
    double typical; /* which a minority of huge values does not raise */
    double upper;   /* quartile */
} wm_scale;

wm_scale wm_output_scale(const wm_output *output, const void *data);

typedef struct {
    uint64_t count; /* of elements that fail; two NaNs match, and so do equal infinities */
    uint64_t first;
    double worst; /* the largest error, as a share of what is allowed; infinite where nothing is */
} wm_mismatch;

/* With `actual` NULL, it compares zeros with the numbers, and stops at the first that fails. */
wm_mismatch wm_output_compare(const wm_output *output, const void *actual, const void *expected);

uint64_t wm_output_count_nans(const wm_output *output, const void *data);

/* Appends "is 19 and should be 18", with the tolerance of a real; `verb` is the "should be". */
void wm_output_explain(const wm_output *output, const void *actual, const void *expected,
                       uint64_t index, const char *verb, wm_error *text);

#endif
