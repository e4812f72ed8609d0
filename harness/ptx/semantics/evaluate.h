/* The meaning of each arithmetic instruction, for one thread. */
#ifndef WM_PTX_SEMANTICS_EVALUATE_H
#define WM_PTX_SEMANTICS_EVALUATE_H

#include "ptx/module.h"

/* Whether wm_ptx_evaluate implements this opcode with these types. */
bool wm_ptx_can_evaluate(const wm_ptx_instruction *instruction);

/* Sources are bit patterns, of which only the type's own bits count; a predicate is 0 or 1, already
 * negated where the operand asks for it. A signed result is sign-extended to 64 bits. setp gives
 * its first predicate in bit 0 and its second in bit 1. `carry` is the thread's flag. */
uint64_t wm_ptx_evaluate(const wm_ptx_instruction *instruction,
                         const uint64_t sources[WM_PTX_MOST_SOURCES], bool *carry);

/* What set or setp asks for: see relation.h. */
uint32_t wm_ptx_relation(const wm_ptx_instruction *instruction);

/* The new value that atom or red leaves in memory. */
uint64_t wm_ptx_evaluate_atomic(const wm_ptx_instruction *instruction, uint64_t old, uint64_t b,
                                uint64_t c);

#endif
