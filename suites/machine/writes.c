/* machine/atomics, machine/stores and machine/launch. */
#include "suites/machine/probe.h"

#define IMAGE "machine/memory"

enum {
    FLOAT_COUNTS = 1 << 24
};

static uint64_t additions(const wm_case *problem) {
    return wm_probe_threads(problem) * wm_probe_number(problem, "rounds");
}

/* The output is the sum of the table. */
static wm_status plan_atomics(wm_case *problem) {
    WM_TRY(wm_probe_plan_for(problem, 1));
    wm_case_add_buffer(problem, "table", WM_U32,
                       wm_max(wm_probe_threads(problem), UINT64_C(2) * WM_WARP_SIZE),
                       WM_ROLE_SCRATCH);
    return WM_OK;
}

static wm_status count_additions(wm_case *problem) {
    *(uint32_t *)problem->buffers[WM_PROBE_OUT].expected = (uint32_t)additions(problem);
    return WM_OK;
}

static uint64_t table_bytes(const wm_trial *trial) {
    return wm_buffer_bytes(&trial->problem->buffers[WM_PROBE_TABLE]);
}

static wm_status clear_table(wm_trial *trial) {
    return wm_trial_fill(trial, trial->buffers[WM_PROBE_TABLE], 0, table_bytes(trial));
}

static wm_status launch_on(wm_trial *trial, const char *prefix, size_t buffer, uint32_t rounds) {
    return WM_LAUNCH(trial, wm_probe_kernel(trial, prefix, (char[64]){0}),
                     wm_probe_shape(trial->problem), WM_PTR(trial->buffers[buffer]),
                     WM_U32(rounds));
}

static wm_status run_atomics(wm_trial *trial) {
    if (*(const wm_element *)trial->variant->config == WM_F32 &&
        additions(trial->problem) > FLOAT_COUNTS) {
        return WM_FAIL(trial->error, WM_SKIPPED, "a float cannot count more than %d additions",
                       FLOAT_COUNTS);
    }
    return launch_on(trial, "atomics", WM_PROBE_TABLE, wm_probe_number(trial->problem, "rounds"));
}

static wm_status sum_table(wm_trial *trial) {
    const wm_element type = *(const wm_element *)trial->variant->config;
    uint8_t *table = NULL;
    uint32_t sum = 0;
    WM_NEW(trial->arena, table, table_bytes(trial), trial->error);
    WM_TRY(wm_trial_read(trial, table, trial->buffers[WM_PROBE_TABLE], table_bytes(trial)));
    for (uint64_t i = 0; i < table_bytes(trial) / wm_element_bytes(type); i++) {
        sum += (uint32_t)(uint64_t)wm_element_get(type, table, i);
    }
    return wm_trial_write(trial, trial->buffers[WM_PROBE_OUT], &sum, sizeof sum);
}

#define ADDING(type)                                                                               \
    .image = IMAGE, .config = &(const wm_element){type}, .reset = clear_table, .run = run_atomics, \
    .finish = sum_table

static const wm_param_spec atomic_params[] = {
    WM_PROBE_SHAPE(1024, 256), WM_PROBE_ROUNDS(1 << 15, 32, "additions by each thread")};

static const wm_variant atomic_variants[] = {
    {"spread", "a word for each thread", ADDING(WM_U32)},
    {"one_line", "a word for each lane", ADDING(WM_U32)},
    {"doubles", "a double for each lane", ADDING(WM_F64)},
    {"one_integer", "one word, for which a warp adds once", ADDING(WM_U32)},
    {"one_real", "one float", ADDING(WM_F32)},
};

const wm_workload wm_machine_atomics = {
    .name = "machine/atomics",
    .summary = "adds to global memory, with more or less contention",
    WM_PROBE_TABLES(atomic_params, atomic_variants),
    .plan = plan_atomics,
    .reference = count_additions,
};

static wm_status run_stores(wm_trial *trial) {
    return launch_on(trial, "stores", WM_PROBE_OUT, wm_probe_number(trial->problem, "rounds"));
}

static const wm_param_spec store_params[] = {WM_PROBE_SHAPE(2048, 256),
                                             WM_PROBE_ROUNDS(1 << 15, 64, "stores by each thread")};

static const wm_variant store_variants[] = {
    {"rows", "whole sectors", .image = IMAGE, .run = run_stores},
    {"scattered", "a block's warps interleaved, so that each fills a part of many", .image = IMAGE,
     .run = run_stores},
};

const wm_workload wm_machine_stores = {
    .name = "machine/stores",
    .summary = "writes the same words again and again",
    WM_PROBE_TABLES(store_params, store_variants),
    .plan = wm_probe_plan,
    .reference = wm_probe_reference,
};

/* Each block gives its index plus the launches so far. */
static wm_status plan_launches(wm_case *problem) {
    return wm_probe_plan_for(problem, wm_probe_shape(problem).grid.x);
}

static wm_status run_launches(wm_trial *trial) {
    for (uint32_t round = 1; round <= wm_probe_number(trial->problem, "rounds"); round++) {
        WM_TRY(launch_on(trial, "launch", WM_PROBE_OUT, round));
    }
    return WM_OK;
}

static const wm_param_spec launch_params[] = {
    WM_PROBE_SHAPE(1 << 17, 1024), WM_PROBE_ROUNDS(512, 1, "launches, one behind another")};

static const wm_variant launch_variants[] = {
    {"empty", "one store a block", .image = IMAGE, .run = run_launches}};

const wm_workload wm_machine_launch = {
    .name = "machine/launch",
    .summary = "starts kernels and blocks that do next to nothing",
    WM_PROBE_TABLES(launch_params, launch_variants),
    .plan = plan_launches,
    .reference = wm_probe_reference,
};
