#include "run/case/replay.h"

#include "base/clock.h"
#include "base/hash.h"
#include "run/case/sampler.h"

struct wm_replay {
    const wm_kernel *kernel;
    double rounds[WM_LEAST_ROUNDS];
};

typedef struct {
    const wm_replays *replays;
    const wm_program_launch *launch;
} replay;

static wm_status run_launch(void *context, wm_error *error) {
    const replay *own = context;
    return wm_program_launch_on(own->replays->session->device, own->launch, error);
}

/* A card reports a fault only when the host waits, and does not say whose it is. */
static wm_status measure(replay *own, wm_measure_mode mode, double *seconds) {
    wm_session *session = own->replays->session;
    const wm_work work = {run_launch, own, mode, 1, .profiled = !wm_session_is_timed(session)};
    wm_sample sample;
    WM_TRY_AT(wm_device_measure(session->device, &work, &sample, session->error), session->error,
              "%s", own->launch->kernel->name);
    *seconds = sample.total.seconds;
    return WM_OK;
}

static wm_status restore(void *server, wm_error *error) {
    return wm_server_snapshot(server, true, error);
}

static wm_status take_sample(void *context, size_t candidate, uint32_t repeats, double *seconds,
                             wm_error *error) {
    (void)candidate, (void)repeats;
    replay *own = context;
    const wm_session *session = own->replays->session;
    wm_session_begin_step(session, (int32_t)(own->replays->row - session->rows->items));
    /* This waits for the copies, which could fill the queue that the blocking kernel needs. */
    const wm_work restoring = {restore, own->replays->server, WM_MEASURE_ONCE, 1};
    wm_sample unused;
    WM_TRY(wm_device_measure(session->device, &restoring, &unused, error));
    return measure(own, session->options->timing.mode, seconds);
}

static void read_telemetry(void *context, wm_telemetry *telemetry) {
    wm_device_telemetry(((const replay *)context)->replays->session->device, telemetry);
}

static double read_clock(void *context) {
    (void)context;
    return wm_clock_now();
}

/* The last sample leaves the state that the launch itself did. */
static wm_status sample(wm_replays *replays, replay *own, wm_arena *arena,
                        struct wm_replay *times) {
    wm_session *session = replays->session;
    wm_row timed = wm_row_empty();
    double *medians = NULL;
    wm_sampler sampler = {.take = take_sample,
                          .telemetry = read_telemetry,
                          .now = read_clock,
                          .context = own,
                          .timing = session->options->timing,
                          .seed = session->options->seed,
                          .count = 1,
                          .rows = {&timed},
                          .unbatchable = {true}};
    /* A kernel of many shapes takes little longer than one of a few. */
    size_t shapes = 1;
    for (size_t i = 0; i < replays->count; i++) {
        shapes += replays->times[i].kernel == times->kernel;
    }
    sampler.timing.max_seconds /= (double)shapes;
    WM_TRY(wm_sample_rounds(&sampler, arena, session->error));
    const size_t count = timed.time.round_count;
    WM_TRY(wm_round_medians(arena, timed.time.rounds, count, &medians, session->error));
    for (size_t i = 0; i < WM_LEAST_ROUNDS; i++) {
        const size_t first = i * count / WM_LEAST_ROUNDS;
        times->rounds[i] =
            wm_median_interval(medians + first, (i + 1) * count / WM_LEAST_ROUNDS - first).value;
    }
    replays->imprecise |= strcmp(timed.time.stopped, "precision") != 0;
    if (wm_row_has_flag(&timed, "throttled")) {
        wm_row_add_flag(replays->row, session->arena, "throttled");
    }
    return WM_OK;
}

static wm_status time_launch(wm_replays *replays, replay *own) {
    wm_error *error = replays->session->error;
    wm_server *server = replays->server;
    struct wm_replay times = {own->launch->kernel->kernel};
    wm_arena arena = {0};
    double unused = 0;
    if (replays->count == WM_LIMIT_TIMED_SHAPES) {
        return WM_FAIL(error, WM_SKIPPED,
                       "its launches have more than the limit of %d shapes to time",
                       WM_LIMIT_TIMED_SHAPES);
    }
    WM_TRY(wm_server_snapshot(server, false, error));
    WM_TRY(measure(own, WM_MEASURE_ONCE, &unused));
    const uint64_t printed = wm_guest_logged(&server->guest);
    const double start = wm_clock_now();
    const wm_status status = sample(replays, own, &arena, &times);
    wm_arena_free(&arena);
    wm_guest_unlog(&server->guest, printed);
    server->guest.deadline += wm_clock_now() - start;
    WM_TRY(status);
    WM_PUSH(&server->arena, replays->times, replays->count, times);
    return WM_OK;
}

wm_status wm_replays_launch(wm_replays *replays, const wm_program_launch *launch, double *rounds) {
    replay own = {replays, launch};
    double unused = 0;
    if (!wm_session_is_timed(replays->session)) {
        return measure(&own, WM_MEASURE_ONCE, &unused);
    }
    uint64_t *place = wm_map_insert_number(
        &replays->places, &replays->server->arena,
        wm_shape_hash(wm_hash_number(0, (uintptr_t)launch->kernel->kernel), &launch->shape));
    if (*place == 0) {
        WM_TRY(time_launch(replays, &own));
        *place = replays->count;
    } else {
        WM_TRY(measure(&own, WM_MEASURE_ONCE, &unused));
    }
    for (size_t i = 0; i < WM_LEAST_ROUNDS; i++) {
        rounds[i] += replays->times[*place - 1].rounds[i];
    }
    return WM_OK;
}
