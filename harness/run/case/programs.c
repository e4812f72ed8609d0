/* The row of a whole program: one run, with a part for each kernel. */
#include "base/clock.h"
#include "base/hash.h"
#include "run/case/replay.h"
#include "stats/ratio.h"
#include "workload/verify.h"

#include <inttypes.h>

#define GRACE_SECONDS 0.5 /* in which the row is made before the worker's own time is up */

enum {
    KEPT_PRINTED_BYTES = 8192
};

/* The first variant that ran cleanly. */
struct wm_program_baseline {
    const wm_row *row;
    wm_program_output *outputs;
    size_t output_count;
    double rounds[WM_LEAST_ROUNDS];
};

typedef struct {
    const char *name;
    wm_launches launches;
    const wm_kernel *latest;
    uint64_t code_hash;
    uint64_t shapes_hash;
    wm_cost cost;
    double rounds[WM_LEAST_ROUNDS];
} tally;

typedef struct {
    wm_session *session;
    wm_attempt *attempt;
    wm_row *row;
    wm_server server;
    wm_replays replays;
    wm_sample sample; /* on emu, of the whole run */
    tally *tallies;
    size_t tally_count;
} running;

static void find_tally(running *run, const char *name, tally **found) {
    size_t index = 0;
    while (index < run->tally_count && run->tallies[index].name != name) {
        index++;
    }
    if (index == run->tally_count) {
        WM_PUSH(&run->server.arena, run->tallies, run->tally_count, (tally){.name = name});
    }
    *found = &run->tallies[index];
}

static uint64_t threads_of(const wm_shape *shape) {
    return wm_size_product(wm_dim3_volume(shape->grid), wm_dim3_volume(shape->block));
}

static void count_launch(tally *own, const wm_card *card, const wm_program_launch *launch) {
    const wm_kernel *kernel = launch->kernel->kernel;
    wm_launches *launches = &own->launches;
    launches->varied |= launches->count > 0 &&
                        wm_shape_hash(0, &launches->shape) != wm_shape_hash(0, &launch->shape);
    if (threads_of(&launch->shape) > threads_of(&launches->shape)) {
        launches->shape = launch->shape;
        launches->resources = kernel->resources;
        launches->resources.shared_bytes =
            (double)(kernel->reach.static_shared_bytes + launch->shape.shared_bytes);
        wm_resources_place(&launches->resources, card,
                           (uint32_t)wm_dim3_volume(launch->shape.block));
    }
    if (own->latest != kernel) {
        own->code_hash = wm_hash_number(own->code_hash, kernel->reach.code_hash);
    }
    own->latest = kernel;
    own->shapes_hash = wm_shape_hash(own->shapes_hash, &launch->shape);
    launches->count++;
}

static wm_status make_launch(void *context, const wm_program_launch *launch, wm_error *error) {
    running *run = context;
    wm_device *device = run->session->device;
    tally *own = NULL;
    find_tally(run, launch->kernel->name, &own);
    count_launch(own, &device->info.card, launch);
    if (!wm_session_can(run->session, WM_CAN_COUNT)) {
        return wm_replays_launch(&run->replays, launch, own->rounds);
    }
    run->session->deadline = run->server.guest.deadline;
    run->sample.phases[0] = (wm_cost){0};
    WM_TRY(wm_device_enter_phase(device, 0, error));
    WM_TRY(wm_program_launch_on(device, launch, error));
    wm_cost_add(&own->cost, &run->sample.phases[0]);
    return WM_OK;
}

static wm_status serve(void *context, wm_error *error) {
    return wm_server_run(&((running *)context)->server, error);
}

static const char *hex(wm_arena *arena, uint64_t hash) {
    return wm_arena_format(arena, "%s", wm_hash_format(hash).text);
}

