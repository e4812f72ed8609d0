/* The state of a launch: its blocks, their warps, and the paths that diverged lanes are on. */
#ifndef WM_EMU_STATE_H
#define WM_EMU_STATE_H

#include "base/bits.h"
#include "base/map.h"
#include "base/random.h"
#include "card/cache.h"
#include "emu/machine.h"
#include "emu/program.h"
#include "ptx/semantics/warpgroup.h"

#include <string.h>

#define WM_ALL_LANES UINT32_MAX

enum {
    WM_BLOCK_WARPS = WM_BLOCK_THREADS / WM_WARP_SIZE,

    WM_NAMED_BARRIERS = 16,
    WM_MOST_PRINTED_BYTES = 1 << 20 /* by a launch */
};

typedef struct wm_block wm_block;
typedef struct wm_cluster wm_cluster;

typedef enum {
    WM_WAIT_NONE,
    WM_WAIT_PARKED, /* it spun, and lets the warp's other paths go first */
    WM_WAIT_WARP,   /* for the other lanes of a collective */
    WM_WAIT_BARRIER,
    WM_WAIT_MBARRIER,
    WM_WAIT_GROUP, /* for the other three warps of a wgmma */
    WM_WAIT_CLUSTER
} wm_wait;

/* Lanes that are at the same operation. A waiting path stays at the one that it waits in. */
typedef struct {
    uint32_t pc;
    uint32_t mask;
    uint32_t depth; /* of calls */
    wm_wait wait;
    uint32_t barrier; /* with WM_WAIT_BARRIER */
} wm_path;

/* Shared memory that an asynchronous copy has not yet been seen to finish with. */
typedef struct {
    uint32_t offset;
    uint32_t bytes;
    uint32_t group; /* the issuing thread's commit count at the time */
    uint32_t thread;
} wm_transfer;

typedef struct {
    wm_transfer *items;
    size_t count;
    size_t capacity;
} wm_transfers;

/* The copies of one kind that a warp has in flight, and each lane's commit count. */
typedef struct {
    wm_transfers transfers;
    uint32_t groups[WM_WARP_SIZE];
    const wm_op *latest; /* of bulk stores: the last to start one */
} wm_copy_queue;

struct wm_warp {
    uint8_t *file;
    wm_block *block;
    struct wm_launch_state *launch;
    uint32_t index;      /* in the block */
    uint32_t watchers;   /* a bit for each observer that wants to hear of its every step */
    uint32_t watched_as; /* its index among those that are suspected of spinning */
    uint32_t live;       /* lanes that have not exited */
    uint64_t steps;      /* the instructions that it has issued */
    wm_path paths[WM_WARP_SIZE];
    uint32_t path_count;
    wm_path *path;          /* the one that is running */
    uint32_t polls;         /* since its paths last changed places */
    uint64_t attempt;       /* a digest of what its latest swap found */
    bool arrived;           /* at a barrier, with all its lanes */
    bool timed_out;         /* its next wait on an mbarrier gives up */
    uint8_t *local;         /* local_bytes for each lane */
    struct wm_calls *calls; /* by depth, as deep as any lane has been */
    uint32_t deepest;

    wm_copy_queue copies;
    wm_copy_queue bulk_stores;
    uint32_t product_groups; /* that it has committed */
    uint32_t at_cluster; /* the lanes that have arrived at the cluster's barrier, in this phase */
    struct wm_native *native; /* its state in translated code, once it has had any */
    bool translated; /* that holds its uniform and affine values now, and the file does not */
};

typedef struct {
    uint32_t arrived;  /* threads, a whole warp at a time */
    uint32_t expected; /* 0 for the whole block */
    uint32_t waiting;  /* a bit for each warp */
    uint32_t voters;   /* of bar.red */
    uint32_t votes;
} wm_barrier;

typedef struct {
    wm_block *owner;
    uint32_t offset;
    bool valid;
    uint32_t phase;
    int64_t expected; /* arrivals in each phase */
    int64_t pending;
    int64_t bytes; /* of transactions outstanding */

    wm_transfers transfers; /* `group` is the phase that each completes in */
} wm_mbarrier;

/* A factor in shared memory that a wgmma has not yet been seen to finish with. */
typedef struct {
    const wm_op *op;
    wm_matrix_role role;
    uint32_t group;
    uint64_t descriptor;
} wm_read_factor;

typedef struct {
    uint32_t arrived; /* warps, at the next product */
    wm_read_factor *factors;
    size_t factor_count;
    size_t factor_room;
} wm_warpgroup;

/* How often an operation has been issued, and to how many threads. */
typedef struct {
    uint64_t warps;
    uint64_t threads;
} wm_runs;

/* What the blocks of one weight have done, by operation. */
typedef struct wm_tally {
    struct wm_tally *next;
    double weight; /* the blocks that each stands for */
    wm_runs *runs;
    wm_site *sites;
    wm_cache_traffic *traffic; /* apart from those, since another thread counts it */
} wm_tally;

/* Which observers hear of a block. */
typedef enum {
    WM_CHECKED,
    WM_SAMPLED, /* most blocks never run, so memory does not hold what it should */
    WM_UNWATCHED
} wm_attention;

struct wm_block {
    struct wm_launch_state *launch;
    wm_cluster *cluster;
    uint32_t rank; /* in that */
    wm_dim3 index;
    uint64_t number; /* in the grid */
    uint32_t sm;
    bool running;
    wm_attention attention;
    wm_tally *tally;
    wm_random random; /* its own, so that it runs alike on any thread and in any order */
    wm_warp *warps;
    uint32_t live_warps;
    uint64_t steps;    /* against the instruction limit */
    uint32_t timeouts; /* of mbarrier waits since a phase last ended */
    uint8_t *shared;
    wm_barrier barriers[WM_NAMED_BARRIERS];
    uint32_t open_barriers; /* a bit for each that some warp has arrived at */
    wm_mbarrier *mbarriers;
    size_t mbarrier_count;
    size_t mbarrier_room; /* entries that earlier blocks have left for reuse */

