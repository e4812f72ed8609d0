/* A case of a user's workload, with its expressions worked out and its kernels compiled. */
#ifndef WM_RECIPE_PLAN_PLAN_H
#define WM_RECIPE_PLAN_PLAN_H

#include "ptx/symbol.h"
#include "recipe/hooks.h"
#include "runtime/wire.h"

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
    uint64_t offset;         /* in bytes */
    const wm_tensor *tensor; /* unless NULL, the place takes a map of this */
} wm_own_pointer;

typedef struct {
    const wm_recipe_launch *written; /* NULL if it clears a buffer instead */
    wm_own_pointer cleared;
    const char *name; /* as the user wrote it */
    const wm_ptx_function *function;
    bool repeated; /* an earlier launch has the same kernel */
    wm_symbol signature;
    wm_shape shape;
    wm_arg *arguments;
    size_t argument_count;
    wm_own_pointer *pointers;
    size_t pointer_count;
} wm_own_launch;

typedef struct {
    bool usable;
    const char *refusal; /* why it is a skipped row, or NULL */
    bool invalid;        /* at the size of a sampled case, through a fault of its own */
    wm_program program;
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
} wm_own_buffer;

/* The case's state. */
typedef struct {
    wm_own_buffer *buffers;
    wm_own_variant *variants;
    const wm_scope *case_scope;
    const wm_scope *scope; /* of what is being planned */
    wm_program reference;
    wm_wire_argument *reference_arguments;
} wm_own_plan;

static inline const wm_scope *wm_own_scope(const wm_case *problem) {
    return ((const wm_own_plan *)problem->state)->scope;
}

/* lets.c: a scope of the given values and two lists of lets, of which any may be NULL. Of equal
 * names, the first wins. */
wm_status wm_scope_open(wm_arena *arena, const wm_scope *outer, const wm_params *given,
                        const wm_recipe_lets *own, const wm_recipe_lets *inherited,
                        const wm_scope **scope, wm_error *error);
/* Gives the case its state, in the case's scope; moves to a variant's, and asks its "where". */
wm_status wm_own_begin(wm_case *problem);
wm_status wm_own_enter(const wm_case *problem, const wm_recipe_variant *written, bool *wanted);

/* steps.c: visits each launch and clearing in order, in the scope of its loops. */
typedef wm_status wm_own_visitor(const wm_case *problem, const wm_recipe_step *step, void *context);
wm_status wm_own_walk(const wm_case *problem, const wm_recipe_variant *written,
                      wm_own_visitor *visit, void *context);

/* A path of the config, with its parameters expanded, as seen from the working folder. */
wm_status wm_own_path(const wm_case *problem, const wm_value *given, const char **path);

/* buffers.c: the workload's `plan` and `fill`. */
wm_status wm_own_plan_buffers(wm_case *problem);
wm_status wm_own_fill(wm_case *problem);

/* build.c: the workload's `foresee`. */
void wm_own_foresee(const wm_case *foreseen);

/* Compiles a variant, and finds its launches' kernels and its buffers' symbols. */
wm_status wm_own_build(wm_case *problem, const wm_recipe_variant *written, wm_own_variant *variant);

/* Sets a compilation's folder, flags and macros. */
wm_status wm_own_describe_flags(const wm_case *problem, const wm_recipe_module *module,
                                wm_compilation *job);

/* program.c: builds for the case's card; the second also leaves the arguments to its caller. */
wm_status wm_own_build_program(wm_case *problem, const wm_recipe_variant *written,
                               wm_program *program);
wm_status wm_own_link(wm_case *problem, wm_linkage job, wm_program *program);

/* reference.c: its build, the workload's `expect`, and the variants' `normalise`. */
wm_status wm_own_build_reference(wm_case *problem);
wm_status wm_own_expect(wm_case *problem);
void wm_own_normalise(const wm_trial *trial, size_t buffer, void *data);

/* names.c: code to put after a .cu source, which instantiates what the config names and leaves its
 * symbols in variables; finding those, with or without them; and the PTX without the variables. */
wm_status wm_own_probes(const wm_case *problem, const wm_recipe_variant *written,
                        const char ***pieces);
wm_status wm_own_resolve(const wm_case *problem, wm_own_variant *variant);
void wm_own_strip_probes(const wm_case *problem, const wm_ptx_module *ptx, const char **text);

/* arguments.c: works out the launch's shape and arguments, and checks them against its kernel. */
wm_status wm_own_bind(const wm_case *problem, const wm_ptx_module *ptx, wm_own_launch *launch);
/* The buffer of "in" or "in + 16", or NULL; and the place in it. */
const wm_buffer *wm_own_buffer_named(const wm_case *problem, const wm_value *given);
wm_status wm_own_plan_pointer(const wm_case *problem, const wm_value *given,
                              wm_own_pointer *pointer);

/* variants.c: the workload's `check`. */
wm_status wm_own_check(wm_case *problem, const wm_card *card);

/* launches.c: the variants' steps. */
wm_status wm_own_setup(wm_trial *trial);
wm_status wm_own_load_symbols(wm_trial *trial);
wm_status wm_own_run(wm_trial *trial);
wm_status wm_own_fetch_symbols(wm_trial *trial);

#endif
