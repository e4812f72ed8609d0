/* Operations that make or use predicates, on all 32 lanes at once. */
#ifndef WM_EMU_EXEC_PREDICATE_H
#define WM_EMU_EXEC_PREDICATE_H

#include "emu/program.h"

/* As wm_vector_handler. */
wm_handler wm_predicate_handler(wm_op *op, bool wide);

#endif
