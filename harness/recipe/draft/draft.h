/* A first config for a source, from its kernels' signatures. */
#ifndef WM_RECIPE_DRAFT_DRAFT_H
#define WM_RECIPE_DRAFT_DRAFT_H

#include "base/json.h"
#include "ptx/module.h"

/* `source` is the text of `path`, and `ptx` what it compiles to. The caller owns *config.
 * WM_BAD_INPUT if there is no kernel. */
wm_status wm_draft_config(wm_arena *arena, const char *path, const char *source,
                          const wm_ptx_module *ptx, json_t **config, wm_error *error);

#endif
