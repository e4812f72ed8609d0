/* The one library that stands in for NVIDIA's runtime, driver, cuBLAS and cuRAND. It is built from
 * harness/runtime against the user's toolkit, and has every function that theirs have: one that it
 * lacks names itself when it is called. */
#ifndef WM_COMPILE_FRONTS_H
#define WM_COMPILE_FRONTS_H

#include "base/file.h"

typedef struct {
    wm_bytes library;
    wm_bytes loader; /* has the dynamic loader take that one for each of theirs */
} wm_fronts;

/* WM_ENVIRONMENT if there is no toolkit, or they cannot be built. */
wm_status wm_fronts_make(wm_arena *arena, wm_fronts *fronts, wm_error *error);

/* The path of one of the toolkit's libraries, such as "cublas"; NULL if it has none. */
const char *wm_toolkit_library(wm_arena *arena, const char *name);

#endif
