/* What the code relies on, asserted in builds that define WM_DEBUG. */
#ifndef WM_BASE_INVARIANT_H
#define WM_BASE_INVARIANT_H

#include <assert.h>

#ifdef WM_DEBUG
#define WM_INVARIANT(condition) assert(condition)
#else
#define WM_INVARIANT(condition) ((void)sizeof(condition))
#endif

#endif
