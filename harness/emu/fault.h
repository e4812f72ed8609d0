/* Reporting a broken rule, with its kernel, source line, block and thread. */
#ifndef WM_EMU_FAULT_H
#define WM_EMU_FAULT_H

#include "emu/state.h"

/* One lane at one operation. */
typedef struct {
    wm_warp *warp;
    const wm_op *op;
    uint32_t lane;
} wm_culprit;

/* Ends the launch, and returns WM_CONTROL_FAULT. The text continues "thread (x,y,z) ". */
wm_control wm_fault(wm_culprit culprit, const char *format, ...) WM_PRINTF(2, 3);

/* As wm_fault for a check that may be tolerated. Returns whether the launch goes on. */
bool wm_trip(wm_culprit culprit, wm_emu_check check, const char *format, ...) WM_PRINTF(3, 4);

/* False once a check has warned in this launch, or if it is silent. */
static inline bool wm_is_checking(const wm_launch_state *launch, wm_emu_check check) {
    const uint32_t silent = launch->emu->options.tolerated & WM_EMU_ADVICE;
    return (((launch->warned | silent) >> check) & 1) == 0;
}

wm_control wm_fault_no_memory(const wm_warp *warp);

typedef struct {
    char text[400];
} wm_phrase;

/* Of `bytes` at `offset`, which lie outside the `size` bytes of `name`. */
wm_phrase wm_describe_miss(bool write, uint64_t bytes, uint64_t offset, const char *kind,
                           const char *name, uint64_t size);

#endif
