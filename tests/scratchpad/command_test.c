#include "compile/assemble.h"
#include "tests/support/runs.h"

/* Each array is filled from the one before, so two are in use at a time. */
static const char chain[] = "extern \"C\" __global__ void chain(float *data) {\n"
                            "    __shared__ float a[SIZE], b[SIZE], c[SIZE], d[SIZE];\n"
                            "    const unsigned t = threadIdx.x;\n"
                            "    a[t] = data[t]; __syncthreads();\n"
                            "    b[t] = a[t ^ 1] + a[5]; __syncthreads();\n"
                            "    c[t] = b[t ^ 2] + b[6]; __syncthreads();\n"
                            "    d[t] = c[t ^ 4] + c[7]; __syncthreads();\n"
                            "    data[t] = d[t ^ 8];\n"
                            "}\n";

START_TEST(brings_a_kernel_within_what_ptxas_accepts) {
    const char *out = test_path("chain.ptx");
    const wm_process_result result = TEST_WARPMARK("scratchpad", test_write("chain.cu", chain),
                                                   "--nvcc-flag=-DSIZE=4096", "--out", out);
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, "65536 bytes before, 32768 after");
    ASSERT_CONTAINS(result.output.data, "|AAAAAAAAAAAACCCCCCCCCCCC......\n");
    ASSERT_CONTAINS(result.output.data, "over 48 KiB");
    const char *log = NULL;
    wm_error error;
    ASSERT_OK(wm_assemble_log(test_arena(), test_read(out).data, 90, &log, &error));
    ck_assert_ptr_nonnull(log);
    ASSERT_CONTAINS(log, "32768 bytes smem");
}
END_TEST

static const char two[] = "__global__ void two(float *data) {\n"
                          "    __shared__ float a[4096], b[4096]; data += 32 * blockIdx.x;\n"
                          "    a[threadIdx.x] = data[threadIdx.x]; __syncthreads();\n"
                          "    const float value = a[threadIdx.x ^ 1];\n"
                          "    b[threadIdx.x] = value; __syncthreads();\n"
                          "    data[threadIdx.x] = b[threadIdx.x ^ 2];\n}\n";

START_TEST(names_the_line_that_needs_a_barrier_and_adds_it_on_request) {
    const char *path = test_write("two.cu", two);
    wm_process_result result = TEST_WARPMARK("scratchpad", path, "--json");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(
        result.output.data,
        "two.cu:5: one more barrier before this use of b would bring the kernel to 16384 bytes");
    result = TEST_WARPMARK("scratchpad", path, "--json", "--add-barriers", "--out",
                           test_path("two.ptx"));
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, "two.cu:5: added a barrier before this use of b");
    ASSERT_CONTAINS(test_read(test_path("two.ptx")).data, "shared_arena[16384]");
}
END_TEST

/* Blocks of one warp wait for memory, so twice as many on an SM pay, unless there are too few. */
START_TEST(says_from_the_estimate_whether_the_barrier_pays) {
    test_write("two.cu", two);
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'mine/two', 'source': 'two.cu', 'params': {'n': [8, 2048]}, "
        "'buffers': {'data': {'type': 'f32', 'count': '32*n', 'role': 'inout', 'fill': 'normal'}}, "
        "'variants': [{'name': 'v', 'kernel': 'two', 'grid': ['n'], 'block': [32], 'args': "
        "['data']}]}]}");
    const wm_process_result result = TEST_WARPMARK("scratchpad", config, "--device", "emu:t4");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, " saves no memory\n");
    const char *few = strstr(result.output.data, " too close to tell\n");
    ck_assert_ptr_nonnull(few);
    ASSERT_CONTAINS(few, " pays\n");
}
END_TEST

static const char *lifetimes(void) {
    return test_write("in.csv", "id,lower,upper,size\nwide,0,1,8\nx,1,2,4\ny,1,2,4\n");
}

START_TEST(prints_json_for_each_planner) {
    const wm_process_result result = TEST_WARPMARK("scratchpad", lifetimes(), "--json", "--planner",
                                                   _i == 0 ? "coloured" : "packed");
    ASSERT_EXITS(result, 0);
    const json_t *plan = json_array_get(json_object_get(test_json(result.output.data), "plans"), 0);
    ck_assert_double_eq(wm_json_number_at(plan, "bytes_before"), 16);
    ck_assert_double_eq(wm_json_number_at(plan, "bytes_after"), _i == 0 ? 12 : 8);
    ck_assert_double_eq(wm_json_number_at(plan, "lower_bound"), 8);
    ck_assert_int_eq(json_is_true(json_object_get(plan, "optimal")), _i == 1);
    const json_t *last = json_array_get(json_object_get(plan, "buffers"), 2);
    ck_assert_str_eq(wm_json_text_at(last, "name"), "y");
    ck_assert_double_eq(wm_json_number_at(last, "offset"), _i == 0 ? 8 : 4);
}
END_TEST

START_TEST(prints_the_graph) {
    const wm_process_result result = TEST_WARPMARK("scratchpad", lifetimes(), "--dot");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.output.data, "];\n  n1 -- n2;\n}\n");
    const char *odd = test_write("odd.csv", "id,lower,upper,size\na\\\xc2\x9b\x7f"
                                            "b,0,1,4\n");
    const char *graph = TEST_WARPMARK("scratchpad", odd, "--dot").output.data;
    ASSERT_CONTAINS(graph, "label=\"a\\\\");
    ck_assert_ptr_null(strpbrk(graph, "\x9b\x7f"));
}
END_TEST

START_TEST(refuses_bad_usage) {
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", test_path("missing.ptx")), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", test_write("broken.ptx", ".version 8.0\n}")), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", test_write("notes.txt", "")), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", lifetimes(), "--planner", "best"), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", lifetimes(), "--add-barriers"), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", "configs/full.json"), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", lifetimes(), "--out", test_path("in.csv")), 2);
    ASSERT_EXITS(TEST_WARPMARK("scratchpad", lifetimes(), "--out", test_path("in.csv/out.csv")), 2);
}
END_TEST

TEST_SUITE(TEST(brings_a_kernel_within_what_ptxas_accepts),
           TEST_LOOP(prints_json_for_each_planner, 2),
           TEST(names_the_line_that_needs_a_barrier_and_adds_it_on_request),
           TEST(says_from_the_estimate_whether_the_barrier_pays), TEST(prints_the_graph),
           TEST(refuses_bad_usage));
