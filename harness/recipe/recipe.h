/* A user's workload as typed data. Whatever depends on a case's parameters is a wm_value. */
#ifndef WM_RECIPE_RECIPE_H
#define WM_RECIPE_RECIPE_H

#include "card/tensor.h"
#include "program/program.h"
#include "recipe/values/value.h"
#include "scratchpad/plan.h"
#include "workload/workload.h"

typedef enum {
    WM_FILL_ZERO,
    WM_FILL_IOTA,
    WM_FILL_RANDOM,
    WM_FILL_NORMAL,
    WM_FILL_POISON,
    WM_FILL_CONSTANT,
    WM_FILL_FILE
} wm_fill_kind;

/* The fills that are given as one word, by wm_fill_kind; ends with NULL. */
extern const char *const wm_fill_words[];

typedef struct {
    wm_buffer declared; /* all but its count */
    wm_value count;
    wm_fill_kind fill;
    /* The constant or the file; or the range, or the mean and the deviation, if they are given. */
    wm_value fill_values[2];
    wm_value symbol;
    wm_value expect;
    bool unordered; /* any order of its elements is right */
} wm_recipe_buffer;

typedef struct {
    wm_element type;
    bool pointer;
    wm_value value;
} wm_recipe_field;

/* Its lists are innermost first. */
typedef struct {
    wm_value buffer;
    wm_value size[WM_TENSOR_RANK];
    wm_value box[WM_TENSOR_RANK];
    wm_value swizzle;
    uint32_t rank;
} wm_recipe_tensor;

typedef struct {
    wm_value value;
    wm_recipe_tensor *tensor; /* NULL unless it is a tensor map */
    bool is_struct;
    wm_recipe_field *fields;
    size_t field_count;
} wm_recipe_argument;

typedef struct {
    wm_value kernel;
    wm_value grid[3];
    wm_value block[3];
    wm_value cluster[3];
    wm_value shared;
    bool cooperative;
    wm_recipe_argument *arguments;
    size_t argument_count;
} wm_recipe_launch;

typedef struct {
    const char *name;
    wm_value value;
} wm_recipe_binding;

typedef struct {
    wm_recipe_binding *items;
    size_t count;
} wm_recipe_lets;

/* A launch, a loop, or if it is neither, the clearing of a buffer. */
typedef struct {
    wm_recipe_launch *launch;
    struct wm_recipe_loop *loop;
    wm_value cleared;
} wm_recipe_step;

typedef struct wm_recipe_loop {
    const char *index;
    wm_value from;
    wm_value to;
    wm_value step;
    wm_recipe_lets lets;
    wm_recipe_step *steps;
    size_t step_count;
} wm_recipe_loop;

typedef struct {
    wm_value path; /* a program has none */
    wm_values flags;
    wm_recipe_binding *macros;
    size_t macro_count;
    bool plans_scratchpad;
    bool adds_barriers;
    wm_planner planner;
} wm_recipe_module;

typedef struct {
    wm_values sources;
    wm_values command; /* in their place */
    const char *build; /* for the shell; or NULL */
    wm_values arguments;
    wm_program_checks checks;
} wm_recipe_program;

typedef struct {
    wm_value function;
    wm_values arguments;
    wm_recipe_module module;
} wm_recipe_reference;

/* A variant of the config, or one point of one that has "tune". */
typedef struct {
    const char *name;
    const char *idea;
    size_t position;        /* in the config's list */
    const char *tuned;      /* of a point: its variant's name */
    const wm_params *point; /* and its values; otherwise NULL */
    wm_value where;
    wm_recipe_lets lets;
    wm_recipe_module module;
    wm_recipe_program program;
    wm_recipe_step *steps;
    size_t step_count;
    bool listed; /* its launches were given as a list, so a message names one by its index */
    wm_value repeat;
    const char *flaw; /* in its details; reported where it has to be built */
} wm_recipe_variant;

typedef struct {
    const char *name;
    const char *folder;         /* that its paths are relative to */
    const char *program_folder; /* that a program runs in, if it is another */
    const char **params;
    size_t param_count;
    wm_recipe_buffer *buffers;
    size_t buffer_count;
    wm_recipe_lets lets;
    wm_value bytes;
    wm_value flops;
    wm_recipe_reference *reference; /* or NULL */
    bool of_programs;
    bool implied_variant; /* the config lists none */
    wm_recipe_variant *variants;
    size_t variant_count;
    const char *flaw; /* in its buffers; reported where one of its cases is planned */
} wm_recipe;

#endif
