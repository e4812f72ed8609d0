/* The facts about a GPU model that limits, occupancy and the cache model need. */
#ifndef WM_CARD_CARD_H
#define WM_CARD_CARD_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    WM_WARP_SIZE = 32,
    WM_SECTOR_BYTES = 32,
    WM_LINE_BYTES = 128,
    WM_SHARED_BANKS = 32,
    WM_BLOCK_THREADS = 1024,
    WM_STATIC_SHARED_BYTES = 48 * 1024,
    WM_SM_REGISTERS = 65536
};

/* What only the estimate needs. The rates are lanes a cycle, on one SM. */
typedef struct {
    double fp32_rate;
    double fp64_rate;
    double int_rate;
    double half_rate;
    double special_rate;
    double tensor_rate; /* f16 multiply-adds */
    double load_store_rate;
    double l1_rate;    /* bytes */
    double l1_latency; /* cycles */
    double l2_latency;
    double dram_latency;
    double block_seconds; /* from one block's end to the start of the next in its place */
    double launch_seconds;
} wm_arch_speeds;

typedef struct {
    char name[96];
    uint32_t arch; /* compute capability times ten: 90 for sm_90 */
    uint32_t sms;
    uint64_t memory_bytes;
    uint64_t l2_bytes;
    double peak_bandwidth;   /* of DRAM, in bytes a second */
    uint32_t l1_bytes;       /* of an SM, shared memory included; 0 if unknown */
    uint32_t shared_bytes;   /* of an SM */
    uint32_t reserved_bytes; /* shared memory that the driver keeps in each block */
    uint32_t threads_per_sm;
    uint32_t blocks_per_sm;
    double clock; /* of the SMs, in hertz; 0 unless the card is emulated */
    double l2_bandwidth;
    wm_arch_speeds speeds;
} wm_card;

/* Those of the nearest architecture that is not later. */
wm_arch_speeds wm_arch_speeds_of(uint32_t arch);

/* The emulated cards. */
size_t wm_card_count(void);
const wm_card *wm_card_at(size_t index);

/* The one of its architecture that is nearest in SMs and bandwidth, or NULL. */
const wm_card *wm_card_most_like(const wm_card *real);

/* WM_BAD_INPUT, with the known names, if there is no such card. */
wm_status wm_card_find(const char *name, const wm_card **card, wm_error *error);

/* The most shared memory that one block can opt in to. */
static inline uint32_t wm_card_block_shared_bytes(const wm_card *card) {
    return card->shared_bytes - card->reserved_bytes;
}

#endif
