/* A case while it runs: the state shared by the files that stage, check and measure it. */
#ifndef WM_RUN_CASE_SESSION_H
#define WM_RUN_CASE_SESSION_H

#include "base/map.h"
#include "run/case/case.h"

#define WM_SPARE_BYTES (4 * WM_MIB)

typedef struct {
    wm_trial trial;
    bool *changes; /* the inputs that its run changes */
    bool *covers;  /* by buffer, for loads and then stores: whether they add up to it; NULL with no
                      estimate */
    bool needs_restoring; /* before each run */
    bool transfers;       /* its run reads back or writes */
    bool reads_outputs;   /* it takes less time on its own outputs than on poison */
    double effort; /* in warp instructions of plain arithmetic, at the size of its estimate */
} wm_attempt;

typedef struct {
    wm_device *device;
    const wm_job *job;
    const wm_case_options *options;
    wm_arena *arena;
    wm_error *error;
    wm_case problem;
    bool at_real_size;   /* it repeats a case that has been watched whole at a smaller one */
    uint64_t most_steps; /* that its device may run; 0 for no limit */
    double deadline;     /* for a program's launches; 0 for none */
    double told;         /* when its progress last was */
    wm_error progress;   /* in words */
    wm_case_rows *rows;
    wm_attempt *attempts; /* by row */
    wm_address *addresses;
    wm_kept *inputs;    /* of no bytes for a buffer that is no input */
    wm_output *outputs; /* once something is expected of them */
    void **actual;      /* the host's copy of each output */
    void *spare;        /* for reading memory back, a piece at a time */
    uint64_t unspent;   /* of the case's reserved bytes */
    const char *input_hash;
    wm_input *input_hashes;
    size_t input_count;
    double copy_bandwidth; /* of a plain copy of the case's size; 0 if it was not timed */

    wm_map source_at; /* a path to 1 + its index */
    struct wm_source *sources;
    size_t source_count;
} wm_session;

static inline bool wm_buffer_is_input(const wm_buffer *buffer) {
    return buffer->role == WM_ROLE_IN || buffer->role == WM_ROLE_INOUT;
}

static inline bool wm_buffer_is_output(const wm_buffer *buffer) {
    return buffer->role == WM_ROLE_OUT || buffer->role == WM_ROLE_INOUT;
}

static inline bool wm_session_can(const wm_session *session, uint32_t abilities) {
    return wm_device_can(&session->device->info, abilities);
}

static inline bool wm_session_is_timed(const wm_session *session) {
    return wm_session_can(session, WM_CAN_TIME) && session->options->timing.mode != WM_MEASURE_ONCE;
}

static inline void wm_session_begin_step(const wm_session *session, int32_t row) {
    if (session->options->begin_step != NULL) {
        session->options->begin_step(session->options->context, row);
    }
}

/* case.c: names the rows. Close the session if this succeeds. */
wm_status wm_session_open(wm_session *session);
/* Begins the device's case, and stages it. */
wm_status wm_session_prepare(wm_session *session);
/* Attempts a row, and settles it. Fails only if the device is lost. */
wm_status wm_session_try(wm_session *session, size_t row);
void wm_session_close(wm_session *session);

/* progress.c: the settings for the session's device, which then reports to it. */
wm_case_settings wm_session_settings(wm_session *session, wm_emulation emulation);

/* staging.c: makes the inputs and the reference, and puts the buffers on the device. */
wm_status wm_session_stage(wm_session *session);

/* restore.c: notes the content of the variables that the attempt's setup has asked to keep. */
wm_status wm_session_note_variables(wm_session *session, wm_attempt *attempt);
/* Undoes what earlier runs did to the inputs; with an attempt, also to its variables, and calls its
 * reset. */
wm_status wm_session_restore(wm_session *session, wm_attempt *attempt);
/* Marks the inputs that a run may change: those in `changes`, or with NULL all. */
void wm_session_spoil(wm_session *session, const bool *changes);
/* Finds which inputs and variables the attempt's run has changed. */
wm_status wm_session_find_changes(wm_session *session, wm_attempt *attempt);

static inline wm_coverage_question wm_session_coverage_of(const wm_session *session, size_t buffer,
                                                          bool stores) {
    const wm_buffer *own = &session->problem.buffers[buffer];
    return (wm_coverage_question){wm_emu_buffer_of(session->addresses[buffer]), stores, own->name,
                                  wm_buffer_bytes(own)};
}

