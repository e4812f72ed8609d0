/* C text, compiled by the host's `cc` and loaded into this process. */
#ifndef WM_COMPILE_NATIVE_H
#define WM_COMPILE_NATIVE_H

#include "base/error.h"

#include <stdbool.h>

#define WM_NATIVE_ENTRY "wm_entry"

/* Starts as {0}. */
typedef struct {
    void (*entry)(void); /* the function of that name; NULL until it is loaded */
    void *handle;
    int file;
} wm_native_library;

/* Loads it if the cache has it. `wide` allows AVX2 and its companions. */
void wm_native_recall(const char *source, bool wide, wm_native_library *library);

/* WM_ENVIRONMENT if there is no compiler, or it fails. */
wm_status wm_native_compile(const char *source, bool wide, wm_native_library *library,
                            wm_error *error);

void wm_native_close(const wm_native_library *library);

#endif
