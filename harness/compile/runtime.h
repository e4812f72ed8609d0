/* The files of harness/runtime, which the build embeds. */
#ifndef WM_COMPILE_RUNTIME_H
#define WM_COMPILE_RUNTIME_H

#include "base/file.h"

/* The folder of those that a program's own sources include. */
#define WM_RUNTIME_HEADERS "runtime/include"
/* And of those that serve only where neither the toolkit nor the user has one of the name. */
#define WM_RUNTIME_SPARES "runtime/spares"

typedef struct {
    const char *path; /* NULL ends the list */
    const char *text;
} wm_embedded_file;

extern const wm_embedded_file wm_runtime_files[];

uint64_t wm_runtime_hash(void);

/* Writes them below a folder. */
wm_status wm_runtime_unpack(wm_arena *arena, const char *folder, wm_error *error);

#endif
