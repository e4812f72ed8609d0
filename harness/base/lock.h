/* The right to write a file that is replaced again and again. */
#ifndef WM_BASE_LOCK_H
#define WM_BASE_LOCK_H

#include "base/arena.h"

/* Starts as {0}. */
typedef struct {
    const char *path; /* of the lock's own file, beside the other; NULL if none is held */
    int descriptor;
} wm_lock;

/* WM_BAD_INPUT if another process holds it. It ends with this process at the latest. A pipe or a
 * device needs none, and nor does a file system without locks get one. */
wm_status wm_lock_take(wm_arena *arena, const char *path, wm_lock *lock, wm_error *error);
void wm_lock_release(wm_lock *lock);

#endif