/* A failed row has these too, so that a comparison can say which kernel changed. */
static void list_kernels(const running *run) {
    wm_arena *arena = run->session->arena;
    for (const tally *own = run->tallies; own < run->tallies + run->tally_count; own++) {
        const wm_part part = {.name = wm_arena_format(arena, "%s", own->name),
                              .seconds = {NAN, NAN, NAN},
                              .launches = wm_arena_claim(arena, 1, sizeof(wm_launches))};
        *part.launches = own->launches;
        part.launches->share = NAN;
        part.launches->code_hash = hex(arena, own->code_hash);
        part.launches->shapes_hash = hex(arena, own->shapes_hash);
        WM_PUSH(arena, run->row->parts, run->row->part_count, part);
    }
}

static wm_status keep_printed(running *run, bool failed) {
    wm_session *session = run->session;
    wm_bytes text;
    const uint64_t most = failed || !session->options->without_lines ? KEPT_PRINTED_BYTES : 0;
    WM_TRY(wm_guest_printed(&run->server.guest, session->arena, most, &text, session->error));
    for (size_t i = 0; i < text.size; i++) {
        text.data[i] = (char)(text.data[i] == '\0' ? '?' : text.data[i]);
    }
    run->row->printed = text.size > 0 ? text.data : NULL;
    return WM_OK;
}

/* The row's figures are the sum of its kernels', without the copies between them. */
static wm_status record_counts(running *run) {
    wm_session *session = run->session;
    wm_sample kernels = {0};
    for (size_t i = 0; i < run->tally_count; i++) {
        wm_cost_add(&kernels.total, &run->tallies[i].cost);
    }
    session->device->trace.transfers = 0;
    WM_TRY(wm_session_record_trace(session, run->attempt, &kernels));
    for (size_t i = 0; i < run->tally_count && wm_session_can(session, WM_CAN_COUNT); i++) {
        wm_part *part = &run->row->parts[i];
        wm_counts *counts = wm_arena_claim(session->arena, 1, sizeof *counts);
        *counts = run->tallies[i].cost.counts;
        part->counts = counts;
        if (run->row->forecast != NULL) {
            wm_forecast *forecast = NULL;
            WM_TRY(wm_device_forecast(session->device, session->arena, &run->tallies[i].cost,
                                      session->problem.params, &forecast, session->error));
            part->forecast = forecast;
            part->launches->share =
                run->tallies[i].cost.predicted.seconds / kernels.total.predicted.seconds;
        }
    }
    return WM_OK;
}

static wm_status record_times(running *run, const struct wm_program_baseline *baseline,
                              double *sums) {
    wm_session *session = run->session;
    wm_time *time = &run->row->time;
    *time = (wm_time){.mode = wm_timing_mode_name(session->options->timing.mode),
                      .stopped = run->replays.imprecise ? "time" : "precision",
                      .round_count = WM_LEAST_ROUNDS,
                      .batch = 1};
    WM_NEW(session->arena, time->rounds, time->round_count, session->error);
    for (size_t round = 0; round < WM_LEAST_ROUNDS; round++) {
        double *sum = wm_arena_claim(session->arena, 1, sizeof *sum);
        for (size_t i = 0; i < run->tally_count; i++) {
            *sum += run->tallies[i].rounds[round];
        }
        sums[round] = *sum;
        time->rounds[round] = (wm_round){sum, 1, NAN};
    }
    WM_TRY(wm_summarise(time->rounds, time->round_count, &time->summary, session->error));
    run->row->speedup =
        wm_ratio_paired(baseline == NULL ? sums : baseline->rounds, sums, WM_LEAST_ROUNDS, 0.025);
    double whole = 0;
    for (size_t i = 0; i < run->tally_count; i++) {
        run->row->parts[i].seconds = wm_median_interval(run->tallies[i].rounds, WM_LEAST_ROUNDS);
        whole += run->row->parts[i].seconds.value;
    }
    for (size_t i = 0; i < run->tally_count; i++) {
        run->row->parts[i].launches->share = run->row->parts[i].seconds.value / whole;
    }
    wm_row_add_flag(run->row, session->arena, "replayed");
    return WM_OK;
}

