/* A profile's sums as figures, words and JSON. */
#ifndef WM_LOCALITY_FIGURES_H
#define WM_LOCALITY_FIGURES_H

#include "base/json.h"
#include "locality/profile.h"

/* NaN is unknown. */
typedef struct {
    double degree; /* of coalescing: 0 to 100 */
    double load_degree;
    double sectors_per_request;
    double reuse[WM_REUSE_LEVELS]; /* shares of the sectors loaded */
    double l1_hit_rate;
} wm_locality_figures;

/* Over the loads and stores of some kernels; atomics count for nothing here. */
typedef struct {
    wm_locality_figures all;   /* unknown where an address that they depend on is */
    wm_locality_figures known; /* of the requests whose addresses are known */
    size_t unknown_accesses;
    size_t conditional_accesses;
} wm_locality_summary;

wm_locality_summary wm_locality_summarise(const wm_locality_kernel *kernels, size_t count);

/* NaN if any of the requests is unknown, or there is none. */
double wm_sums_degree(const wm_request_sums *sums);
double wm_sums_sectors(const wm_request_sums *sums);
double wm_sums_graph(const wm_request_sums *sums, size_t word);

typedef struct {
    char text[48];
} wm_pattern_text;

/* That of most of its lanes' requests: "contiguous", "stride 8", "data-dependent". */
wm_pattern_text wm_access_pattern(const wm_locality_access *access);

/* What the WM_ROUGH_ flag 1 << bit means; NULL past the last. */
const char *wm_rough_note(uint32_t bit);

/* A new reference, or NULL when memory runs out. */
json_t *wm_locality_row_to_json(const wm_locality_row *row);

#endif
