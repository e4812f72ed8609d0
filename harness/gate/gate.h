/* Runs a config or a program at a git revision and in the work tree, in turn. */
#ifndef WM_GATE_GATE_H
#define WM_GATE_GATE_H

#include "device/discovery.h"
#include "run/config/config.h"

typedef struct {
    wm_arena *arena;
    const char *base; /* the revision */
    const char *work; /* a temporary folder */
    const char *keep; /* the folder for the results, if they are not to end with that one */
    wm_command_line line;
    wm_registry registry;
    wm_overrides overrides;
    const char *const *options; /* that give `run` the same overrides and devices; ends with NULL */
    const wm_device_list *devices;
    uint64_t runs; /* of each side; 0 for as many as its devices need */
    void (*say)(const char *text);
} wm_gate;

typedef struct {
    const char *base; /* folders of results */
    const char *now;
    const char *outputs; /* of both sides, by their hashes */
    bool machine_failed; /* for some rows of a run */
} wm_gate_runs;

/* A kernel that is wrong, or was not checked, is left to the comparison. */
wm_status wm_gate_run(const wm_gate *gate, wm_gate_runs *runs, wm_error *error);

typedef struct {
    wm_command_line line;
    const char *folder; /* that its programs run in, if not their own */
    const char *marks;  /* of its builds */
} wm_gate_side;

/* base.c: writes the revision's files, and says how to run them. It builds them too, so that
 * nothing is measured if that fails. `builds` is a digest of the shell commands that build them, or
 * 0; with any, the files are kept for the next time. */
wm_status wm_gate_prepare_base(const wm_gate *gate, uint64_t builds, wm_gate_side *side,
                               wm_error *error);

/* A file in the folder that the gate is about. */
static inline const char *wm_gate_anchor(const wm_gate *gate) {
    return wm_line_is_command(&gate->line) ? "./." : gate->line.sources[0];
}

#endif
