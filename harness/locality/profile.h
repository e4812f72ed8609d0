/* The static locality profile: what a variant's global accesses cost, from its PTX, its launch
 * shapes and its arguments alone. docs/locality.md defines each figure. */
#ifndef WM_LOCALITY_PROFILE_H
#define WM_LOCALITY_PROFILE_H

#include "device/recorder.h"
#include "program/feed.h"
#include "run/case/case.h"

enum {
    WM_LOCALITY_BUDGET = 1 << 20, /* steps for a row; a step is about one instruction of one warp */
    WM_LOCALITY_PATTERNS = 8
};

typedef enum {
    WM_PATTERN_ONE_LANE,
    WM_PATTERN_STRIDED, /* a broadcast is stride 0, and a contiguous run stride 1 */
    WM_PATTERN_MISALIGNED,
    WM_PATTERN_IRREGULAR,
    WM_PATTERN_BULK
} wm_pattern_kind;

typedef struct {
    wm_pattern_kind kind;
    int64_t stride; /* in units of what one lane moves */
    bool in_pieces; /* most neighbouring lanes keep to the stride, and some do not */
    double votes;
} wm_pattern;

/* Sums over requests. Where blocks are sampled or loops extrapolated, a request has a weight. */
typedef struct {
    double requests; /* whose addresses are known */
    double sectors;
    double lane_requests; /* those of them that are no bulk copies */
    double window_shares; /* of their active lanes that lie in the window */
    double graph[WM_WARP_SIZE];
    double unknown_requests;
} wm_request_sums;

/* One instruction that may reach global memory. */
typedef struct {
    const wm_ptx_instruction *instruction;
    wm_access_kind kind;
    const char *address; /* an expression, with the values of the kernel's first launch */
    bool conditional;    /* data decide which lanes take part, and all that may are counted */
    wm_request_sums sums;
    wm_pattern patterns[WM_LOCALITY_PATTERNS];
    size_t pattern_count;
} wm_locality_access;

typedef enum {
    WM_REUSE_WARP,
    WM_REUSE_BLOCK,
    WM_REUSE_LAUNCH,
    WM_REUSE_LEVELS
} wm_reuse_level;

/* Of the sectors that loads with known addresses ask for. */
typedef struct {
    double sectors;
    double reused[WM_REUSE_LEVELS]; /* by the nearest level that had asked for them before */
    double l1_hits;
} wm_reuse_sums;

/* Why figures are not exact: bits. */
enum {
    WM_ROUGH_BLOCKS = 1,
    WM_ROUGH_LOOPS = 2,
    WM_ROUGH_LAUNCHES = 4,
    WM_ROUGH_CUT_SHORT = 8,
    WM_ROUGH_CALLS = 16,
    WM_ROUGH_READ_BACK = 32
};

typedef struct {
    const char *name;
    wm_shape shape; /* of its first launch */
    uint64_t launches;
    uint32_t rough;
    wm_locality_access **accesses; /* in the order of the text */
    size_t access_count;
    wm_reuse_sums reuse;
} wm_locality_kernel;

typedef struct {
    const wm_job *job;
    const char *variant;
    const char *device;
    wm_status status;
    const char *reason; /* of any other status than WM_OK */
    uint32_t rough;     /* its kernels' bits included */
    wm_locality_kernel *kernels;
    size_t kernel_count;
} wm_locality_row;

typedef struct {
    wm_locality_row *rows;
    size_t count;
    wm_device *recorder; /* owns what the rows point at */
} wm_locality_case;

/* Profiles each selected variant for the device's card. A variant's failure becomes its row. The
 * rows borrow `job`. Programs read `input`, which may be NULL. Free `profile` whatever the status.
 */
wm_status wm_locality_profile(const wm_job *job, const wm_device_info *device, uint64_t seed,
                              uint64_t budget, const wm_input_log *input, wm_locality_case *profile,
                              wm_error *error);
void wm_locality_free(wm_locality_case *profile);

/* Gives a row the kernels of what has been recorded, in the recorder's arena. */
wm_status wm_locality_of_launches(wm_recorder *recorder, uint64_t budget, wm_locality_row *row,
                                  wm_error *error);

#endif