static const wm_buffer *output_named(const struct wm_program_baseline *outputs, const char *name) {
    for (size_t i = 0; outputs != NULL && i < outputs->output_count; i++) {
        if (strcmp(outputs->outputs[i].buffer.name, name) == 0) {
            return &outputs->outputs[i].buffer;
        }
    }
    return NULL;
}

/* An allocation that no kernel is given has no type, so one of the baseline's that has no namesake
 * here, and is of that size, names and types it. */
static void borrow_types(const struct wm_program_baseline *baseline,
                         const struct wm_program_baseline *own) {
    for (size_t i = 0; baseline != NULL && i < own->output_count; i++) {
        wm_buffer *buffer = &own->outputs[i].buffer;
        for (size_t k = 0; k < baseline->output_count && buffer->type == WM_U8 &&
                           output_named(baseline, buffer->name) == NULL;
             k++) {
            wm_buffer typed = baseline->outputs[k].buffer;
            if (wm_buffer_bytes(&typed) == wm_buffer_bytes(buffer) &&
                output_named(own, typed.name) == NULL) {
                typed.expected = buffer->expected;
                *buffer = typed;
            }
        }
    }
}

/* Adds its digest to the row, and sets `mismatch` unless that is set already. */
static wm_status check_output(const running *run, const wm_program_output *own,
                              const wm_buffer *expected, wm_error *mismatch) {
    wm_session *session = run->session;
    wm_buffer buffer = own->buffer;
    void *actual = buffer.expected;
    wm_digest digest;
    wm_error cause;
    buffer.name = wm_arena_format(session->arena, "%s", buffer.name);
    buffer.expected = expected == NULL ? actual : expected->expected;
    buffer.role = WM_ROLE_INOUT;
    const wm_output output = wm_output_of(&buffer);
    WM_TRY(wm_digest_make(session->arena, &output, actual, true, &digest, session->error));
    digest.kernel = wm_arena_format(session->arena, "%s", own->kernel);
    digest.worst_error = expected == NULL ? (double)NAN : 0;
    /* A program may well copy some NaN back. */
    if (wm_output_count_nans(&output, actual) == output.count) {
        wm_error_set(&cause, "all that it copies back as \"%s\" after %s is NaN", buffer.name,
                     own->kernel);
        wm_session_find(session, run->row,
                        (wm_finding){wm_check_names[WM_CHECK_NAN], own->kernel,
                                     .message = cause.text, .text = buffer.name},
                        true);
    }
    if (memcmp(actual, buffer.expected, wm_buffer_bytes(&buffer)) != 0 &&
        wm_verify(&buffer, &output, actual, &digest.worst_error, &cause) != WM_OK &&
        mismatch->text[0] == '\0') {
        wm_error_set(mismatch, "what it copies back after %s differs from the baseline's: %s",
                     own->kernel, cause.text);
    }
    WM_PUSH(session->arena, run->row->outputs, run->row->output_count, digest);
    wm_session view = *session;
    view.problem.buffers = &buffer;
    view.actual = &actual;
    return wm_session_dump(&view, run->row, 0, &digest);
}

