/* Machine code, as nvdisasm lists it with its encodings and the PTX's line numbers. */
#ifndef WM_MODEL_LISTING_H
#define WM_MODEL_LISTING_H

#include "base/file.h"

typedef enum {
    WM_SASS_PLAIN, /* it takes a turn to issue, and no pipe */
    WM_SASS_INTEGER,
    WM_SASS_COMPARE,
    WM_SASS_LOGIC,
    WM_SASS_MULTIPLY,
    WM_SASS_MOVE, /* simple work on the multiplier */
    WM_SASS_FP32,
    WM_SASS_HALF,
    WM_SASS_FP64,
    WM_SASS_SPECIAL,
    WM_SASS_TENSOR,
    WM_SASS_DOUBLE_TENSOR,
    WM_SASS_GROUP_TENSOR, /* of four warps, and asynchronous */
    WM_SASS_CONSTANT,     /* a load whose address is in a register */
    WM_SASS_SHARED_LOAD,
    WM_SASS_SHARED_STORE,
    WM_SASS_SHARED_ATOMIC,
    WM_SASS_LOAD,
    WM_SASS_STORE,
    WM_SASS_ATOMIC,
    WM_SASS_LOCAL_LOAD,
    WM_SASS_LOCAL_STORE,
    WM_SASS_TEXTURE,
    WM_SASS_COPY,
    WM_SASS_SHUFFLE,
    WM_SASS_BULK,
    WM_SASS_COPY_WAIT,
    WM_SASS_BULK_WAIT,
    WM_SASS_GROUP_WAIT,
    WM_SASS_GATHER, /* combines the lanes' values */
    WM_SASS_BARRIER,
    WM_SASS_FENCE,
    WM_SASS_BRANCH,
    WM_SASS_CALL,
    WM_SASS_END
} wm_sass_kind;

typedef enum {
    WM_SASS_GUARDED = 1,
    WM_SASS_READ_ONLY = 2, /* a load that the compiler knows no store to change */
    WM_SASS_RARE = 4,      /* a call of a slow path, or a branch for a diverged warp */
    WM_SASS_ROUTINE = 8,   /* the start of one of ptxas's own, whose lines mean nothing */
    WM_SASS_WIDE = 16,     /* it computes with 64 bits, or a product sums in f32 */
    WM_SASS_MERGING = 32,  /* an atomic that makes one of the lanes that share an address */
    WM_SASS_LABELLED = 64,
    WM_SASS_FUNCTION = 128, /* the start of one */
    WM_SASS_SWAP = 256,     /* an atomic that compares */
    WM_SASS_PAST_L1 = 512
} wm_sass_flag;

enum {
    WM_SCOREBOARDS = 6
};

#define WM_SASS_NOWHERE UINT32_MAX

/* It holds no pointers, so that it can be cached as it is. */
typedef struct {
    uint32_t line;
    uint32_t target; /* of a branch or call, or WM_SASS_NOWHERE */
    /* A lane's bytes; the multiply-adds of its own width, or of f16, that a warp's product is
     * worth; the groups that a wait leaves. */
    uint32_t amount;
    uint16_t flags;
    uint8_t kind;
    uint8_t bubbles;     /* cycles that its scheduler loses to the banks of the register file */
    uint8_t stall;       /* cycles before the warp may issue again */
    uint8_t written;     /* the scoreboard that its result releases; none from WM_SCOREBOARDS up */
    uint8_t read;        /* the same for its operands */
    uint8_t awaited;     /* a bit for each scoreboard */
    char unmodelled[12]; /* what to call it, if the model has no cost for it */
} wm_sass;

static inline bool wm_sass_uses_load_store(const wm_sass *instruction) {
    return instruction->kind >= WM_SASS_SHARED_LOAD && instruction->kind <= WM_SASS_SHUFFLE;
}

/* Packs each kernel's instructions into bytes of the arena. The text is overwritten. */
void wm_listing_pack(wm_arena *arena, char *text, wm_bytes *packed);
/* Returns how many instructions the kernel has; 0 if it is not there. */
size_t wm_listing_find(wm_bytes packed, const char *kernel, const wm_sass **instructions);

#endif
