/* One run's outputs against another's, where there is no reference: a variant's against its
 * baseline's, or a commit's against its base's. */
#ifndef WM_RESULT_MATCH_H
#define WM_RESULT_MATCH_H

#include "result/row.h"

typedef enum {
    WM_MATCH_DIFFERENT,
    WM_MATCH_RESIZED,
    WM_MATCH_UNCERTAIN, /* it could not be compared */
    WM_MATCH_NEW,
    WM_MATCH_GONE,
    WM_MATCH_UNSTABLE, /* the base's differs from itself, and not only in order */
    WM_MATCH_LEFT_OUT, /* an earlier read that the sides make a different number of times */
    WM_MATCH_BY_DIGEST,
    WM_MATCH_IN_ANY_ORDER,
    WM_MATCH_BY_ELEMENT
} wm_match_kind;

typedef struct {
    const wm_digest *output; /* the base's if it is gone */
    wm_match_kind kind;
    double worst;       /* error, as a share of what is allowed; NaN unless it was compared */
    const char *detail; /* NULL where they simply agree */
} wm_match;

typedef struct {
    wm_match *items; /* for each of the new outputs in order, and then for those that are gone */
    size_t count;
} wm_matches;

/* Gives an output's bytes. */
typedef wm_status wm_output_loader(const void *context, wm_arena *arena, const wm_digest *output,
                                   const void **data, wm_error *error);

/* Its context is a folder, in which each output is named by its hash. */
wm_output_loader wm_output_from_folder;

typedef struct {
    const wm_row *base;
    const wm_row *again; /* the base's on another schedule, or NULL */
    const wm_row *now;
    const char *verb;       /* for the base's value, as "was" */
    wm_output_loader *load; /* NULL if there are only digests */
    const void *context;
} wm_match_sides;

wm_status wm_match_outputs(wm_arena *arena, const wm_match_sides *sides, wm_matches *matches,
                           wm_error *error);

/* The first of the gravest kind; NULL if there are none. */
const wm_match *wm_gravest_match(const wm_matches *matches);

#endif
