/* A soft maximum. */
#ifndef WM_MODEL_NORM_H
#define WM_MODEL_NORM_H

#include <math.h>

/* The p-norm: with 1 it adds, and with a large p the greater hides the other. */
static inline double wm_norm(double a, double b, double p) {
    const double larger = fmax(a, b);
    return larger > 0 ? larger * pow(1 + pow(fmin(a, b) / larger, p), 1 / p) : 0;
}

#endif
