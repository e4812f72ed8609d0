/* The static profile against the emulator, for every built-in workload. */
#include "locality/figures.h"
#include "run/config/config.h"
#include "suites/registry.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <math.h>

enum {
    SHARDS = 8,
    MOST_RATES = 256,
    AMPLE_BUDGET = 1 << 28
};

typedef struct {
    size_t accesses; /* that were compared */
    size_t count;
    double estimated[MOST_RATES]; /* L1 hit rates */
    double modelled[MOST_RATES];
} findings;

static wm_status run_variant(void *context, wm_error *error) {
    (void)error;
    wm_trial *trial = context;
    return trial->variant->run(trial);
}

static wm_status make_buffers(wm_trial *trial, wm_case *problem) {
    wm_address *addresses = NULL;
    WM_NEW(trial->arena, addresses, problem->buffer_count, trial->error);
    trial->buffers = addresses;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        WM_NEED(buffer->initial = wm_arena_take(trial->arena, wm_buffer_bytes(buffer) + 1, 1),
                trial->error);
        WM_TRY(wm_trial_allocate(trial, buffer->name, wm_buffer_bytes(buffer), &addresses[i]));
    }
    if (problem->workload->fill != NULL) {
        WM_TRY(problem->workload->fill(problem));
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        WM_TRY(wm_trial_write(trial, trial->buffers[i], problem->buffers[i].initial,
                              wm_buffer_bytes(&problem->buffers[i])));
    }
    return WM_OK;
}

/* Leaves each instruction's counts in the device's trace. */
static wm_status emulate(wm_device *device, const wm_job *job, const wm_variant *variant,
                         wm_sample *sample, wm_error *error) {
    wm_case problem;
    wm_row row = wm_row_empty();
    wm_trial trial = {.problem = &problem,
                      .variant = variant,
                      .device = device,
                      .card = &device->info.card,
                      .arena = &device->arena,
                      .error = error,
                      .row = &row,
                      .timing = &(wm_timing){.mode = WM_MEASURE_ONCE}};
    WM_TRY(wm_device_begin_case(device, &(wm_case_settings){.seed = 1}, error));
    WM_TRY(wm_case_plan(job, 1, trial.card, trial.arena, &problem, error));
    WM_TRY(make_buffers(&trial, &problem));
    if (variant->setup != NULL) {
        WM_TRY(variant->setup(&trial));
    }
    if (variant->reset != NULL) {
        WM_TRY(variant->reset(&trial));
    }
    return wm_device_measure(
        device, &(wm_work){.run = run_variant, .context = &trial, .repeats = 1}, sample, error);
}

static bool is_same(const wm_ptx_instruction *a, const wm_ptx_instruction *b) {
    return a->ptx_line == b->ptx_line && a->span.offset == b->span.offset &&
           strcmp(a->location.file, b->location.file) == 0;
}

/* Several kernels may share a device function. False if data have a say. */
static bool predict(const wm_locality_row *row, const wm_ptx_instruction *instruction,
                    wm_request_sums *sums) {
    bool certain = true;
    for (size_t k = 0; k < row->kernel_count; k++) {
        for (size_t i = 0; i < row->kernels[k].access_count; i++) {
            const wm_locality_access *access = row->kernels[k].accesses[i];
            if (access->kind != WM_ACCESS_ATOMIC && is_same(access->instruction, instruction)) {
                certain &= !access->conditional && access->sums.unknown_requests == 0;
                sums->requests += access->sums.requests;
                sums->sectors += access->sums.sectors;
            }
        }
    }
    return certain;
}

static void compare(const wm_locality_row *row, const wm_trace *trace, const wm_counts *total,
                    findings *found) {
    for (const wm_site_cost *site = trace->sites; site < trace->sites + trace->site_count; site++) {
        const double requests = (double)(site->counts.of[WM_COUNT_GLOBAL_LOAD_REQUESTS] +
                                         site->counts.of[WM_COUNT_GLOBAL_STORE_REQUESTS]);
        const double sectors = (double)wm_counts_global_sectors(&site->counts);
        wm_request_sums sums = {0};
        if (predict(row, site->instruction, &sums) && requests + sums.requests > 0) {
            ck_assert_msg(
                sums.requests == requests && sums.sectors == sectors,
                "%s %s, line %u: %g sectors in %g requests, and the emulator has %g in %g",
                row->job->workload->name, row->variant, site->instruction->location.line,
                sums.sectors, sums.requests, sectors, requests);
            found->accesses++;
        }
    }
    const wm_locality_summary summary = wm_locality_summarise(row->kernels, row->kernel_count);
    const uint64_t loaded = total->of[WM_COUNT_GLOBAL_LOAD_SECTORS];
    if (summary.unknown_accesses + summary.conditional_accesses == 0 && loaded > 0) {
        const uint64_t requests =
            total->of[WM_COUNT_GLOBAL_LOAD_REQUESTS] + total->of[WM_COUNT_GLOBAL_STORE_REQUESTS];
        ck_assert_double_eq_tol(summary.all.sectors_per_request,
                                (double)wm_counts_global_sectors(total) / (double)requests, 1e-9);
        ck_assert_uint_lt(found->count, MOST_RATES);
        found->estimated[found->count] = summary.all.l1_hit_rate;
        found->modelled[found->count++] =
            (double)total->of[WM_COUNT_L1_HIT_SECTORS] / (double)loaded;
    }
}

