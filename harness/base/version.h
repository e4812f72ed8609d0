/* What this binary was built from. The build generates the definition. */
#ifndef WM_BASE_VERSION_H
#define WM_BASE_VERSION_H

typedef struct {
    const char *version;
    const char *commit; /* ends with "-dirty" for a changed tree; empty outside git */
    const char *nvcc;
    const char *nvcc_flags;
    const char *cc;
    const char *cflags;
} wm_build_facts;

extern const wm_build_facts wm_build;

#endif
