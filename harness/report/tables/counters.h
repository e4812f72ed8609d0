/* A card's counters beside the emulator's counts and the static profile. */
#ifndef WM_REPORT_TABLES_COUNTERS_H
#define WM_REPORT_TABLES_COUNTERS_H

#include "result/row.h"
#include "run/counters.h"

#include <stdio.h>

wm_status wm_print_counters(FILE *stream, const wm_counter_reading *reading, wm_error *error);

#endif
