/* A card's counters beside the emulator's counts and the static profile. */
#ifndef WM_REPORT_COUNTERS_H
#define WM_REPORT_COUNTERS_H

#include "result/row.h"

#include <stdio.h>

/* NaN is unknown. */
typedef struct {
    double sectors_per_request;
    double l1_hit_rate;
} wm_static_figures;

wm_status wm_print_counters(FILE *stream, const wm_row *emulated, const wm_counts *card,
                            wm_static_figures profile, wm_error *error);

#endif
