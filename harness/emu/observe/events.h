/* What handlers tell the observers. A handler executes, and counts and checks nothing itself.
 * Whatever returns a bool says whether the launch goes on. */
#ifndef WM_EMU_OBSERVE_EVENTS_H
#define WM_EMU_OBSERVE_EVENTS_H

#include "card/traffic.h"
#include "emu/fault.h"

/* One request of a warp to global memory, before it is carried out. */
typedef struct {
    wm_warp *warp;
    const wm_op *op;
    wm_access_kind kind;
    uint32_t mask;
    uint32_t bytes; /* of a lane */
    const uint64_t
        *addresses; /* by lane; NULL if the lanes share one run, side by side or all of it */
    uint64_t run_start;
    uint32_t run_bytes;    /* 1 to 4096 */
    bool continues;        /* a later run of one bulk copy */
    uint32_t partial;      /* the lanes of a cp.async that read less than `bytes` */
    const uint8_t *values; /* these two as in wm_shared_event */
    uint32_t request;
} wm_global_event;

static inline uint64_t wm_lane_address(const wm_global_event *event, uint32_t lane) {
    if (event->addresses != NULL) {
        return event->addresses[lane];
    }
    const uint64_t step = event->run_bytes == event->bytes ? 0 : event->bytes;
    return event->run_start + (lane - wm_first_lane(event->mask)) * step;
}

typedef enum {
    WM_SHARED_LOAD,
    WM_SHARED_STORE,   /* of what wm_stored_value gives */
    WM_SHARED_ATOMIC,  /* about to read */
    WM_SHARED_UPDATED, /* the same atomic has written */
    WM_SHARED_COPY_IN, /* cp.async begins */
    WM_SHARED_BULK_IN,
    WM_SHARED_BULK_OUT,
    WM_SHARED_FACTOR, /* a wgmma begins to read; the lanes stand for its chunks */
    WM_SHARED_FACTOR_DONE,
    WM_SHARED_OBJECT_MADE, /* an mbarrier, whose bytes are opaque */
    WM_SHARED_OBJECT_USED
} wm_shared_kind;

/* Where the lanes lie in a block's shared memory, or in a buffer. */
typedef struct {
    uint32_t offsets[WM_WARP_SIZE];
    bool consecutive; /* all lanes, side by side */
    bool row;         /* the active lanes are where they would then be */
    bool uniform;     /* all at one address */
    uint32_t origin;  /* of lane 0 in a row */
} wm_spread;

/* One request of a warp to shared memory, before it is carried out. */
typedef struct {
    wm_warp *warp;
    const wm_op *op;
    wm_shared_kind kind;
    uint32_t mask;
    uint32_t bytes; /* of a lane */
    const wm_spread *lanes;
    const uint64_t *addresses; /* generic, by lane; NULL if all are known to be in their arrays */
    uint32_t unchanged;        /* with WM_SHARED_UPDATED: the lanes that left the value as it was */
    const uint8_t
        *values;      /* of a store, lane after lane; NULL if they are its operation's sources */
    uint32_t request; /* counts those of one matrix load or store */
} wm_shared_event;

/* One lane's access to the shared memory of another block of its cluster. */
typedef struct {
    wm_culprit culprit;
    wm_block *owner;
    wm_shared_kind kind; /* an atomic gives only WM_SHARED_UPDATED */
    uint32_t offset;
    uint32_t bytes;
} wm_remote_event;

/* An address that does not depend on which array it was reached through. */
static inline uint64_t wm_shared_place(uint32_t offset) {
    return wm_window_base(WM_WINDOW_SHARED) + offset;
}

/* Bytes that have moved through no register: by an asynchronous copy, after its other events, or
 * between the frames of a call. Both ends are generic addresses, or a wm_shared_place. */
typedef struct {
    wm_culprit culprit;
    uint64_t to;
    uint64_t from; /* 0 for a value that was in no memory */
    uint32_t bytes;
} wm_copy_event;

typedef enum {
    WM_ORDER_LANES,   /* those of the mask synchronise */
    WM_ORDER_MEETING, /* they meet in a shuffle or a vote, which promises nothing of memory */
    WM_ORDER_PUBLISH, /* a fence, or a releasing access */
    WM_ORDER_OBSERVE, /* a fence, or a strong load or atomic */
    WM_ORDER_PROXY_FENCE,
    WM_ORDER_GRID_WAIT, /* for the launch that this one depends on */
    WM_ORDER_BARRIER_ARRIVE,
    WM_ORDER_BARRIER_PASS, /* the mask has a bit for each warp that waited */
    WM_ORDER_MBARRIER_INIT,
    WM_ORDER_MBARRIER_ARRIVE,
    WM_ORDER_MBARRIER_PHASE, /* it ends */
    WM_ORDER_MBARRIER_COPY,  /* a wait covers a transfer; a WM_ORDER_MBARRIER_WAIT follows */
    WM_ORDER_MBARRIER_WAIT,  /* it succeeds */
    WM_ORDER_COPY_IN,        /* its own thread has waited for a transfer */
    WM_ORDER_COPY_OUT,
    WM_ORDER_BLOCK_END
} wm_order_kind;

