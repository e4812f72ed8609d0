#include "result/lean.h"

#include "base/hash.h"
#include "result/keys.h"

/* A failed allocation is noted, and gives NULL. */
typedef struct {
    wm_lean_pool *pool;
    bool out_of_memory;
} copier;

static void *copy_of(copier *state, const void *items, size_t count, size_t size) {
    void *copy =
        items == NULL || count == 0 ? NULL : wm_arena_take(state->pool->arena, count, size);
    state->out_of_memory |= copy == NULL && items != NULL && count > 0;
    return copy == NULL ? NULL : memcpy(copy, items, count * size);
}

#define COPY_OF(state, items, count) copy_of(state, items, count, sizeof *(items))

/* Makes `items` a copy, and runs the statement that follows for each of its indices. */
#define OWN_EACH(state, items, count, i)                                                           \
    (items) = COPY_OF(state, items, count);                                                        \
    for (size_t i = 0; (items) != NULL && i < (count); i++)

/* Equal contents are kept once. */
static const void *shared(copier *state, wm_map *map, uint64_t key, const void *data, size_t size) {
    uint64_t *place = wm_map_insert_number(map, state->pool->arena, key);
    const void *kept = NULL;
    state->out_of_memory |= place == NULL;
    if (place != NULL) {
        memcpy(&kept, place, sizeof kept);
        kept = kept != NULL ? kept : copy_of(state, data, 1, size);
        memcpy(place, &kept, sizeof kept);
    }
    return kept;
}

static void own_texts(copier *state, const char **const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *text = *texts[i];
        *texts[i] = text == NULL ? NULL
                                 : shared(state, &state->pool->texts, wm_hash_text(0, text), text,
                                          strlen(text) + 1);
    }
}

#define OWN_TEXTS(state, ...)                                                                      \
    own_texts(state, (const char **const[]){__VA_ARGS__},                                          \
              sizeof((const char **const[]){__VA_ARGS__}) / sizeof(const char **))

static void own_params(copier *state, wm_params *params) {
    for (wm_param *param = params->items; param < params->items + params->count; param++) {
        OWN_TEXTS(state, &param->name, &param->text, &param->path, &param->hash);
    }
}

static const wm_forecast *forecast_copy(copier *state, const wm_forecast *forecast) {
    wm_forecast *copy = COPY_OF(state, forecast, 1);
    if (copy != NULL) {
        wm_params params = *copy->params;
        own_params(state, &params);
        copy->params = shared(state, &state->pool->params, wm_params_hash(copy->params), &params,
                              sizeof params);
        OWN_TEXTS(state, &copy->caveat);
    }
    return copy;
}

static void own_time(copier *state, uint64_t key, wm_time *time) {
    uint64_t *uses = wm_map_insert_number(&state->pool->timed, state->pool->arena, key);
    wm_round middle = {&time->summary.median.value, 1};
    state->out_of_memory |= uses == NULL;
    if (uses != NULL && time->round_count > 0 && (*uses)++ > 0) {
        for (size_t i = 0; i < time->round_count; i++) {
            middle.sm_clock += time->rounds[i].sm_clock / (double)time->round_count;
        }
        time->rounds = &middle;
        time->round_count = 1;
    }
    OWN_TEXTS(state, &time->mode, &time->stopped);
    OWN_EACH (state, time->rounds, time->round_count, i) {
        wm_round *round = &time->rounds[i];
        round->samples = COPY_OF(state, round->samples, round->count);
        OWN_TEXTS(state, &round->throttle);
    }
}

_Static_assert(sizeof(wm_row) == 1440,
               "wm_row has changed: have own_row copy what any new member points at, and give the "
               "new size here");

static void own_row(copier *state, uint64_t key, wm_row *row) {
    OWN_TEXTS(state, &row->workload, &row->variant, &row->device, &row->baseline, &row->control,
              &row->tuned, &row->checked, &row->printed, &row->idea, &row->reason,
              &row->checked_against, &row->code_hash, &row->input_hash, &row->weakness,
              &row->unestimated);
    own_params(state, &row->params);
    own_time(state, key, &row->time);
    row->counts = COPY_OF(state, row->counts, 1);
    row->machine_counts = COPY_OF(state, row->machine_counts, 1);
    row->forecast = forecast_copy(state, row->forecast);
    OWN_EACH (state, row->inputs, row->input_count, i) {
        OWN_TEXTS(state, &row->inputs[i].name, &row->inputs[i].hash);
    }
    OWN_EACH (state, row->flags, row->flag_count, i) {
        OWN_TEXTS(state, &row->flags[i]);
    }
    OWN_EACH (state, row->checks, row->check_count, i) {
        OWN_TEXTS(state, &row->checks[i]);
    }
    OWN_EACH (state, row->warnings, row->warning_count, i) {
        OWN_TEXTS(state, &row->warnings[i]);
    }
    OWN_EACH (state, row->outputs, row->output_count, i) {
        wm_digest *digest = &row->outputs[i];
        OWN_TEXTS(state, &digest->output.name, &digest->hash, &digest->sketch, &digest->kernel);
    }
    OWN_EACH (state, row->metrics, row->metric_count, i) {
        OWN_TEXTS(state, &row->metrics[i].name);
    }
    OWN_EACH (state, row->parts, row->part_count, i) {
        wm_part *part = &row->parts[i];
        OWN_TEXTS(state, &part->name);
        OWN_EACH (state, part->launches, 1, only) {
            OWN_TEXTS(state, &part->launches[only].code_hash, &part->launches[only].shapes_hash);
        }
        part->counts = COPY_OF(state, part->counts, 1);
        part->forecast = forecast_copy(state, part->forecast);
    }
    row->series_count = row->layout_count = row->line_count = 0;
}

wm_status wm_results_load_lean(const char *path, wm_lean_pool *pool, wm_results *results,
                               wm_error *error) {
    copier state = {.pool = pool};
    wm_results whole;
    const wm_status status = wm_results_skim(
        path, (const char *const[]){"lines", "series", "layout", NULL}, &whole, error);
    *results = status == WM_OK ? whole : (wm_results){0};
    results->arena = (wm_arena){0};
    results->document = NULL;
    wm_subject *subject = &results->subject;
    OWN_TEXTS(&state, &results->path, &results->started, &results->mode, &results->compiler,
              &results->source_compiler, &results->commit, &subject->commit, &subject->branch,
              &subject->committed, &subject->title, &subject->folder);
    OWN_EACH (&state, results->devices, results->device_count, i) {
        wm_result_device *device = &results->devices[i];
        OWN_TEXTS(&state, &device->id, &device->kind, &device->name, &device->mig_profile,
                  &device->driver, &device->compute_capability);
    }
    OWN_EACH (&state, results->rows, results->row_count, i) {
        own_row(&state, wm_row_key(&whole, &whole.rows[i]), &results->rows[i]);
    }
    wm_results_free(&whole);
    return state.out_of_memory ? WM_NO_MEMORY(error) : status;
}

wm_status wm_results_fetch_lines(const wm_results *results, const wm_row *row, wm_results *whole,
                                 const wm_row **with_lines, wm_error *error) {
    const size_t index = (size_t)(row - results->rows);
    if (whole->path == NULL || strcmp(whole->path, results->path) != 0) {
        wm_results_free(whole);
        WM_TRY(wm_results_load(results->path, whole, error));
    }
    if (index >= whole->row_count ||
        wm_row_key(whole, &whole->rows[index]) != wm_row_key(results, row)) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: changed while it was being compared",
                       results->path);
    }
    *with_lines = &whole->rows[index];
    return WM_OK;
}
