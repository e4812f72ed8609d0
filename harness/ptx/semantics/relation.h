/* The comparison that set and setp name, as the set of outcomes that satisfy it. */
#ifndef WM_PTX_SEMANTICS_RELATION_H
#define WM_PTX_SEMANTICS_RELATION_H

enum {
    WM_PTX_LESS = 1,
    WM_PTX_EQUAL = 2,
    WM_PTX_GREATER = 4,
    WM_PTX_UNORDERED = 8
};

#endif
