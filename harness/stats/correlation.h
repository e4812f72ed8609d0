/* How far two figures rise and fall together. */
#ifndef WM_STATS_CORRELATION_H
#define WM_STATS_CORRELATION_H

#include "stats/summary.h"

/* Spearman's, with ties sharing their mean rank; NaN if either figure never varies. Its 95%
 * interval takes the pairs as independent, and is unknown for fewer than four. */
wm_interval wm_rank_correlation(const double *x, const double *y, size_t count);

#endif
