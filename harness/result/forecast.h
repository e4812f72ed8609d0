/* An estimate of a time. It is never a measurement; docs/internals.md gives the method. */
#ifndef WM_RESULT_FORECAST_H
#define WM_RESULT_FORECAST_H

#include "base/json.h"
#include "base/params.h"

typedef enum {
    WM_BOUND_DRAM,
    WM_BOUND_L2,
    WM_BOUND_L1,
    WM_BOUND_SHARED,
    WM_BOUND_CONSTANT,
    WM_BOUND_FETCH,
    WM_BOUND_ISSUE,
    WM_BOUND_FP32,
    WM_BOUND_FP64,
    WM_BOUND_INT,
    WM_BOUND_SPECIAL,
    WM_BOUND_TENSOR,
    WM_BOUND_ATOMICS,
    WM_BOUND_LATENCY,
    WM_BOUND_LAUNCH,
    WM_BOUND_COUNT
} wm_bound;

/* By wm_bound; ends with NULL. */
extern const char *const wm_bound_names[WM_BOUND_COUNT + 1];

/* Two estimates whose ratio is below this cannot be told apart. */
#define WM_TOO_CLOSE 1.1

/* The share of DRAM's peak at which a plain copy is taken to run. */
#define WM_COPY_OF_PEAK 0.9

#define WM_CHECKED_ARCHITECTURES                                                                   \
    "sm_75, sm_80, sm_86 and sm_90, and for streams and atomics alone on sm_89"

/* What some work does that the model has no cost for. The first name that is empty ends them. */
typedef struct {
    char names[6][24];
} wm_unmodelled;

void wm_unmodelled_add(wm_unmodelled *all, const char *name);

/* Of some launches, one after another. Starts as {0}. */
typedef struct {
    double seconds;
    double limits[WM_BOUND_COUNT]; /* the seconds that each would take if nothing else took any */
    double waves;                  /* of the longest launch */
    double longest;
    wm_unmodelled unmodelled;
    double unsure; /* the seconds of the launches that have any */
} wm_prediction;

/* Of one launch, whose seconds are set. */
void wm_prediction_lacks(wm_prediction *predicted, const char *name);

void wm_prediction_add(wm_prediction *total, const wm_prediction *more);

typedef struct {
    wm_prediction predicted;
    double low;
    double high;
    wm_bound bound;
    const wm_params *params; /* that it is for */
    double bytes; /* the least traffic and the work at that size, as its case gives them; or 0 */
    double work;
    bool sampled;
    uint32_t model;
    double card_share;       /* where that share of the case ran on that share of the card; or 0 */
    const char *caveat;      /* why it is not for the GPU's parameters, or NULL */
    const char *launch_hash; /* with a caveat: of the launches at those parameters, or NULL */
} wm_forecast;

/* The share of the estimate that its bound alone would take; NaN if a file does not say. */
static inline double wm_forecast_share(const wm_forecast *forecast) {
    return forecast->predicted.limits[forecast->bound] / forecast->predicted.seconds;
}

/* Whether there is one, and it is for the size that was asked about. Only such a one ranks rows. */
static inline bool wm_forecast_counts(const wm_forecast *forecast) {
    return forecast != NULL && forecast->caveat == NULL;
}

/* Whether both are there, and of one model and one size. */
bool wm_forecasts_are_alike(const wm_forecast *a, const wm_forecast *b);

/* What one block does in a run of machine code that has no branch or barrier inside it. */
typedef struct {
    const char *place; /* its first and last line of the source */
    uint32_t instructions;
    double runs;   /* by warps */
    double stalls; /* the cycles that one run takes a warp which has the SM to itself */
    double cycles[WM_BOUND_COUNT]; /* of the SM's pipes */
} wm_stretch_working;

/* How one launch's estimate came about. */
typedef struct {
    const char *kernel;
    double blocks;
    double blocks_per_sm;
    wm_prediction predicted;
    wm_stretch_working *stretches;
    size_t stretch_count;
} wm_working;

/* Of one launch of each kernel. */
typedef struct {
    wm_working *items;
    size_t count;
} wm_workings;

#endif
