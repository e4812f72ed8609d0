/* The forms of f16 and bf16 that have no row in vector_ops.h: those with .sat, .relu, .ftz or .NaN,
 * comparisons, ex2 and tanh. */
#ifndef WM_EMU_EXEC_STAGED_H
#define WM_EMU_EXEC_STAGED_H

#include "emu/program.h"

/* NULL for any other operation. */
wm_handler wm_staged_handler(wm_op *op, bool wide);

#endif
