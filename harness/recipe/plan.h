/* A case of a user's workload, with its expressions worked out and its kernels compiled. */
#ifndef WM_RECIPE_PLAN_H
#define WM_RECIPE_PLAN_H

#include "ptx/symbol.h"

#include "recipe/hooks.h"

/* A workload's config. */
typedef struct {
    const wm_recipe *recipe;
    wm_builds *builds;
} wm_own_definition;

static inline const wm_recipe *wm_recipe_of(const wm_case *problem) {
    return ((const wm_own_definition *)problem->workload->config)->recipe;
}

/* A buffer's address, to be stored in an argument once the device has given it one. */
typedef struct {
    uint8_t *place;
    size_t buffer;
} wm_own_pointer;

typedef struct {
    const wm_recipe_launch *written;
    const char *name; /* as the user wrote it */
    const wm_ptx_function *function;
    wm_symbol signature;
    wm_shape shape;
    wm_arg *arguments;
    size_t argument_count;
    wm_own_pointer *pointers;
    size_t pointer_count;
    const char *warning; /* of an argument that is likely a mistake; or NULL */
} wm_own_launch;

typedef struct {
    wm_image image;
    wm_ptx_module ptx;
    wm_own_launch *launches;
    size_t launch_count;
    uint64_t repeat;
    const wm_ptx_variable **symbols; /* by buffer; NULL if not bound here */
} wm_own_variant;

typedef struct {

    long double low; /* the constant, the range of a random fill, or the mean and the deviation */
    long double high;
    const char *fill_path;
    const char *expect_path;
    const char *symbol;
    const char *warning; /* of a fill that is likely a mistake; or NULL */
} wm_own_buffer;

/* The case's state. */
typedef struct {
    wm_own_buffer *buffers;
    wm_own_variant *variants;
} wm_own_plan;

/* A path of the config, with its parameters expanded, as seen from the working folder. */
wm_status wm_own_path(const wm_case *problem, const wm_value *given, const char **path);

/* buffers.c: the workload's `plan` and `fill`. */
wm_status wm_own_plan_buffers(wm_case *problem);
wm_status wm_own_fill(wm_case *problem);

/* build.c: the workload's `foresee`. */
void wm_own_foresee(const wm_case *problem);

/* Compiles a variant, and finds its launches' kernels and its buffers' symbols. */
wm_status wm_own_build(wm_case *problem, const wm_card *card, const wm_recipe_variant *written,
                       wm_own_variant *variant);

/* names.c: code to put after a .cu source, which instantiates what the config names and leaves its
 * symbols in variables; finding those, with or without them; and the PTX without the variables. */
wm_status wm_own_probes(const wm_case *problem, const wm_recipe_variant *written,
                        const char ***pieces);
wm_status wm_own_resolve(const wm_case *problem, wm_own_variant *variant);
wm_status wm_own_strip_probes(const wm_case *problem, const wm_ptx_module *ptx, const char **text);

/* arguments.c: works out the launch's shape and arguments, and checks them against its kernel. */
wm_status wm_own_bind(const wm_case *problem, const wm_ptx_module *ptx, wm_own_launch *launch);

/* launches.c: the workload's `check`, and the variants' steps. */
wm_status wm_own_check(wm_case *problem, const wm_card *card);
wm_status wm_own_setup(wm_trial *trial);
wm_status wm_own_load_symbols(wm_trial *trial);
wm_status wm_own_run(wm_trial *trial);
wm_status wm_own_fetch_symbols(wm_trial *trial);

#endif
