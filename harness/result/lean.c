#include "result/lean.h"

#include "base/hash.h"
#include "result/keys.h"

/* A failed allocation is noted, and gives NULL. */
typedef struct {
    wm_lean_pool *pool;
    bool out_of_memory;
} copier;

static void *copy_of(copier *state, const void *items, size_t bytes) {
    void *copy = wm_arena_take(state->pool->arena, 1, bytes);
    state->out_of_memory |= copy == NULL;
    return copy == NULL || bytes == 0 ? copy : memcpy(copy, items, bytes);
}

/* Equal contents are kept once. Most of an emulated row is the same in every run. */
static void *shared(copier *state, const void *items, size_t bytes) {
    if (items == NULL || bytes == 0) {
        return NULL;
    }
    uint64_t *place = wm_map_insert_number(&state->pool->kept, state->pool->arena,
                                           wm_hash_bytes(bytes, items, bytes));
    void *kept = NULL;
    state->out_of_memory |= place == NULL;
    if (place != NULL) {
        memcpy(&kept, place, sizeof kept);
        kept = kept != NULL ? kept : copy_of(state, items, bytes);
        memcpy(place, &kept, sizeof kept);
    }
    return kept;
}

/* Makes `items` the pool's. What they point at must be the pool's already. */
#define OWN(state, items, count) ((items) = shared(state, items, (count) * sizeof *(items)))

static void own_texts(copier *state, const char **const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        OWN(state, *texts[i], *texts[i] == NULL ? 0 : strlen(*texts[i]) + 1);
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
    if (forecast == NULL) {
        return NULL;
    }
    wm_forecast copy = *forecast;
    wm_params params = *forecast->params;
    own_params(state, &params);
    copy.params = shared(state, &params, sizeof params);
    OWN_TEXTS(state, &copy.caveat);
    return shared(state, &copy, sizeof copy);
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
    for (size_t i = 0; i < time->round_count; i++) {
        wm_round *round = &time->rounds[i];
        OWN(state, round->samples, round->count);
        OWN_TEXTS(state, &round->throttle);
    }
    OWN(state, time->rounds, time->round_count);
}

static void own_findings(copier *state, wm_findings *list) {
    for (wm_finding *own = list->items; own < list->items + list->count; own++) {
        OWN_TEXTS(state, &own->check, &own->kernel, &own->file, &own->message, &own->text);
        for (size_t i = 0; i < own->rival_count; i++) {
            OWN_TEXTS(state, &own->rivals[i]);
        }
        OWN(state, own->rivals, own->rival_count);
    }
    OWN(state, list->items, list->count);
}

_Static_assert(sizeof(wm_row) == 1472,
               "wm_row has changed: have own_row copy what any new member points at, and give the "
               "new size here");

static void own_row(copier *state, uint64_t key, wm_row *row) {
    OWN_TEXTS(state, &row->workload, &row->variant, &row->device, &row->baseline, &row->control,
              &row->tuned, &row->checked, &row->printed, &row->idea, &row->reason,
              &row->checked_against, &row->code_hash, &row->input_hash, &row->weakness,
              &row->unestimated);
    own_params(state, &row->params);
    own_time(state, key, &row->time);
    OWN(state, row->counts, 1);
    OWN(state, row->machine_counts, 1);
    row->forecast = forecast_copy(state, row->forecast);
    for (size_t i = 0; i < row->input_count; i++) {
        OWN_TEXTS(state, &row->inputs[i].name, &row->inputs[i].hash);
    }
    OWN(state, row->inputs, row->input_count);
    for (size_t i = 0; i < row->flag_count; i++) {
        OWN_TEXTS(state, &row->flags[i]);
    }
    OWN(state, row->flags, row->flag_count);
    for (size_t i = 0; i < row->check_count; i++) {
        OWN_TEXTS(state, &row->checks[i]);
    }
    OWN(state, row->checks, row->check_count);
    for (size_t i = 0; i < row->warning_count; i++) {
        OWN_TEXTS(state, &row->warnings[i]);
    }
    OWN(state, row->warnings, row->warning_count);
    own_findings(state, &row->findings);
    own_findings(state, &row->tolerated);
    for (size_t i = 0; i < row->output_count; i++) {
        wm_digest *digest = &row->outputs[i];
        OWN_TEXTS(state, &digest->output.name, &digest->hash, &digest->sketch, &digest->kernel);
    }
    OWN(state, row->outputs, row->output_count);
    for (size_t i = 0; i < row->metric_count; i++) {
        OWN_TEXTS(state, &row->metrics[i].name);
    }
    OWN(state, row->metrics, row->metric_count);
    for (size_t i = 0; i < row->part_count; i++) {
        wm_part *part = &row->parts[i];
        OWN_TEXTS(state, &part->name);
        if (part->launches != NULL) {
            OWN_TEXTS(state, &part->launches->code_hash, &part->launches->shapes_hash);
        }
        OWN(state, part->launches, 1);
        OWN(state, part->counts, 1);
        part->forecast = forecast_copy(state, part->forecast);
    }
    OWN(state, row->parts, row->part_count);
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
    for (size_t i = 0; i < results->device_count; i++) {
        wm_result_device *device = &results->devices[i];
        OWN_TEXTS(&state, &device->id, &device->kind, &device->name, &device->mig_profile,
                  &device->driver, &device->compute_capability);
    }
    OWN(&state, results->devices, results->device_count);
    for (size_t i = 0; i < results->row_count; i++) {
        own_row(&state, wm_row_key(&whole, &whole.rows[i]), &results->rows[i]);
    }
    results->rows = copy_of(&state, results->rows, results->row_count * sizeof *results->rows);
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
