/* The command line's choice of variants. */
#ifndef WM_RUN_CONFIG_SELECTION_H
#define WM_RUN_CONFIG_SELECTION_H

#include "run/config/config.h"

/* Keeps only the variants in a list such as "naive,padded", and the benchmarks that have one. */
wm_status wm_select_variants(wm_config *config, const char *names, wm_error *error);

#endif
