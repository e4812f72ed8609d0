/* The C text of a kernel, while it is written. In it, `m` is the running lanes, `f` the register
 * file, `t` the terms, and `n` the rest of the warp. */
#ifndef WM_EMU_FAST_WRITER_H
#define WM_EMU_FAST_WRITER_H

#include "emu/fast/translation.h"

#include <glib.h>

typedef struct {
    uint32_t loop; /* the latest that has written it */
    bool overlaps;
} wm_loop_copy;

/* Operations on varying values gather in a loop over the lanes, which the compiler turns into
 * vector code. Those on scalars that come between them go before that loop. */
typedef struct {
    wm_translation *made;
    wm_arena arena;
    GString *text;
    GString *body; /* of the loop that is open */
    uint32_t loop; /* its number, from 1 */
    uint32_t length;
    uint32_t captures;
    wm_loop_copy *copies; /* by variable */
    GArray *written;      /* variables */
} wm_writer;

#define WM_WRITE(out, ...) g_string_append_printf((out)->text, __VA_ARGS__)

/* values.c: a variable's scalar, or a varying predicate's word, as an expression. */
const char *wm_write_scalar(wm_writer *out, uint32_t variable, bool negated);
/* The operation's result of this number, from the sources' expressions. */
const char *wm_write_formula(wm_writer *out, uint32_t pc, uint32_t result,
                             const char *const sources[3]);
/* Adds to the loop: an operation, or putting a variable that is not varying into its slot. */
void wm_write_lanes(wm_writer *out, uint32_t pc);
void wm_write_expansion(wm_writer *out, uint32_t variable);
/* Ends the loop, if one is open, before this operation. */
void wm_write_loop(wm_writer *out, uint32_t pc);

#endif
