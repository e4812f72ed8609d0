/* C++ names behind PTX symbols. */
#ifndef WM_PTX_SYMBOL_H
#define WM_PTX_SYMBOL_H

#include "base/arena.h"
#include "base/element.h"

typedef struct {
    const char *name;    /* "ns::reduce<float, 256>": the symbol itself if it is not mangled */
    const char *brief;   /* for people: "sort<...>", where a library's name runs to many lines */
    const char **params; /* "float const*"; none unless `typed` */
    size_t param_count;
    bool typed;
} wm_symbol;

wm_status wm_symbol_read(wm_arena *arena, const char *mangled, wm_symbol *symbol, wm_error *error);

/* A variable's name as its declaration has it, with no function or namespace. */
wm_status wm_symbol_read_variable(wm_arena *arena, const char *mangled, const char **name,
                                  wm_error *error);

/* Whether a user would mean this name by `written`. Spaces, the suffixes of integers, and
 * namespaces that the user leaves out make no difference. */
bool wm_symbol_is_called(const wm_symbol *symbol, const char *written);

/* The arithmetic type that a parameter's spelling starts with, where only qualifiers and a star
 * follow; otherwise WM_ELEMENT_COUNT. The second also sees through a pointer to float4 and its
 * like.
 */
wm_element wm_symbol_element(const char *spelling);
wm_element wm_symbol_lane_element(const char *spelling);

#endif