/* The default case; or with `awkward`, one of about a quarter of its size, if the workload allows.
 */
static wm_job job_of(const wm_workload *workload, const wm_device_info *device, bool awkward,
                     wm_config *config) {
    wm_error error;
    wm_jobs jobs = {0};
    ASSERT_OK(wm_config_parse(
        "test", test_format("{\"benchmarks\": [{\"workload\": \"%s\"}]}", workload->name),
        wm_builtin_workloads, &(wm_overrides){0}, config, &error));
    ASSERT_OK(wm_config_jobs(config, device, &jobs, &error));
    wm_job smaller = jobs.items[0];
    for (size_t i = 0; i < workload->param_count; i++) {
        for (wm_param *param = smaller.params.items;
             param < smaller.params.items + smaller.params.count; param++) {
            if (strcmp(param->name, "size") == 0 && strcmp(workload->params[i].name, "size") == 0) {
                param->integer = (int64_t)wm_max((uint64_t)param->integer / 4 + 4,
                                                 (uint64_t)workload->params[i].least);
            }
        }
    }
    wm_case problem;
    return awkward && wm_case_plan(&smaller, 1, &device->card, &config->arena, &problem, &error) ==
                          WM_OK
               ? smaller
               : jobs.items[0];
}

static void check_workload(const wm_workload *workload, bool awkward, findings *found) {
    wm_error error;
    wm_config config;
    wm_locality_case profile;
    const wm_card *card = NULL;
    wm_device *device = NULL;
    ASSERT_OK(wm_card_find("h100", &card, &error));
    const wm_device_info info = wm_emu_device_info(card);
    const wm_job job = job_of(workload, &info, awkward, &config);
    ASSERT_OK(wm_locality_profile(&job, &info, 1, AMPLE_BUDGET, NULL, &profile, &error));
    ASSERT_OK(wm_device_open(&info, &device, &error));
    ck_assert_uint_eq(profile.count, workload->variant_count);
    for (size_t i = 0; i < profile.count; i++) {
        const wm_locality_row *row = &profile.rows[i];
        ck_assert_msg(row->status == WM_OK || row->status == WM_SKIPPED, "%s", row->reason);
        /* Only a trace that ends early, or lumps launches together, is excused. */
        if (row->status == WM_OK && (row->rough & (WM_ROUGH_READ_BACK | WM_ROUGH_LAUNCHES)) == 0) {
            wm_sample sample = {0};
            ck_assert_msg(row->rough == 0, "%s %s is not exact: %u", workload->name, row->variant,
                          row->rough);
            ASSERT_OK(emulate(device, &job, &workload->variants[i], &sample, &error));
            compare(row, &device->trace, &sample.total.counts, found);
            wm_device_end_case(device);
        }
    }
    wm_device_close(device);
    wm_locality_free(&profile);
    wm_config_free(&config);
}

START_TEST(every_known_access_has_the_emulators_requests_and_sectors) {
    findings found = {0};
    for (int i = 0; wm_builtin_workloads[i] != NULL; i++) {
        if (i % SHARDS == _i) {
            check_workload(wm_builtin_workloads[i], true, &found);
        }
    }
    ck_assert_uint_gt(found.accesses, 0);
}
END_TEST

/* Less the mean rank. Ties share theirs. */
static double centred_rank(const double *values, size_t count, size_t index) {
    double rank = 0;
    for (size_t i = 0; i < count; i++) {
        rank += (values[i] < values[index]) - (values[i] > values[index]);
    }
    return rank / 2;
}

START_TEST(estimated_hit_rates_rank_as_the_modelled_ones_do) {
    findings found = {0};
    for (const wm_workload *const *next = wm_builtin_workloads; *next != NULL; next++) {
        if (strncmp((*next)->name, "coalescing/", strlen("coalescing/")) == 0) {
            check_workload(*next, false, &found);
        }
    }
    double products = 0;
    double squares[2] = {0};
    for (size_t i = 0; i < found.count; i++) {
        const double estimated = centred_rank(found.estimated, found.count, i);
        const double modelled = centred_rank(found.modelled, found.count, i);
        products += estimated * modelled;
        squares[0] += estimated * estimated;
        squares[1] += modelled * modelled;
    }
    ck_assert_uint_ge(found.count, 20);
    ck_assert_double_ge(products / sqrt(squares[0] * squares[1]), 0.9);
}
END_TEST

TEST_SUITE(TEST_LOOP(every_known_access_has_the_emulators_requests_and_sectors, SHARDS),
           TEST(estimated_hit_rates_rank_as_the_modelled_ones_do));