/* What has phases, and so orders accesses as an mbarrier does. */
enum {
    WM_OBJECT_CLUSTER, /* its barrier, whose phases end in each of its blocks */
    WM_OBJECT_GROUPS,  /* each warpgroup's products */
    WM_OBJECT_MBARRIERS = WM_OBJECT_GROUPS + WM_BLOCK_WARPS / WM_GROUP_WARPS
};

typedef struct {
    wm_warp *warp;
    const wm_op *op; /* NULL where a barrier is passed */
    wm_order_kind kind;
    uint32_t mask;
    uint32_t object; /* a barrier's number, or one of those above */
    const wm_transfer *transfer;
    wm_block *owner; /* of the latter */
} wm_order_event;

/* A shuffle, a vote or their like, before it is carried out. A whole warp's shuffle gives none
 * unless the warp is watched. */
typedef struct {
    wm_warp *warp;
    const wm_op *const *ops; /* by lane */
    uint32_t lanes;
    uint32_t absent;                /* those whose source is not among the lanes of their mask */
    uint32_t sources[WM_WARP_SIZE]; /* by lane: the lanes whose values its result comes from */
} wm_meeting_event;

/* Every hook is optional. An observer keeps its state at its own index of `observed`, in the
 * emulator, the launch and the block, and takes it from their arenas. */
typedef struct {
    wm_attention reach; /* it hears of blocks up to this; of unwatched ones, only `shared` */
    wm_status (*create)(wm_emu *emu, wm_error *error);
    wm_status (*begin_launch)(wm_launch_state *launch);
    void (*end_launch)(wm_launch_state *launch); /* unless it has failed */
    wm_status (*create_block)(wm_block *block);  /* a place that one block after another runs in */
    void (*start_block)(wm_block *block);
    bool (*global)(const wm_global_event *event, const wm_footprint *footprint);
    bool (*shared)(const wm_shared_event *event);
    void (*remote)(const wm_remote_event *event);
    void (*local)(wm_warp *warp, const wm_op *op, uint32_t mask);
    void (*constant)(const wm_global_event *event,
                     const wm_spread *lanes); /* offsets from its `run_start` */
    bool (*order)(const wm_order_event *event);
    bool (*meeting)(const wm_meeting_event *event);
    void (*copy)(const wm_copy_event *event);
    /* Before each operation of a warp that it watches. `mask` is the active lanes that execute. */
    void (*step)(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask);
} wm_observer;

#define WM_OBSERVER(name) extern const wm_observer wm_##name##_observer;
#include "emu/observe/observers.def"

wm_status wm_observers_create(wm_emu *emu, wm_error *error);
wm_status wm_observers_begin_launch(wm_launch_state *launch);
void wm_observers_end_launch(wm_launch_state *launch);
wm_status wm_observers_create_block(wm_block *block);
void wm_observers_start_block(wm_block *block);

bool wm_emit_global(const wm_global_event *event);
bool wm_emit_shared(const wm_shared_event *event);
void wm_emit_remote(const wm_remote_event *event);
void wm_emit_local(wm_warp *warp, const wm_op *op, uint32_t mask);
void wm_emit_constant(const wm_global_event *event, const wm_spread *lanes);
bool wm_emit_watched_order(const wm_order_event *event);
bool wm_emit_meeting(const wm_meeting_event *event);
void wm_emit_copy(const wm_copy_event *event);
void wm_emit_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask);

/* A shared event of one lane, or a remote one. */
bool wm_emit_lane(wm_culprit culprit, wm_block *owner, wm_shared_kind kind, uint64_t address,
                  uint32_t offset, uint32_t bytes);

static inline bool wm_emit_order(const wm_order_event *event) {
    return !wm_is_watched(event->warp) || wm_emit_watched_order(event);
}

/* An order event that concerns no object, and cannot fail. */
static inline void wm_emit_sync(wm_warp *warp, const wm_op *op, wm_order_kind kind, uint32_t mask) {
    wm_emit_order(&(wm_order_event){.warp = warp, .op = op, .kind = kind, .mask = mask});
}

static inline wm_site *wm_site_of(const wm_warp *warp, const wm_op *op) {
    return &warp->block->tally->sites[wm_pc_of(warp, op)];
}

/* The bytes that a lane of a store writes. */
static inline void wm_stored_value(const wm_warp *warp, const wm_op *op, uint32_t lane,
                                   uint8_t *bytes) {
    const uint32_t parts = op->source->vector;
    const size_t size = op->detail >> (parts / 2);
    for (size_t part = 0; part < parts; part++, bytes += size) {
        const uint64_t value = wm_read(warp, op->in[1 + part], lane);
        wm_move_element(bytes, &value, size);
    }
}

#endif
