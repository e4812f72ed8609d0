/* machine/pipes and machine/tensor: one kind of instruction, again and again. */
#include "suites/machine/probe.h"

enum {
    GROUP_THREADS = 128,
    HALF_ROUNDS = 126 /* past which a half's sum is no longer exact */
};

static wm_status run(wm_trial *trial) {
    return WM_LAUNCH(trial, wm_probe_kernel(trial, "probe", (char[64]){0}),
                     wm_probe_shape(trial->problem), WM_PTR(trial->buffers[WM_PROBE_OUT]),
                     WM_U32(wm_probe_number(trial->problem, "rounds")), WM_U32(0), WM_U32(1));
}

static wm_status run_half(wm_trial *trial) {
    return wm_probe_number(trial->problem, "rounds") <= HALF_ROUNDS
               ? run(trial)
               : WM_FAIL(trial->error, WM_SKIPPED, "a half cannot count more than %d rounds",
                         HALF_ROUNDS);
}

static const wm_param_spec pipe_params[] = {WM_PROBE_SHAPE(8192, 256),
                                            WM_PROBE_ROUNDS(1 << 15, 64, "of 256 steps each")};

static const wm_variant pipe_variants[] = {
    {"fp32", "multiply-adds of floats", .run = run},
    {"fp64", "multiply-adds of doubles", .run = run},
    {"half", "multiply-adds of pairs of halves", .run = run_half},
    {"int", "shifts, logic and additions", .run = run},
    {"special", "counts of bits, on the pipe of special functions", .run = run},
    {"shared_words", "loads of a word from shared memory", .run = run},
    {"shared_vectors", "loads of 16 bytes from shared memory", .run = run},
    {"constant", "constant loads, with an address for each lane", .run = run},
    {"chain", "multiply-adds that each wait for the last", .run = run},
    {"long_code", "additions, in a loop of 176 KiB", .image = "machine/code", .run = run},
};

const wm_workload wm_machine_pipes = {
    .name = "machine/pipes",
    .summary = "keeps one pipe of every SM busy",
    WM_PROBE_TABLES(pipe_params, pipe_variants),
    .plan = wm_probe_plan,
    .reference = wm_probe_reference,
};

/* Its blocks are warpgroups, whatever `threads` says. */
static wm_status run_groups(wm_trial *trial) {
    const uint64_t threads = wm_probe_threads(trial->problem);
    if (threads % GROUP_THREADS != 0) {
        return WM_FAIL(trial->error, WM_SKIPPED,
                       "the threads of all blocks must be a multiple of %d", GROUP_THREADS);
    }
    return WM_LAUNCH(
        trial, "probe_warpgroup",
        ((wm_shape){{(uint32_t)(threads / GROUP_THREADS), 1, 1}, {GROUP_THREADS, 1, 1}}),
        WM_PTR(trial->buffers[WM_PROBE_OUT]), WM_U32(wm_probe_number(trial->problem, "rounds")),
        WM_U32(0), WM_U32(1));
}

static const wm_param_spec tensor_params[] = {WM_PROBE_SHAPE(8192, 256),
                                              WM_PROBE_ROUNDS(1000, 64, "of 16 products each")};

static const wm_variant tensor_variants[] = {
    {"f16_sums", "mma.sync on halves, summed in halves", .image = "machine/pipes", .run = run},
    {"f32_sums", "the same, summed in floats", .image = "machine/pipes", .run = run},
    {"f64", "mma.sync on doubles", .least_arch = 80, .image = "machine/pipes", .run = run},
    {"warpgroup", "wgmma on halves, from shared memory", .least_arch = 90,
     .image = "machine/warpgroup", .run = run_groups},
};

const wm_workload wm_machine_tensor = {
    .name = "machine/tensor",
    .summary = "keeps the tensor cores busy",
    WM_PROBE_TABLES(tensor_params, tensor_variants),
    .plan = wm_probe_plan,
    .reference = wm_probe_reference,
};