static const char *weakness_of(const running *run, const struct wm_program_baseline *own,
                               size_t compared) {
    const struct wm_program_baseline *baseline = run->session->baseline;
    bool zeros = true;
    for (size_t i = 0; i < own->output_count; i++) {
        const wm_buffer *buffer = &own->outputs[i].buffer;
        const wm_output exact = {buffer->name, WM_U8, wm_buffer_bytes(buffer)};
        zeros = zeros && wm_output_compare(&exact, NULL, buffer->expected).count == 0;
    }
    if (run->server.program->checks.copies == WM_COMPARE_NONE) {
        return NULL;
    }
    if (run->server.copies.overflowed) {
        return "it copies back more than the limits, so some of that is not compared";
    }
    if (own->output_count == 0) {
        return "it copies nothing back from a kernel, so only its exit status is checked";
    }
    if (baseline != NULL && compared == 0) {
        return strcmp(baseline->row->input_hash, run->row->input_hash) != 0
                   ? "its outputs were not compared: it sends other input than the baseline does"
                   : "its outputs were not compared: none has the type and size of the baseline's";
    }
    for (size_t i = 0; baseline != NULL && i < baseline->output_count; i++) {
        if (baseline->outputs[i].final &&
            output_named(own, baseline->outputs[i].buffer.name) == NULL) {
            return "it does not copy back all that the baseline does, so some of that is not "
                   "compared; \"compare\": \"last\" leaves earlier outputs out";
        }
    }
    return zeros ? "all that it copies back is zeros" : NULL;
}

static wm_status check_outputs(running *run, const struct wm_program_baseline *own) {
    wm_session *session = run->session;
    const struct wm_program_baseline *baseline = session->baseline;
    wm_row *row = run->row;
    wm_error mismatch = {""};
    size_t compared = 0;
    borrow_types(baseline, own);
    for (const wm_program_output *output = own->outputs; output < own->outputs + own->output_count;
         output++) {
        const wm_buffer *expected = output_named(baseline, output->buffer.name);
        if (expected != NULL &&
            (expected->type != output->buffer.type || expected->count != output->buffer.count)) {
            expected = NULL;
        }
        WM_TRY(check_output(run, output, expected, &mismatch));
        compared += expected != NULL;
    }
    /* Other input may be the same in another layout, so outputs that agree still count. */
    if (baseline != NULL && mismatch.text[0] != '\0' &&
        strcmp(baseline->row->input_hash, row->input_hash) == 0) {
        return WM_FAIL(session->error, WM_WRONG, "%s", mismatch.text);
    }
    for (size_t i = 0; i < row->output_count && mismatch.text[0] != '\0'; i++) {
        row->outputs[i].worst_error = NAN;
        compared = 0;
    }
    row->checked =
        compared > 0
            ? wm_arena_format(session->arena, "its exit status, and %zu of %zu outputs against %s",
                              compared, own->output_count, baseline->row->variant)
            : wm_arena_format(session->arena,
                              "its exit status; outputs kept for variants and the gate: %zu",
                              own->output_count);
    wm_session_note_weakness(session, row, weakness_of(run, own, compared));
    row->verified_at = own->output_count > 0 ? &row->params : NULL;
    return WM_OK;
}

static wm_status keep_as_baseline(wm_session *session, const struct wm_program_baseline *own) {
    struct wm_program_baseline *kept = wm_arena_claim(session->arena, 1, sizeof *kept);
    *kept = *own;
    WM_NEW(session->arena, kept->outputs, own->output_count, session->error);
    for (size_t i = 0; i < own->output_count; i++) {
        wm_buffer *buffer = &kept->outputs[i].buffer;
        kept->outputs[i].final = own->outputs[i].final;
        *buffer = own->outputs[i].buffer;
        buffer->name = own->row->outputs[i].output.name;
        WM_NEED(buffer->expected = wm_arena_take(session->arena, wm_buffer_bytes(buffer), 1),
                session->error);
        memcpy(buffer->expected, own->outputs[i].buffer.expected, wm_buffer_bytes(buffer));
    }
    session->baseline = kept;
    return WM_OK;
}

static wm_status record_findings(const running *run) {
    const wm_server *server = &run->server;
    WM_TRY(wm_session_collect_findings(run->session, run->row));
    for (size_t i = 0; i < server->findings.count; i++) {
        wm_session_find(run->session, run->row, server->findings.items[i], true);
    }
    for (size_t i = 0; i < server->warnings.count; i++) {
        wm_session_find(run->session, run->row, server->warnings.items[i], false);
    }
    return WM_OK;
}

