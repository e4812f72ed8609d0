#include "scratchpad/source.h"

#include "base/file.h"
#include "base/sizes.h"
#include "compile/assemble.h"
#include "compile/nvcc.h"

static wm_status plan_for(wm_planning *work, uint32_t arch) {
    const char *ptx = NULL;
    WM_TRY(wm_compile_file(work->arena, work->path, arch, work->flags, &ptx, work->error));
    WM_TRY(wm_ptx_parse(work->arena, work->path, ptx, &work->module, work->error));
    if (work->adds_barriers) {
        WM_TRY(wm_barriers_insert(work->arena, &work->module, work->planner, work->steps,
                                  &work->barriers, work->error));
    }
    WM_TRY(wm_kernel_plans_make(work->arena, &work->module, work->planner, work->steps,
                                &work->kernels, work->error));
    return wm_rewrite_module(work->arena, &work->module, &work->kernels, &work->rewritten,
                             work->error);
}

/* The oldest feature level that nvcc and ptxas accept gives PTX for the most cards. */
wm_status wm_plan_source(wm_planning *work) {
    static const uint32_t levels[] = {75, 80, 90};
    const bool choose = work->arch == 0 && wm_path_has_suffix(work->path, ".cu");
    for (size_t i = 0; choose && i + 1 < WM_COUNT(levels); i++) {
        const char *log = NULL;
        const wm_status status = plan_for(work, levels[i]);
        if (status == WM_OK) {
            WM_TRY(wm_assemble_log(work->arena, work->rewritten, levels[i], &log, work->error));
        } else if (status != WM_BAD_INPUT) {
            return status;
        }
        if (log != NULL) {
            return WM_OK;
        }
    }
    return plan_for(work, work->arch != 0 ? (uint32_t)work->arch : levels[WM_COUNT(levels) - 1]);
}
