/* A case while it runs: the state shared by the files that stage, check and measure it. */
#ifndef WM_RUN_SESSION_H
#define WM_RUN_SESSION_H

#include "run/case.h"

typedef struct {
    wm_trial trial;
    uint32_t changes; /* a bit for each input buffer that its run changes */
    bool transfers;   /* its run reads back or writes */
} wm_entrant;

typedef struct {
    wm_device *device;
    const wm_job *job;
    const wm_case_options *options;
    wm_arena *arena;
    wm_error *error;
    wm_case problem;
    wm_case_rows *rows;
    wm_entrant entrants[WM_LIMIT_VARIANTS]; /* by row */
    wm_address addresses[WM_LIMIT_BUFFERS];
    wm_address pristine[WM_LIMIT_BUFFERS]; /* copies of changed inputs, made when first needed */
    void *actual[WM_LIMIT_BUFFERS];        /* the host's copy of each output */
    void *spare;                           /* as large as the largest input */
    uint32_t dirty;                        /* a bit for each input that is changed just now */
    const char *input_hash;
} wm_session;

static inline bool wm_buffer_is_input(const wm_buffer *buffer) {
    return buffer->role == WM_ROLE_IN || buffer->role == WM_ROLE_INOUT;
}

static inline bool wm_buffer_is_output(const wm_buffer *buffer) {
    return buffer->role == WM_ROLE_OUT || buffer->role == WM_ROLE_INOUT;
}

static inline void wm_session_begin_step(const wm_session *session, int32_t row) {
    if (session->options->begin_step != NULL) {
        session->options->begin_step(session->options->context, row);
    }
}

/* staging.c: makes the inputs and the reference, and puts the buffers on the device. */
wm_status wm_session_stage(wm_session *session);
/* Undoes what earlier runs did to the inputs, and calls the variant's reset. */
wm_status wm_session_restore(wm_session *session, wm_entrant *entrant);
/* Sets which inputs the entrant's run has changed. */
wm_status wm_session_find_changes(wm_session *session, wm_entrant *entrant);

/* attempt.c: runs a variant once, and verifies it. */
wm_status wm_session_attempt(wm_session *session, wm_entrant *entrant);
/* The entrant's measured step, as work for a device. */
wm_work wm_session_work(wm_entrant *entrant, wm_measure_mode mode, uint32_t repeats);

/* figures.c: copy what the device traced into the row; derive metrics once it has its cost. */
wm_status wm_session_record_trace(wm_session *session, wm_row *row, const wm_sample *sample);
wm_status wm_session_derive_metrics(wm_session *session, wm_row *row);

#endif