static wm_status conclude(running *run) {
    wm_session *session = run->session;
    wm_server *server = &run->server;
    struct wm_program_baseline own = {run->row};
    if (run->tally_count == 0) {
        return server->refusal == NULL
                   ? WM_FAIL(session->error, WM_SKIPPED, "the program launched no kernel")
                   : WM_FAIL(session->error, run->row->tuned == NULL ? WM_FAULT : WM_SKIPPED,
                             "no kernel ran; %s", server->refusal);
    }
    session->input_hash = hex(session->arena, server->input_hash);
    /* What the flag `fits_in_l2` goes by. */
    session->problem.reserved_bytes =
        wm_max(session->problem.reserved_bytes, server->most_bytes * session->rows->count);
    WM_TRY(record_counts(run));
    wm_copies_list(&server->copies, &server->arena, &server->program->checks, &own.outputs,
                   &own.output_count);
    WM_TRY(check_outputs(run, &own));
    if (wm_session_is_timed(session)) {
        WM_TRY(record_times(run, session->baseline, own.rounds));
    }
    return session->baseline == NULL && run->row->findings.count == 0
               ? keep_as_baseline(session, &own)
               : WM_OK;
}

static wm_status run_program(running *run) {
    wm_session *session = run->session;
    const wm_work work = {.run = serve, .context = run, .mode = WM_MEASURE_ONCE, .repeats = 1};
    wm_status status = wm_session_can(session, WM_CAN_COUNT)
                           ? wm_device_measure(session->device, &work, &run->sample, session->error)
                           : serve(run, session->error);
    wm_error ending = *session->error;
    const bool late = status == WM_FAULT && wm_clock_now() >= run->server.guest.deadline;
    session->deadline = 0;
    WM_TRY(keep_printed(run, status != WM_OK));
    list_kernels(run);
    run->row->checked_against = WM_CHECKED_BY_PROGRAM;
    /* A point of a tuning space that cannot launch is no error of the program's. */
    if (status != WM_ENVIRONMENT && run->row->tuned != NULL && run->server.lost_work) {
        return WM_FAIL(session->error, WM_SKIPPED, "%s", run->server.refusal);
    }
    WM_TRY(record_findings(run));
    if (status == WM_OK) {
        return conclude(run);
    }
    if (late && run->tally_count > 0 && wm_session_can(session, WM_CAN_COUNT)) {
        wm_row_add_flag(run->row, session->arena, WM_FLAG_UNFINISHED);
        wm_error_append(&ending, "; the figures are of the %" PRIu64 " launches that ended",
                        run->sample.total.counts.of[WM_COUNT_LAUNCHES]);
        WM_TRY(record_counts(run));
    }
    /* A finding may be why it failed, and the row then keeps its figures. */
    if (status == WM_WRONG && run->tally_count > 0 && run->row->findings.count > 0) {
        WM_TRY(record_counts(run));
    }
    *session->error = ending;
    return status;
}

wm_status wm_session_attempt_program(wm_session *session, wm_attempt *attempt) {
    wm_trial *trial = &attempt->trial;
    const double timeout = session->options->timeout;
    running *run = NULL;
    WM_TRY(trial->variant->setup(trial));
    WM_TRY(wm_server_begin_case(session->device, session->device->settings, session->error));
    WM_NEW(session->arena, run, 1, session->error);
    run->session = session;
    run->attempt = attempt;
    run->row = trial->row;
    run->server = (wm_server){.program = trial->state,
                              .device = session->device,
                              .seconds = timeout > 0 ? timeout : HUGE_VAL,
                              .early = fmin(GRACE_SECONDS, timeout / 10),
                              .input = session->options->input,
                              .launch = make_launch,
                              .context = run};
    run->replays = (wm_replays){session, trial->row, &run->server};
    const wm_status status = run_program(run);
    wm_server_free(&run->server);
    return status;
}
