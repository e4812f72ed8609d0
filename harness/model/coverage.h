/* How much of each buffer a run loads and stores, from all its blocks or a sample of them. */
#ifndef WM_MODEL_COVERAGE_H
#define WM_MODEL_COVERAGE_H

#include "emu/emu.h"
#include "model/strata.h"

enum {
    WM_COVERED_BUFFERS = 128 /* by their numbers; later ones are not judged */
};

/* How far accesses have come from one end, and whether the block at that end of the grid made them.
 */
typedef struct {
    uint64_t distance;
    bool by_edge;
} wm_reach_of;

typedef struct {
    wm_sample_total bytes;
    wm_reach_of reaches[2]; /* towards the end, and towards the start */
} wm_covered;

typedef struct {
    wm_covered block;
    wm_covered launch;
    wm_covered run;
    bool by_inner; /* a block of the launch that stands for others had a part */
    bool doubtful;
} wm_buffer_coverage;

/* Starts as {0}. */
typedef struct {
    wm_buffer_coverage buffers[WM_COVERED_BUFFERS][2]; /* loads, and then the rest */
    uint32_t end;                                      /* past the last that was used */
    double weight;                                     /* of the block before */
    bool has_inner;
} wm_coverage;

/* Of a launch that runs whole, which needs no other call. */
void wm_coverage_count(wm_coverage *coverage, const wm_emu_request *request);

/* Of the block of a sample that runs. */
void wm_coverage_hear(wm_coverage *coverage, const wm_emu_request *request);

/* That block stands for `weight`, and may be the grid's first or last. */
void wm_coverage_end_block(wm_coverage *coverage, double weight, bool first, bool last);

/* Unless it is `kept`, the sample is forgotten. */
void wm_coverage_end_launch(wm_coverage *coverage, bool kept);

/* Something else writes to the buffer. */
void wm_coverage_excuse(wm_coverage *coverage, uint32_t buffer);

typedef struct {
    uint32_t buffer;
    bool stores;
    const char *name;
    uint64_t bytes;
} wm_coverage_question;

bool wm_coverage_is_whole(const wm_coverage *coverage, wm_coverage_question asked);

/* Says how much is missing: WM_WRONG if the sample leaves no doubt of that, and WM_SKIPPED if
 * blocks outside it might make it up. */
wm_status wm_coverage_check(const wm_coverage *coverage, wm_coverage_question asked,
                            wm_error *error);

#endif
