/* What the estimate knows of a kernel before it runs. */
#ifndef WM_MODEL_ANALYSIS_H
#define WM_MODEL_ANALYSIS_H

#include "base/map.h"
#include "compile/kernel.h"
#include "model/code.h"
#include "model/profile.h"

typedef struct {
    const char *failure; /* why there is no machine code to count; the rest is then unset */
    wm_code code;
    uint8_t *steering;      /* a wm_steering for each of the code's lines */
    wm_line_profile *lines; /* room for one launch's */
} wm_analysis;

/* Starts as {0}, and lasts for a case. */
typedef struct {
    wm_map places; /* of a module or a kernel, to 1 + its index */
    struct wm_known *known;
    size_t count;
} wm_analyses;

/* Also has the emulator count the kernel's accesses as ptxas has fused them. */
wm_status wm_analyse(wm_arena *arena, uint32_t arch, wm_analyses *analyses, const wm_kernel *kernel,
                     const wm_analysis **analysis, wm_error *error);

#endif
