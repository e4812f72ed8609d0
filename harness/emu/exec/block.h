/* One resident block: its memory, its start, and the turns of its warps. */
#ifndef WM_EMU_EXEC_BLOCK_H
#define WM_EMU_EXEC_BLOCK_H

#include "emu/state.h"

/* Makes a place, in the launch's arena, that one block after another runs in. Its launch, cluster
 * and rank are set. */
wm_status wm_block_create(wm_block *block);

/* It is watched, and stands for `weight` blocks, unless that is WM_NOT_WATCHED. */
#define WM_NOT_WATCHED (-1.0)
void wm_block_start(wm_block *block, uint64_t index, double weight);

/* Gives each warp one turn, in a seeded order, and sets *ran if any could run. Clears `running`
 * when the last has exited. */
wm_status wm_block_run(wm_block *block, bool *ran);

/* Lets its waits on mbarriers give up, and returns whether there were any. */
bool wm_block_time_out(wm_block *block);

/* The fault of blocks in which nothing can run. */
wm_status wm_blocks_blame_standstill(wm_block *blocks, size_t count);

/* The fault of a launch that spins for ever, with `waiting` blocks yet to start. One is running. */
wm_status wm_blocks_blame_spin(wm_block *const *blocks, uint64_t waiting);

#endif
