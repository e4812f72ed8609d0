/* Verdicts on the rows of new results against those of a base. docs/gate.md gives the rules. */
#ifndef WM_COMPARE_COMPARE_H
#define WM_COMPARE_COMPARE_H

#include "compare/blame.h"
#include "compare/reasons.h"
#include "compare/thresholds.h"
#include "result/results.h"

/* Worst first. */
typedef enum {
    WM_BROKEN,
    WM_REGRESSED,
    WM_MISSING,
    WM_INCONCLUSIVE,
    WM_NOT_RUN, /* neither side measured it */
    WM_IMPROVED,
    WM_ADDED,
    WM_UNCHANGED,
    WM_VERDICT_COUNT
} wm_verdict;

extern const char *const wm_verdict_names[WM_VERDICT_COUNT];

typedef struct {
    const wm_results *files;
    size_t count;
} wm_side;

/* A row, in one run on one card. */
typedef struct {
    const wm_row *row;
    const wm_results *results;
    const wm_result_device *device;
} wm_observation;

typedef struct {
    wm_observation *items; /* by the start of their runs */
    size_t count;
} wm_observations;

/* How a row's outputs were checked; the weakest way counts. */
typedef enum {
    WM_OUTPUTS_NOT_COMPARED,
    WM_OUTPUTS_BY_DIGEST,
    WM_OUTPUTS_BY_ELEMENT,
    WM_OUTPUTS_VERIFIED /* in its own run */
} wm_output_check;

/* How emulated rows are judged. */
typedef enum {
    WM_BY_BOTH,
    WM_BY_ESTIMATE,
    WM_BY_COUNTS,
    WM_BASIS_COUNT
} wm_basis;

/* By wm_basis; ends with NULL. */
extern const char *const wm_basis_names[WM_BASIS_COUNT + 1];

/* What follows when something of a row was not checked. */
typedef enum {
    WM_GAP_NAMED,
    WM_GAP_FAILS_IF_STRICT,
    WM_GAP_FAILS
} wm_gap;

/* The rows of one key. */
typedef struct {
    wm_observation subject; /* one of them, for its names */
    wm_observations base;   /* only those that are measured */
    wm_observations now;
    const wm_row *again; /* a second run of the base, or NULL */
    bool of_best;        /* each side is a tuned variant's best point, whichever that is */
    wm_verdict verdict;
    const char *metric; /* that decided it; NULL if no figures were compared */
    double base_value;
    double new_value;
    wm_interval ratio; /* new over base */
    double threshold;
    wm_reasons why;
    wm_reasons asides;         /* changes that decide nothing */
    const wm_blame *blame;     /* of a regression, from wm_comparison_blame; or NULL */
    const char *basis;         /* one of wm_basis_names, if it is emulated */
    bool remarkable;           /* its `why` is worth reading, whatever its verdict */
    const wm_row *failed_base; /* a row of the base that is not measured, or NULL */
    wm_output_check outputs;
    wm_reasons unchecked; /* what was not checked of it; these are among `why` too */
    wm_gap gap;           /* how much that weighs */
} wm_judgement;

typedef struct {
    wm_thresholds thresholds;
    wm_basis basis;
    const char *filter; /* a glob on the workloads to compare, or NULL */
    bool strict;
    bool allow_missing;
    const char *outputs_folder; /* that holds both sides' outputs, named by their hash; or NULL */
    bool machine_failed;        /* while the sides ran */
} wm_compare_options;

typedef enum {
    WM_PASSED,
    WM_FOUND_REGRESSION,
    WM_FOUND_BROKEN,
    WM_MACHINE_FAILED,
    WM_NOT_COMPARABLE
} wm_conclusion;

/* What stands for a row in the overall figure. Each has a mean of its own. */
typedef enum {
    WM_MEAN_TIME,
    WM_MEAN_ESTIMATE,
    WM_MEAN_INSTRUCTIONS,
    WM_MEAN_COUNT
} wm_mean_kind;

typedef struct {
    double ratio; /* the geometric mean of new over base; NaN of no rows */
    size_t rows;
} wm_mean;

typedef struct {
    wm_judgement *judgements;
    size_t count;
    size_t verdicts[WM_VERDICT_COUNT];
    size_t compared;         /* judgements with figures on both sides */
    size_t unchecked;        /* judgements */
    size_t known;            /* findings that the base has too */
    size_t by_digest;        /* judgements */
    size_t at_emulated_size; /* judgements whose estimates could not be for the GPU's */
    size_t by_counts;        /* judgements, where more was asked for */
    const char *interrupted; /* the side whose run was, or NULL */
    bool weak;               /* some time had one run a side */
    bool other_compiler;     /* some counts came from two compilers */
    const char *obstacle;    /* why the sides are not comparable, or NULL */
    wm_mean means[WM_MEAN_COUNT];
    wm_compare_options options;
    wm_conclusion conclusion;
} wm_comparison;

/* The comparison lives in the arena, and points into the sides' results. */
wm_status wm_compare(wm_arena *arena, wm_side base, wm_side now, const wm_compare_options *options,
                     wm_comparison *comparison, wm_error *error);

/* Finds the lines behind each regression in counts or estimates. It reads their files again. */
wm_status wm_comparison_blame(wm_arena *arena, wm_comparison *comparison, wm_error *error);

/* Whether some program's inputs or outputs differ between the sides. Only another run of the base
 * tells if they differ in every run. The folder is as `outputs_folder`. */
wm_status wm_needs_base_again(wm_arena *arena, const wm_results *base, const wm_results *now,
                              const char *folder, bool *needed, wm_error *error);

/* Works out the means, of the judgements that have figures on both sides. */
void wm_comparison_average(wm_comparison *comparison);

/* Whether a judgement makes this comparison fail. */
bool wm_judgement_fails(const wm_comparison *comparison, const wm_judgement *judgement);

#endif
