#include "run/workers/pool.h"

#include "base/child.h"
#include "base/clock.h"
#include "run/workers/worker.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>

#define CLOSING_SECONDS 10.0
#define SET_UP_SECONDS 600.0
#define SUSPENDED_SECONDS 0.5 /* a longer gap between two waits is not held against a row */

enum {
    POLL_MILLISECONDS = 100,
    OPENING_DEVICE = WM_SAMPLING - 1
};

typedef struct {
    wm_child child;
    wm_heartbeat *heartbeat;
    bool busy;
    wm_request request;
    uint64_t steps; /* as last seen */
    double since;   /* less any time in which this process was suspended */
    double told;    /* when its progress was last passed on */
} seat;

typedef struct {
    const wm_pool *pool;
    seat *seats;
    struct pollfd *watched;
    size_t next_job;
    double polled;       /* when the last wait ended */
    wm_exclusion closed; /* why the device cannot be opened, once that is known */
    wm_error *error;
} supervisor;

static const wm_job *job_of(const supervisor *state, const seat *place) {
    return &state->pool->jobs->items[place->request.job];
}

static wm_status send_request(supervisor *state, seat *place) {
    const wm_pool *pool = state->pool;
    place->heartbeat->row = place->child.pid == 0 ? OPENING_DEVICE : WM_NO_VARIANT;
    if (place->child.pid == 0) {
        wm_worker worker = {pool->device, pool->jobs, pool->options, place->heartbeat};
        WM_TRY(wm_child_start(&place->child, wm_worker_serve, &worker, state->error));
    }
    /* If the worker has gone, its channel says so at the next poll. */
    wm_channel_send(place->child.channel, &place->request,
                    wm_request_bytes(place->request.row_count));
    place->busy = true;
    place->since = place->told = wm_clock_now();
    return WM_OK;
}

/* Sends the case to a worker, unless every row of it has failed already. */
static wm_status attempt(supervisor *state, seat *place, wm_arena *arena) {
    wm_case_rows *rows = wm_arena_claim(arena, 1, sizeof *rows);
    WM_TRY(wm_case_name_rows(job_of(state, place), state->pool->device, arena, rows, state->error));
    for (size_t i = 0; i < rows->count; i++) {
        const wm_exclusion *own = &place->request.exclusions[i];
        const wm_exclusion *failure = own->status != WM_OK ? own : &state->closed;
        if (failure->status == WM_OK) {
            return send_request(state, place);
        }
        wm_row_fail(&rows->items[i], arena, failure->status, failure->reason);
    }
    char *lines = NULL;
    place->busy = false;
    WM_TRY(wm_rows_to_lines(arena, rows, &lines, state->error));
    return state->pool->completed(state->pool->context, job_of(state, place), lines, state->error);
}

static void exclude(wm_exclusion *exclusion, wm_status status, const char *reason) {
    if (exclusion->status == WM_OK) {
        exclusion->status = status;
        snprintf(exclusion->reason, sizeof exclusion->reason, "%.1000s", reason);
    }
}

/* The worker has ended: the row that it was running fails, or all if it was running none. */
static wm_status blame(supervisor *state, seat *place, wm_status status, const char *reason,
                       wm_arena *arena) {
    const int32_t row = place->heartbeat->row;
    place->request.unsampled |= row == WM_SAMPLING;
    if (row == OPENING_DEVICE) {
        exclude(&state->closed, WM_ENVIRONMENT, reason);
    }
    for (int32_t i = 0; i < (int32_t)place->request.row_count; i++) {
        if (row == WM_NO_VARIANT || row == i) {
            exclude(&place->request.exclusions[i], status, reason);
        }
    }
    return attempt(state, place, arena);
}

static wm_status hear(supervisor *state, seat *place, wm_arena *arena) {
    wm_bytes message;
    wm_bytes lines;
    const wm_reply *reply = wm_channel_receive(place->child.channel, arena, &message)
                                ? (const wm_reply *)(void *)message.data
                                : NULL;
    if (reply != NULL && reply->opened) {
        *state->pool->device = reply->device;
    }
    if (reply != NULL && reply->status == WM_OK &&
        wm_channel_receive(place->child.channel, arena, &lines)) {
        place->busy = false;
        return state->pool->completed(state->pool->context, job_of(state, place), lines.data,
                                      state->error);
    }
    wm_error ending;
    const bool killed = wm_child_stop(&place->child, &ending);
    if (reply != NULL && reply->status != WM_OK) {
        return blame(state, place, reply->status, reply->error.text, arena);
    }

    wm_error_prefix(&ending, "the worker process %s",
                    killed ? "was killed from outside, or for lack of memory" : "crashed");
    return blame(state, place, killed ? WM_ENVIRONMENT : WM_FAULT, ending.text, arena);
}