    wm_warpgroup groups[WM_BLOCK_WARPS / WM_GROUP_WARPS];

    void *observed[WM_OBSERVER_COUNT]; /* each observer's own */
};

/* Blocks that are resident together. A lone block is a cluster of one. */
struct wm_cluster {
    wm_block *blocks; /* by rank */
    uint32_t size;
    bool running;
    uint32_t awaited; /* the live threads that have not arrived at its barrier */
};

/* A finding, or with no kernel what printf made. */
typedef struct {
    uint64_t block;
    uint64_t key; /* in `reported` */
    wm_emu_finding finding;
} wm_note;

/* Each thread of a crew has a copy of its own, with no observers. */
typedef struct wm_launch_state {
    wm_arena arena;
    wm_emu *emu;
    const wm_emu_kernel *kernel;
    wm_shape shape; /* with the cluster that it runs in */
    uint32_t threads;
    uint32_t warp_count;
    uint32_t shared_bytes;
    uint8_t *params;
    uint64_t grid_state; /* the address that a grid sync counts at; 0 unless it is cooperative */
    uint64_t blocks_per_sm;
    wm_tally *tallies;
    uint64_t clock; /* as the emulator's */
    wm_emu_totals totals;
    double weighted_steps;             /* of the watched blocks */
    uint64_t atomic_requests;          /* of theirs, to global memory */
    const struct wm_term_lanes *terms; /* by warp and term, once unwatched blocks are translated */
    bool is_excerpt;      /* of one block, for whose sake the rest of its cluster runs unwatched */
    bool has_gaps;        /* a block has run unwatched, and may have ordered others */
    struct wm_crew *crew; /* NULL but in such a copy */
    wm_note *notes;       /* that a crew's thread keeps for the end */
    size_t note_count;
    void *observed[WM_OBSERVER_COUNT]; /* each observer's own */
    wm_random random;
    wm_map reported;  /* a digest of each finding's check and operations */
    bool has_raced;   /* in global memory */
    uint64_t polls;   /* since a block last ended */
    bool was_stuck;   /* so lanes that poll are likely to spin */
    uint64_t updates; /* atomic requests that have changed memory */
    wm_status failure;
    wm_error *error;
} wm_launch_state;

static inline wm_attention wm_attention_of(const wm_emu *emu) {
    return emu->options.sampling ? WM_SAMPLED : WM_CHECKED;
}

static inline bool wm_is_watched(const wm_warp *warp) {
    return warp->block->attention != WM_UNWATCHED;
}

static inline size_t wm_pc_of(const wm_warp *warp, const wm_op *op) {
    return (size_t)(op - warp->launch->kernel->ops);
}

/* The bytes of an array, with dynamic shared memory sized for this launch. */
static inline uint32_t wm_array_bytes(const wm_launch_state *launch, const wm_shared_array *array) {
    return array->bytes == UINT32_MAX ? launch->shape.shared_bytes : array->bytes;
}

static inline uint32_t wm_thread_of(const wm_warp *warp, uint32_t lane) {
    return warp->index * WM_WARP_SIZE + lane;
}

static inline uint32_t wm_first_lane(uint32_t mask) {
    return (uint32_t)__builtin_ctz(mask);
}

/* The first and the last. */
static inline uint32_t wm_outer_lanes(uint32_t mask) {
    return 1U << wm_first_lane(mask) | 0x80000000U >> __builtin_clz(mask);
}

static inline uint32_t *wm_words(const wm_warp *warp, uint32_t offset) {
    return (uint32_t *)(void *)(warp->file + offset);
}

static inline uint64_t *wm_wide_words(const wm_warp *warp, uint32_t offset) {
    return (uint64_t *)(void *)(warp->file + offset);
}

/* The lanes in which a predicate holds. */
static inline uint32_t wm_read_mask(const wm_warp *warp, wm_slot slot) {
    return *wm_words(warp, slot.offset) ^ (slot.negated ? WM_ALL_LANES : 0);
}

static inline uint64_t wm_read(const wm_warp *warp, wm_slot slot, uint32_t lane) {
    if (slot.bits == 64) {
        return wm_wide_words(warp, slot.offset)[lane];
    }
    return slot.bits == 1 ? (wm_read_mask(warp, slot) >> lane) & 1
                          : wm_words(warp, slot.offset)[lane];
}

static inline void wm_write(const wm_warp *warp, wm_slot slot, uint32_t lane, uint64_t value) {
    uint32_t *words = wm_words(warp, slot.offset);
    if (slot.bits == 64) {
        wm_wide_words(warp, slot.offset)[lane] = value;
    } else if (slot.bits > 1) {
        words[lane] = (uint32_t)(value & wm_low_bits(slot.bits));
    } else if (slot.bits == 1) {
        *words = (*words & ~(1U << lane)) | (uint32_t)(value & 1) << lane;
    }
}

/* Fixed sizes let the compiler do without a call. */
static inline void wm_move_element(void *to, const void *from, size_t bytes) {
    switch (bytes) {
    case 1:
        memcpy(to, from, 1);
        break;
    case 2:
        memcpy(to, from, 2);
        break;
    case 4:
        memcpy(to, from, 4);
        break;
    default:
        memcpy(to, from, 8);
        break;
    }
}

#endif
