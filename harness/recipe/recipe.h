/* A user's workload as typed data. Whatever depends on a case's parameters is a wm_value. */
#ifndef WM_RECIPE_RECIPE_H
#define WM_RECIPE_RECIPE_H

#include "recipe/value.h"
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
} wm_recipe_buffer;

typedef struct {
    wm_element type;
    bool pointer;
    wm_value value;
} wm_recipe_field;

typedef struct {
    wm_value value;
    bool is_struct;
    wm_recipe_field *fields;
    size_t field_count;
} wm_recipe_argument;

typedef struct {
    wm_value kernel;
    wm_value grid[3];
    wm_value block[3];
    wm_value shared;
    bool cooperative;
    wm_recipe_argument *arguments;
    size_t argument_count;
} wm_recipe_launch;

typedef struct {
    const char *name;
    wm_value value;
} wm_recipe_macro;

typedef struct {
    wm_value path;
    wm_value *flags;
    size_t flag_count;
    wm_recipe_macro *macros;
    size_t macro_count;
    bool plans_scratchpad;
    wm_planner planner;
} wm_recipe_module;

typedef struct {
    const char *name;
    const char *idea;
    wm_recipe_module module;
    wm_recipe_launch *launches;
    size_t launch_count;
    bool listed; /* its launches were given as a list, so a message names one by its index */
    wm_value repeat;
    const char *flaw; /* in its details; reported where it has to be built */
} wm_recipe_variant;

typedef struct {
    const char *name;
    const char *folder; /* that its paths are relative to */
    const char **params;
    size_t param_count;
    wm_recipe_buffer *buffers;
    size_t buffer_count;
    wm_value bytes;
    wm_recipe_variant *variants;
    size_t variant_count;
    const char *flaw; /* in its buffers; reported where one of its cases is planned */
} wm_recipe;

#endif
