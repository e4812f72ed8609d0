/* Which loads and spills miss L1 and L2, once all the warps that are resident share them. */
#ifndef WM_MODEL_MISSES_H
#define WM_MODEL_MISSES_H

#include "model/profile.h"

typedef struct {
    double reused;     /* the share of reused sectors that miss L1 */
    double local;      /* the share of local loads that do */
    double local_dram; /* the share of local traffic that reaches DRAM */
    double dram_bytes; /* of global traffic */
    double dram_loads; /* the share of sectors read from L2 that miss it */
} wm_misses;

/* The part of L2 that holds distinct data: its sets fill unevenly, and its halves hold copies. */
#define WM_L2_USE 0.75

wm_misses wm_misses_of(const wm_profile *profile, const wm_card *card);

#endif
