/* Narrow reals, NumPy's arrays, tensor cores, grid syncs and the heap, from a user's config. */
#include "input/npy.h"
#include "tests/support/runs.h"

#include <stdlib.h>

static const char *config_of(const char *buffers, const char *variants) {
    char *source = realpath("tests/run/modern.cu", NULL);
    const char *path = test_config(
        test_format("{'timing': {'max_seconds': 0.01}, 'benchmarks': [{'workload': 'mine/modern', "
                    "'source': '%s', 'buffers': {%s}, 'variants': [%s]}]}",
                    source, buffers, variants));
    free(source);
    return path;
}

static wm_process_result run_on(const char *device, const char *buffers, const char *variants) {
    return TEST_RUN_CONFIG(config_of(buffers, variants), "--device", device, "--strict", "--dump",
                           test_path("dump"), "--npy");
}

static long double dumped(size_t index) {
    ASSERT_EXITS(test_script("cp dump/*.v.*.y.npy dumped.npy"), 0);
    wm_error error;
    wm_npy array;
    ASSERT_OK(wm_npy_read(test_arena(), test_path("dumped.npy"), &array, &error));
    return wm_element_get(array.type, array.data, index);
}

START_TEST(narrow_buffers_come_from_arrays_and_go_to_them) {
    const char *type = wm_element_names[WM_F16 + _i];
    wm_error error;
    ASSERT_OK(wm_npy_write(test_path("x.npy"), WM_F64, (const double[]){1, -0.75, 4}, 3, &error));
    ASSERT_OK(wm_npy_write(test_path("y.npy"), WM_F32, (const float[]){2, -1.5F, 8}, 3, &error));
    const char *buffers =
        test_format("'x': {'type': '%s', 'count': 3, 'fill': {'file': 'x.npy'}}, "
                    "'y': {'type': '%s', 'count': 3, 'role': 'out', 'expect': 'y.npy'}",
                    type, type);
    const char *launch =
        test_format("'name': 'v', 'kernel': 'scale_%s', 'grid': 1, 'block': 3", type);
    ASSERT_EXITS(run_on("emu:h100", buffers, test_format("{%s, 'args': ['y', 'x', 2]}", launch)),
                 0);
    ck_assert(dumped(1) == -1.5L);
    ASSERT_EXITS(run_on("emu:h100", buffers, test_format("{%s, 'args': ['y', 'x', 3]}", launch)),
                 3);
}
END_TEST

START_TEST(wmma_agrees_with_a_plain_product) {
    ASSERT_EXITS(run_on("emu:h100",
                        "'x': {'type': 'f16', 'count': 256, 'fill': 'normal'}, "
                        "'y': {'type': 'f32', 'count': 256, 'role': 'out'}",
                        "{'name': 'plain', 'kernel': 'square_plainly', 'grid': 1, 'block': 32, "
                        "'args': ['y', 'x']}, {'name': 'v', 'kernel': 'square_by_wmma', 'grid': 1, "
                        "'block': 32, 'args': ['y', 'x']}"),
                 0);
}
END_TEST

static const struct {
    const char *device;
    const char *launch;
    int exit_code;
    const char *said;
} launches[] = {
    {"emu:h100", "'grid': 20, 'cooperative': true", 0, "1 ok"},
    {"cuda:1", "'grid': 20, 'cooperative': true", 0, "1 ok"},
    {"emu:h100", "'grid': 20", 3, "as a grid sync does unless its launch is cooperative"},
    {"emu:h100", "'grid': 9000, 'cooperative': true", 4,
     "v: reverse_in_place: a cooperative launch of 9000 blocks, and h100 holds 4224 at once"},
    {"emu:h100", "'grid': 20, 'cooperative': 1", 2, "cooperative: expected true or false"}};

START_TEST(a_grid_sync_needs_a_cooperative_launch_that_fits) {
    test_use_standin("");
    const wm_process_result run = run_on(
        launches[_i].device, "'y': {'type': 'i32', 'count': 1280, 'role': 'inout', 'fill': 'iota'}",
        test_format("{'name': 'v', 'kernel': 'reverse_in_place', 'block': 64, 'args': ['y'], %s}",
                    launches[_i].launch));
    ASSERT_EXITS(run, launches[_i].exit_code);
    ASSERT_CONTAINS(test_format("%s%s", run.output.data, run.errors.data), launches[_i].said);
    ck_assert(launches[_i].exit_code != 0 || (dumped(0) == 1279 && dumped(1279) == 0));
}
END_TEST

static const struct {
    const char *arguments;
    const char *said;
} heap_uses[] = {{"3, 0", "1 ok"},
                 {"4, 0", "reads 4 bytes past the end of \"malloc at modern.cu:"},
                 {"0, 1", "after it was freed"},
                 {"0, 2", "a second time"}};

START_TEST(the_heap_has_bounds) {
    const wm_process_result run =
        run_on("emu:h100", "'y': {'type': 'i32', 'count': 40, 'role': 'out'}",
               test_format(
                   "{'name': 'v', 'kernel': 'use_heap', 'grid': 1, 'block': 40, 'args': ['y', %s]}",
                   heap_uses[_i].arguments));
    ASSERT_EXITS(run, _i == 0 ? 0 : 3);
    ASSERT_CONTAINS(run.output.data, heap_uses[_i].said);
    ck_assert(_i != 0 || dumped(39) == 42);
}
END_TEST

static const struct {
    const char *source;
    const char *said;
} refusals[] = {
    {"__global__ void k(int *y) { surf1Dwrite(1, cudaSurfaceObject_t(*y), 0); }", "(surfaces)"},
    {"__global__ void child() {}\n__global__ void k(int *y) { child<<<1, 1>>>(); }",
     "(dynamic parallelism)"}};

START_TEST(a_refusal_names_the_kernel_and_the_feature) {
    const char *source = test_write("k.cu", refusals[_i].source);
    const wm_process_result run =
        run_on("emu:h100", "'y': {'type': 'i32', 'count': 1, 'role': 'out'}",
               test_format("{'name': 'v', 'source': '%s', 'nvcc_flags': ['-rdc=true'], 'kernel': "
                           "'k', 'grid': 2, 'block': 1, 'args': ['y']}",
                           source));
    ASSERT_EXITS(run, 4);
    ASSERT_CONTAINS(run.output.data, refusals[_i].said);
}
END_TEST

TEST_SUITE(TEST_LOOP(a_refusal_names_the_kernel_and_the_feature, WM_COUNT(refusals)),
           TEST_LOOP(narrow_buffers_come_from_arrays_and_go_to_them, 4),
           TEST(wmma_agrees_with_a_plain_product),
           TEST_LOOP(a_grid_sync_needs_a_cooperative_launch_that_fits, WM_COUNT(launches)),
           TEST_LOOP(the_heap_has_bounds, WM_COUNT(heap_uses)));
