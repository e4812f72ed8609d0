/* Scratchpad plans, on standard output or as JSON. */
#ifndef WM_REPORT_TABLES_PLANS_H
#define WM_REPORT_TABLES_PLANS_H

#include "base/json.h"
#include "scratchpad/source.h"

wm_status wm_print_plan(const wm_planning *work, const wm_plan *plan, const char *axis_name);
/* With the blocks that fit on each card; `threads` is 0 for the kernel's own bound. */
wm_status wm_print_kernel_plan(const wm_planning *work, const wm_kernel_plan *plan,
                               uint64_t threads);

/* A new reference, or NULL when memory runs out. */
json_t *wm_plan_to_json(const wm_plan *plan);
wm_status wm_kernel_plans_to_json(const wm_planning *work, json_t **document);

#endif
