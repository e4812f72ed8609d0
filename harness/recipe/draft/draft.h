/* A first config for a source, from its kernels' signatures. */
#ifndef WM_RECIPE_DRAFT_DRAFT_H
#define WM_RECIPE_DRAFT_DRAFT_H

#include "base/json.h"
#include "card/card.h"
#include "card/shape.h"
#include "program/feed.h"
#include "program/program.h"
#include "ptx/module.h"
#include "recipe/draft/signatures.h"

/* `source` is the text of `path`, and `ptx` what it compiles to; or "" if that is PTX itself. The
 * caller owns *config. WM_BAD_INPUT if there is no kernel. */
wm_status wm_draft_config(wm_arena *arena, const char *path, const char *source,
                          const wm_ptx_module *ptx, json_t **config, wm_error *error);

/* launches.c: the same from a run of the program that `path` is the first source of, with the
 * largest launch of each of its kernels. */
wm_status wm_draft_from_run(wm_arena *arena, const char *path, const char *source,
                            const wm_program *program, const wm_card *card,
                            const wm_input_log *input, json_t **config, wm_error *error);

/* For that file: a kernel's name and parameters; no name if it is a library's. */
wm_status wm_draft_signature(wm_arena *arena, const char *source, const wm_ptx_function *function,
                             wm_signature *kernel, wm_error *error);

/* NULL for zeros. */
json_t *wm_draft_extent(wm_dim3 size);

/* "mine/add" for the kernel `add` of mine.cu. */
json_t *wm_draft_workload(wm_arena *arena, const char *path, const char *kernel);

#endif
