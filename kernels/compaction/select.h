/* Shared by the select kernels and their suite. */
#ifndef WM_KERNELS_COMPACTION_SELECT_H
#define WM_KERNELS_COMPACTION_SELECT_H

/* A record is SELECT_SLOTS times a block's index, plus one less than the objects in the block. */
enum {
    SELECT_SLOTS = 64,
    SELECT_THREADS = 256,
    SELECT_ITEMS = 32, /* records for each thread of a tile */
    SELECT_TILE = SELECT_THREADS * SELECT_ITEMS
};

#endif
