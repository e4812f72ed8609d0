/* Machine code as text, from nvdisasm. */
#ifndef WM_COMPILE_DISASSEMBLE_H
#define WM_COMPILE_DISASSEMBLE_H

#include "compile/fatbin.h"

/* Looks for $NVDISASM; or beside nvcc, on PATH, and where `make setup` and `make install` put it.
 * WM_SKIPPED if there is none. */
wm_status wm_disassembler_find(wm_arena *arena, const char **path, wm_error *error);

/* With each instruction's encoding, and its line of the PTX. */
wm_status wm_disassemble(wm_arena *arena, const char *program, wm_cubin cubin, char **text,
                         wm_error *error);

#endif
