/* The names that an expression may use: a loop's, then a variant's, the case's, and sm_count. */
#ifndef WM_RECIPE_VALUES_SCOPE_H
#define WM_RECIPE_VALUES_SCOPE_H

#include "base/error.h"
#include "base/params.h"

typedef struct {
    wm_param value;
    bool inexact;     /* a division on the way to it has dropped a remainder */
    const char *flaw; /* why it has no value; only its use is an error */
} wm_binding;

typedef struct wm_scope {
    const wm_binding *bindings;
    size_t count;
    const struct wm_scope *outer; /* may be NULL */
} wm_scope;

/* The innermost binding of a name; NULL if there is none. `name` may be NULL. */
const wm_binding *wm_scope_find(const wm_scope *scope, const char *name);

/* The length of the name that a text starts with. */
size_t wm_name_length(const char *text);

/* The value named by `length` bytes. WM_BAD_INPUT gives its flaw, or suggests another. */
wm_status wm_scope_get(const wm_scope *scope, const char *start, size_t length,
                       const wm_binding **binding, wm_error *error);

#endif
