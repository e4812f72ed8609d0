/* The parameter values of one case. */
#ifndef WM_BASE_PARAMS_H
#define WM_BASE_PARAMS_H

#include "base/limits.h"

#include <stdbool.h>

typedef enum {
    WM_PARAM_INTEGER,
    WM_PARAM_REAL,
    WM_PARAM_TEXT,
    WM_PARAM_FILE
} wm_param_type;

typedef struct {
    const char *name;
    wm_param_type type;
    int64_t integer;
    double real;
    const char *text; /* of a file: as the user gave it */
    const char *path; /* of a file: where it is */
    const char *hash; /* of a file's content */
} wm_param;

typedef struct {
    wm_param items[WM_LIMIT_PARAMS];
    size_t count;
} wm_params;

/* NULL if the case has no such parameter. */
const wm_param *wm_params_find(const wm_params *params, const char *name);

typedef struct {
    char text[1024];
} wm_params_text;

wm_params_text wm_param_format(const wm_param *param);

/* "size=512 steps=8", for people. */
wm_params_text wm_params_format(const wm_params *params);

/* The same for equal parameters in any order; a file counts by its content. */
uint64_t wm_params_hash(const wm_params *params);

#endif
