/* The kernels that a source's text declares. PTX knows neither the names of their parameters, nor
 * the templates that nothing instantiates. */
#ifndef WM_RECIPE_DRAFT_SIGNATURES_H
#define WM_RECIPE_DRAFT_SIGNATURES_H

#include "base/arena.h"
#include "base/element.h"

typedef struct {
    const char *name;   /* NULL if it has none */
    wm_element element; /* its type, or its target's; WM_ELEMENT_COUNT if that is not plain */
    bool pointer;
    bool constant; /* what it points at */
    bool unused;   /* it may be a pointer that a compiler has added, as Triton does */
} wm_declared;

typedef struct {
    const char *name;
    const char *template_arguments; /* a guess, such as "<float, 256>"; "" if it is no template */
    wm_declared *params;
    size_t param_count;
} wm_signature;

/* It reads no macros and no other files. */
void wm_signatures_read(wm_arena *arena, const char *source, wm_signature **signatures,
                        size_t *count);

#endif
