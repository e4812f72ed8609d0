/* machine/latency and machine/bandwidth: loads from a table of some size. */
#include "suites/machine/probe.h"

#define IMAGE "machine/memory"
#define BYTES(gpu)                                                                                 \
    WM_PROBE_PARAM("bytes", 4096, INT64_C(1) << 31, gpu, 4096, "of the table, a power of two")

static wm_status plan(wm_case *problem) {
    const uint32_t bytes = wm_probe_number(problem, "bytes");
    if ((bytes & (bytes - 1)) != 0) {
        return WM_FAIL(problem->error, WM_BAD_INPUT, "bytes must be a power of two");
    }
    WM_TRY(wm_probe_plan(problem));
    wm_case_add_buffer(problem, "table", WM_U32, bytes / sizeof(uint32_t), WM_ROLE_IN);
    return WM_OK;
}

static wm_status run_chase(wm_trial *trial) {
    const wm_case *problem = trial->problem;
    return WM_LAUNCH(
        trial, wm_probe_kernel(trial, "latency", (char[64]){0}), wm_probe_shape(problem),
        WM_PTR(trial->buffers[WM_PROBE_OUT]), WM_PTR(trial->buffers[WM_PROBE_TABLE]),
        WM_U32(problem->buffers[WM_PROBE_TABLE].count), WM_U32(wm_probe_number(problem, "lines")),
        WM_U32(wm_probe_number(problem, "rounds")));
}

static const wm_param_spec latency_params[] = {
    BYTES(1 << 20), WM_PROBE_PARAM("lines", 1, 32, 32, 32, "that each load takes"),
    WM_PROBE_ROUNDS(1 << 21, 1 << 15, "loads, each of which waits for the last")};

static const wm_variant latency_variants[] = {
    {"cached", "plain loads", .image = IMAGE, .run = run_chase},
    {"past_l1", "loads that go to L2", .image = IMAGE, .run = run_chase},
};

const wm_workload wm_machine_latency = {
    .name = "machine/latency",
    .summary = "has one warp walk round a table",
    WM_PROBE_TABLES(latency_params, latency_variants),
    .plan = plan,
    .reference = wm_probe_reference,
};

static wm_status fill_ones(wm_case *problem) {
    const wm_buffer *table = &problem->buffers[WM_PROBE_TABLE];
    for (uint64_t i = 0; i < table->count; i++) {
        ((uint32_t *)table->initial)[i] = 1;
    }
    return WM_OK;
}

/* Shared memory that nobody uses keeps further blocks off an SM. */
static wm_status read_with(wm_trial *trial, uint32_t shared_bytes) {
    const wm_case *problem = trial->problem;
    const uint32_t resident = wm_probe_number(problem, "resident");
    wm_shape shape = wm_probe_shape(problem);
    shape.shared_bytes = (uint32_t)wm_max(
        shared_bytes, resident == 0 ? 0 : trial->card->shared_bytes / (resident + 1) + 1);
    return WM_LAUNCH(trial, wm_probe_kernel(trial, "bandwidth", (char[64]){0}), shape,
                     WM_PTR(trial->buffers[WM_PROBE_OUT]), WM_PTR(trial->buffers[WM_PROBE_TABLE]),
                     WM_U32(problem->buffers[WM_PROBE_TABLE].count / 4),
                     WM_U32(wm_probe_number(problem, "rounds")));
}

static wm_status run_read(wm_trial *trial) {
    return read_with(trial, 0);
}

static wm_status run_staged(wm_trial *trial) {
    return read_with(trial, PROBE_STAGED * 16 * wm_probe_shape(trial->problem).block.x);
}

static const wm_param_spec bandwidth_params[] = {
    BYTES(1 << 30), WM_PROBE_SHAPE(8192, 256),
    WM_PROBE_ROUNDS(1 << 15, 32, "loads of 16 bytes, by each thread"),
    WM_PROBE_PARAM("resident", 0, 8, 0, 0, "the most blocks on an SM; 0 for as many as fit")};

static const wm_variant bandwidth_variants[] = {
    {"cached", "plain loads", .image = IMAGE, .run = run_read},
    {"past_l1", "loads that go to L2", .image = IMAGE, .run = run_read},
    {"load_store", "into shared memory, through registers", .image = IMAGE, .run = run_staged},
    {"cp_async", "into shared memory, directly", .least_arch = 80, .image = IMAGE,
     .run = run_staged},
};

const wm_workload wm_machine_bandwidth = {
    .name = "machine/bandwidth",
    .summary = "has the whole card read a table, round and round",
    WM_PROBE_TABLES(bandwidth_params, bandwidth_variants),
    .plan = plan,
    .fill = fill_ones,
    .reference = wm_probe_reference,
};