static wm_status check_progress(supervisor *state, seat *place, wm_arena *arena) {
    const double now = wm_clock_now();
    if (place->heartbeat->steps != place->steps) {
        place->steps = place->heartbeat->steps;
        place->since = now;
    }
    const char *progress = place->heartbeat->progress[place->heartbeat->current % 2];
    if (now - place->told >= 1 && progress[0] != '\0') {
        place->told = now;
        state->pool->going(state->pool->context, job_of(state, place), progress);
    }
    /* The limit is for a row: a short one must not cut off the driver's start or the reference. */
    const double limit = place->heartbeat->row < 0 && place->heartbeat->row != WM_SAMPLING &&
                                 state->pool->timeout < SET_UP_SECONDS
                             ? SET_UP_SECONDS
                             : state->pool->timeout;
    if (now - place->since <= limit) {
        return WM_OK;
    }
    wm_error reason;
    const bool suspended = wm_child_is_suspended(&place->child);
    wm_child_stop(&place->child, NULL);
    if (suspended) {
        return blame(state, place, WM_ENVIRONMENT, "the worker process was suspended from outside",
                     arena);
    }
    wm_error_set(&reason, "timeout: it hung, or needs more than %g s (--timeout)%s%s", limit,
                 progress[0] == '\0' ? "" : "; it had come to ", progress);
    return blame(state, place, WM_FAULT, reason.text, arena);
}

static wm_status keep_busy(supervisor *state, seat *place, wm_arena *arena) {
    const wm_pool *pool = state->pool;
    while (!place->busy && state->next_job < pool->jobs->count) {
        const size_t job = state->next_job++;
        if (!pool->finished[job]) {
            /* The host has one row, whatever the variants. */
            const size_t rows = wm_max(wm_variant_set_count(&pool->jobs->items[job].variants), 1);
            memset(&place->request, 0, wm_request_bytes(rows));
            place->request.row_count = (uint32_t)rows;
            place->request.job = (uint32_t)job;
            pool->started(pool->context, job_of(state, place));
            WM_TRY(attempt(state, place, arena));
            wm_arena_free(arena);
        }
    }
    return WM_OK;
}

/* One wait, and what follows from it. Clears *going when there is nothing more to do. */
static wm_status supervise(supervisor *state, wm_arena *arena, bool *going) {
    const uint32_t count = state->pool->workers;
    *going = false;
    for (uint32_t i = 0; i < count; i++) {
        seat *place = &state->seats[i];
        WM_TRY(keep_busy(state, place, arena));
        state->watched[i] =
            (struct pollfd){.fd = place->busy ? place->child.channel : -1, .events = POLLIN};
        *going |= place->busy;
    }
    state->watched[count] = (struct pollfd){.fd = state->pool->signals, .events = POLLIN};
    poll(state->watched, count + 1, *going ? POLL_MILLISECONDS : 0);
    *going &= state->watched[count].revents == 0;
    const double gap = wm_clock_now() - state->polled;
    state->polled += gap;
    for (uint32_t i = 0; i < count && gap > SUSPENDED_SECONDS; i++) {
        state->seats[i].since = fmin(state->seats[i].since + gap, state->polled);
    }
    for (uint32_t i = 0; i < count && *going; i++) {
        seat *place = &state->seats[i];
        if (place->busy) {
            WM_TRY((state->watched[i].revents != 0 ? hear : check_progress)(state, place, arena));
        }
    }
    return WM_OK;
}

/* An idle worker is asked to end, so that a profiler attached to it can write its report. */
static void dismiss(seat *place) {
    if (place->child.pid != 0 && !place->busy) {
        wm_child_await(&place->child, CLOSING_SECONDS);
    }
    wm_child_stop(&place->child, NULL);
}

wm_status wm_pool_run(const wm_pool *pool, wm_error *error) {
    const size_t shared_bytes = pool->workers * sizeof(wm_heartbeat);
    wm_heartbeat *heartbeats =
        mmap(NULL, shared_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (heartbeats == MAP_FAILED) {
        return WM_NO_MEMORY(error);
    }
    wm_arena arena = {0};
    supervisor state = {.pool = pool,
                        .seats = wm_arena_take(&arena, pool->workers, sizeof(seat)),
                        .watched = wm_arena_take(&arena, pool->workers + 1, sizeof(struct pollfd)),
                        .error = error};
    wm_status status = state.seats != NULL && state.watched != NULL ? WM_OK : WM_NO_MEMORY(error);
    const uint32_t seated = status == WM_OK ? pool->workers : 0;
    for (uint32_t i = 0; i < seated; i++) {
        state.seats[i].heartbeat = &heartbeats[i];
    }
    for (bool going = true; going && status == WM_OK;) {
        wm_arena scratch = {0};
        status = supervise(&state, &scratch, &going);
        wm_arena_free(&scratch);
    }
    for (uint32_t i = 0; i < seated; i++) {
        dismiss(&state.seats[i]);
    }
    wm_arena_free(&arena);
    munmap(heartbeats, shared_bytes);
    return status;
}