/* attempt.c: runs a variant once, and verifies it. */
wm_status wm_session_attempt(wm_session *session, wm_attempt *attempt);
/* One sample, after restoring what the attempt needs: the mean of `repeats` runs. */
wm_status wm_session_sample(wm_session *session, wm_attempt *attempt, uint32_t repeats,
                            double *seconds);
/* Finds whether it gains by finding its outputs there, as it would in a batch. */
wm_status wm_session_try_reuse(wm_session *session, wm_attempt *attempt);
/* Takes one more sample, on poisoned outputs, and verifies that. */
wm_status wm_session_verify_again(wm_session *session, wm_attempt *attempt);

/* programs/case.c: runs, checks and measures whole programs, which make rows of their own. `shared`
 * is the failure of the case as a whole, if there was one. */
wm_status wm_session_run_programs(wm_session *session, wm_status shared, wm_case_rows *rows);

/* sampling.c: times the rows that are measured. One that is wrong afterwards fails, and the rest
 * are timed anew. */
wm_status wm_session_time(wm_session *session);
/* Sets the copy bandwidth, on a device that has one. */
wm_status wm_session_time_copy(wm_session *session);

/* figures.c: copy what the device traced into the row; derive metrics once it has its cost. */
wm_status wm_session_record_trace(wm_session *session, wm_attempt *attempt,
                                  const wm_sample *sample);
wm_status wm_session_derive_metrics(wm_session *session, wm_row *row);

/* findings.c: lists a finding that has no line; or warns of it, if it `fails` nothing or is
 * tolerated. Its texts are copied. */
void wm_session_find(wm_session *session, wm_row *row, wm_finding finding, bool fails);
/* The same where it is known whether it is `waived`. `rival` is as for wm_findings_add. */
void wm_session_list(wm_session *session, wm_row *row, wm_finding finding, const char *rival,
                     bool fails, bool waived);
/* The same for one that has a place in a kernel. */
wm_status wm_session_list_located(wm_session *session, wm_row *row, const wm_emu_finding *found);

/* The same for all that the device has found since this was last called. */
wm_status wm_session_collect_findings(wm_session *session, wm_row *row);
/* Notes why a wrong kernel might pass. It borrows the text. */
void wm_session_note_weakness(wm_session *session, wm_row *row, const char *why);
/* Gives the row its status, from its findings and how its attempt ended. */
void wm_session_settle(wm_session *session, wm_row *row, wm_status ending, const char *reason);

/* sources.c: the file, line and text of a place, in the session's arena. */
wm_status wm_session_locate(wm_session *session, const wm_ptx_location *location, wm_line *line);

/* lines.c: gives the row the trace's counts by source line. */
wm_status wm_session_record_lines(wm_session *session, wm_row *row);

/* estimate.c: gives a row the estimate of the run that its device has just measured. */
wm_status wm_session_record_estimate(wm_session *session, wm_attempt *attempt, const wm_cost *cost);

/* real_size.c: estimates the rows at the GPU's size, and verifies a user's there; or says why not.
 */
wm_status wm_session_judge_real_size(wm_session *session);

/* For the two files below. What `other` has found at the GPU's size goes to the row: its findings,
 * a failure, and its estimate and lines unless the row has some for that size. */
void wm_session_adopt(wm_session *session, wm_attempt *attempt, const wm_attempt *other);

/* rerun.c: estimates the rows at the GPU's size, without outputs. A failure says why the rest are
 * not. */
wm_status wm_session_rerun(wm_session *session, wm_error *cause);

/* A digest of a row's launches at that size, or NULL. */
const char *wm_session_hash_launches(wm_session *session, const wm_attempt *attempt);

/* full.c: runs and verifies them there, as far as that is affordable. */
wm_status wm_session_verify_full(wm_session *session, wm_error *cause);

static inline bool wm_is_at_real_size(const wm_session *session, const wm_row *row) {
    return row->forecast != NULL &&
           wm_params_hash(row->forecast->params) == wm_params_hash(&session->job->full);
}

/* dump.c: writes the host's copy of an output wherever the options ask for it. */
wm_status wm_session_dump(wm_session *session, const wm_row *row, size_t index,
                          const wm_digest *digest);

#endif
