/* Noise for simulations. */
#ifndef WM_TESTS_SUPPORT_NOISE_H
#define WM_TESTS_SUPPORT_NOISE_H

#include "base/random.h"

#include <math.h>

/* A standard normal value, by Box and Muller's method. */
static inline double test_normal(wm_random *random) {
    const double radius = sqrt(-2 * log(1 - wm_random_unit(random)));
    return radius * cos(2 * M_PI * wm_random_unit(random));
}

#endif
