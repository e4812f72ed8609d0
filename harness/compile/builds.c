#include "compile/builds.h"

#include "base/hash.h"

#include <string.h>

enum {
    BATCH_PIECES = 64 /* each case parses its batch's PTX, so that must stay small */
};

struct wm_batch {
    const char *code;
    size_t pieces;
    size_t earlier; /* 1 + the index of the batch before it, of the same source; or 0 */
};

struct wm_outcome {
    wm_status status;
    const char *text; /* the PTX, or the message */
};

static uint64_t source_key(const wm_compilation *job) {
    uint64_t key = wm_hash_text(wm_hash_text(0, job->path), job->before == NULL ? "" : job->before);
    for (const char *const *flag = job->flags; flag != NULL && *flag != NULL; flag++) {
        key = wm_hash_text(key, *flag);
    }
    return key;
}

const char *wm_builds_batch(const wm_builds *builds, const wm_compilation *job,
                            const char *const *pieces) {
    const uint64_t key = source_key(job);
    const uint64_t *latest = wm_map_find_number(&builds->places, key);
    for (size_t place = latest == NULL ? 0 : *latest; place != 0;
         place = builds->batches[place - 1].earlier) {
        const char *const *piece = pieces;
        while (*piece != NULL && strstr(builds->batches[place - 1].code, *piece) != NULL) {
            piece++;
        }
        if (*piece == NULL) {
            return builds->batches[place - 1].code;
        }
    }
    return NULL;
}

wm_status wm_builds_announce(wm_builds *builds, const wm_compilation *job,
                             const char *const *pieces, wm_error *error) {
    if (wm_builds_batch(builds, job, pieces) != NULL) {
        return WM_OK;
    }
    uint64_t *latest = wm_map_insert_number(&builds->places, &builds->arena, source_key(job));
    WM_NEED(latest, error);
    if (*latest == 0 || builds->batches[*latest - 1].pieces > BATCH_PIECES) {
        WM_PUSH(&builds->arena, builds->batches, builds->batch_count, error,
                (struct wm_batch){"", 0, *latest});
        *latest = builds->batch_count;
    }
    struct wm_batch *batch = &builds->batches[*latest - 1];
    for (; *pieces != NULL; pieces++) {
        if (strstr(batch->code, *pieces) == NULL) {
            WM_NEED(batch->code = wm_arena_format(&builds->arena, "%s%s", batch->code, *pieces),
                    error);
            batch->pieces++;
        }
    }
    return WM_OK;
}

wm_status wm_builds_compile(wm_builds *builds, wm_compilation job, const char **ptx,
                            wm_error *error) {
    const uint64_t key = wm_hash_text(wm_hash_number(source_key(&job), job.arch),
                                      job.after == NULL ? "" : job.after);
    uint64_t *place = wm_map_insert_number(&builds->made, &builds->arena, key);
    WM_NEED(place, error);
    if (*place == 0) {
        wm_arena scratch = {0};
        job.listener = builds->listener;
        struct wm_outcome outcome = {wm_compile(&scratch, &job, ptx, error), NULL};
        outcome.text =
            wm_arena_format(&builds->arena, "%s", outcome.status == WM_OK ? *ptx : error->text);
        wm_arena_free(&scratch);
        WM_NEED(outcome.text, error);
        WM_PUSH(&builds->arena, builds->outcomes, builds->outcome_count, error, outcome);
        *place = builds->outcome_count;
    }
    const struct wm_outcome *outcome = &builds->outcomes[*place - 1];
    *ptx = outcome->text;
    return outcome->status == WM_OK ? WM_OK : WM_FAIL(error, outcome->status, "%s", outcome->text);
}

void wm_builds_free(wm_builds *builds) {
    wm_arena_free(&builds->arena);
    *builds = (wm_builds){0};
}
