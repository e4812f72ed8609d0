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

/* The operation that stands for the culprit's in a message: its own, or if that lies in a library's
 * function, the user's call. */
const wm_op *wm_site_to_blame(wm_culprit culprit);

/* The same for a request, as an index. */
static inline uint32_t wm_pc_to_blame(wm_warp *warp, const wm_op *op, uint32_t mask) {
    return (uint32_t)wm_pc_of(warp,
                              op->source->location.of_library
                                  ? wm_site_to_blame((wm_culprit){warp, op, wm_first_lane(mask)})
                                  : op);
}

/* Whether anybody hears of findings, and all checks are made. */
static inline bool wm_is_checking(const wm_emu *emu) {
    return emu->options.report != NULL && !emu->options.sampling;
}

/* Reports a finding, unless this launch has already; only then is its text worked out. `rival` is
 * the other side of a race, or NULL. The launch goes on. */
#define WM_TRIP(culprit, check, rival, ...)                                                        \
    (wm_is_news(culprit, check, rival) ? wm_report(culprit, check, rival, __VA_ARGS__) : (void)0)

bool wm_is_news(wm_culprit culprit, wm_check check, const wm_op *rival);
void wm_report(wm_culprit culprit, wm_check check, const wm_op *rival, const char *format, ...)
    WM_PRINTF(4, 5);

/* Hands a finding or a kernel's printing to the emulator's caller; a crew's thread keeps it. */
void wm_pass_on(wm_launch_state *launch, wm_note note);

wm_control wm_fault_no_memory(const wm_warp *warp);

typedef struct {
    char text[400];
} wm_phrase;

/* Of `bytes` at `offset`, which lie outside the `size` bytes of `name`. */
wm_phrase wm_describe_miss(bool write, uint64_t bytes, uint64_t offset, const char *kind,
                           const char *name, uint64_t size);

#endif
