#include "calibrate/solver.h"

#include "calibrate/probes.h"
#include "model/estimate.h"
#include "run/config/config.h"

#include <string.h>

#define FURTHEST 64.0   /* the factor from the guess within which a value is sought */
#define PRECISION 0.002 /* of a time that needs no change */
#define NUDGE 1.2
#define LEAST_EFFECT 1.03 /* on the time, of that nudge either way */

enum {
    PASSES = 4, /* since each probe also depends a little on later constants */
    HALVINGS = 16
};

/* A probe's launch, apart from the emulator that profiled it. */
typedef struct {
    wm_arena *arena;
    wm_code code;
    wm_profile profile;
    double target; /* seconds; NaN if there is none */
} probe;

#define KEEP(arena, items, count)                                                                  \
    ((items) =                                                                                     \
         memcpy(wm_arena_claim(arena, count, sizeof *(items)), items, (count) * sizeof *(items)))

/* The launches at the probe's own size come last. */
static void keep_launch(void *context, const wm_code *code, const wm_profile *profile) {
    probe *own = context;
    own->code = *code;
    own->profile = *profile;
    KEEP(own->arena, own->code.instructions, code->count);
    KEEP(own->arena, own->code.anchors, code->count);
    KEEP(own->arena, own->code.blocks, code->block_count);
    KEEP(own->arena, own->code.lines, code->line_count);
    KEEP(own->arena, own->profile.lines, code->line_count);
}

static double estimate(const probe *own, const wm_card *card) {
    wm_arena work = {0};
    wm_demand demand;
    const wm_status status = wm_demand_of(
        &work, &own->code, &own->profile, card, &demand,
        wm_arena_claim(&work, own->code.line_count, sizeof(wm_line_demand)), &(wm_error){""});
    wm_arena_free(&work);
    return status == WM_OK ? wm_predict(&demand, card, wm_fitted_overlaps).seconds : (double)NAN;
}

static double seconds_in(const wm_results *probed, const wm_job *job, const char *variant) {
    for (const wm_row *row = probed->rows; row < probed->rows + probed->row_count; row++) {
        const bool estimated = wm_forecast_counts(row->forecast);
        if (row->status == WM_ROW_OK && strcmp(row->workload, job->workload->name) == 0 &&
            strcmp(row->variant, variant) == 0 &&
            wm_params_hash(estimated ? row->forecast->params : &row->params) ==
                wm_params_hash(&job->full)) {
            return estimated ? wm_row_estimated_seconds(row) : wm_row_seconds(row);
        }
    }
    return NAN;
}

static wm_status emulate(wm_config *config, const wm_results *probed,
                         const wm_card_constant *constant, const wm_card *card, probe *own,
                         wm_settlement *settlement, wm_error *error) {
    const wm_device_info info = wm_emu_device_info(card);
    const wm_case_options options = {
        .seed = config->seed, .estimates = true, .listener = {keep_launch, own}};
    wm_device *device = NULL;
    wm_case_rows rows;
    wm_jobs jobs;
    WM_TRY(wm_config_jobs(config, &info, &jobs, error));
    settlement->seconds = seconds_in(probed, jobs.items, constant->probe.variant);
    if (isnan(settlement->seconds)) {
        return WM_OK;
    }
    WM_TRY(wm_device_open(&info, &device, error));
    const wm_status status =
        wm_case_run(device, jobs.items, &options, &config->arena, &rows, error);
    wm_device_close(device);
    WM_TRY(status);
    const wm_row *row = rows.items;
    if (row->status != WM_ROW_OK || !wm_forecast_counts(row->forecast)) {
        return WM_FAIL(error, WM_SKIPPED, "%s, %s, cannot be estimated: %s", row->workload,
                       row->variant,
                       row->status != WM_ROW_OK ? row->reason
                       : row->forecast == NULL  ? row->unestimated
                                                : row->forecast->caveat);
    }
    /* A probe may make its launch many times. */
    own->target = settlement->seconds * estimate(own, card) / wm_row_estimated_seconds(row);
    return WM_OK;
}

/* The logarithm of the estimate over the target, with the constant at this value. */
static double misfit(const probe *own, wm_card card, const wm_card_constant *constant,
                     double value) {
    *wm_card_value(&card, constant) = value;
    return log(estimate(own, &card) / own->target);
}

/* Returns why it stays at its guess, or NULL. A probe that something else limits says nothing of
 * it. */
static const char *settle(const probe *own, const wm_card_constant *constant, double guess,
                          wm_card *card) {
    double *value = wm_card_value(card, constant);
    *value = guess;
    if (isnan(own->target)) {
        return "its probe did not run";
    }
    const double first = misfit(own, *card, constant, guess);
    if (fabs(first) <= PRECISION) {
        return NULL;
    }
    double near = guess;
    double far = fmin(guess * FURTHEST, constant->most);
    far = misfit(own, *card, constant, far) * first < 0 ? far
                                                        : fmax(guess / FURTHEST, constant->least);
    if (!(misfit(own, *card, constant, far) * first < 0)) {
        return "no value gives its probe's time";
    }
    for (int i = 0; i < HALVINGS; i++) {
        const double middle = sqrt(near * far);
        *(misfit(own, *card, constant, middle) * first > 0 ? &near : &far) = middle;
    }
    if (fabs(misfit(own, *card, constant, far * NUDGE) -
             misfit(own, *card, constant, far / NUDGE)) < 2 * log(LEAST_EFFECT)) {
        return "something else limits its probe";
    }
    *value = far;
    return NULL;
}

wm_status wm_calibrate(wm_arena *arena, wm_registry registry, const wm_results *probed,
                       wm_card *card, wm_settlement **settlements, wm_error *error) {
    size_t count = 0;
    while (wm_card_constants[count].name != NULL) {
        count++;
    }
    probe *probes = wm_arena_claim(arena, count, sizeof *probes);
    wm_settlement *made = *settlements = wm_arena_claim(arena, count, sizeof *made);
    for (size_t i = 0; i < count; i++) {
        wm_config config;
        probes[i] = (probe){arena, .target = NAN};
        made[i].before = *wm_card_value(card, &wm_card_constants[i]);
        wm_status status =
            wm_config_parse("a probe", wm_probes_config(arena, &wm_card_constants[i]), registry,
                            &(wm_overrides){0}, &config, error);
        status = status == WM_OK ? emulate(&config, probed, &wm_card_constants[i], card, &probes[i],
                                           &made[i], error)
                                 : status;
        wm_config_free(&config);
        WM_TRY(status);
    }
    for (size_t i = 0; i < PASSES * count; i++) {
        made[i % count].kept =
            settle(&probes[i % count], &wm_card_constants[i % count], made[i % count].before, card);
    }
    return WM_OK;
}
