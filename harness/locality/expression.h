/* An access's address, traced back to thread and block indices, loop counters and buffers. */
#ifndef WM_LOCALITY_EXPRESSION_H
#define WM_LOCALITY_EXPRESSION_H

#include "device/recorder.h"
#include "locality/routine.h"

/* In bytes, with the launch's values put in: "in + 128*ctaid.x + 4*tid.x". It lives in the
 * recorder's arena. */
const char *wm_address_expression(wm_recorder *recorder, const wm_recorded_launch *launch,
                                  const wm_routine *routine, const wm_ptx_instruction *instruction);

#endif
