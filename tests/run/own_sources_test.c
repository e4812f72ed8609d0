/* Ordinary CUDA, as a user would write it. */
#include "tests/support/runs.h"

static const char source[] =
    "#include <cooperative_groups.h>\n"
    "#include <cooperative_groups/reduce.h>\n"
    "#include <cstdio>\n"
    "namespace cg = cooperative_groups;\n"
    "struct __align__(16) Padded { int x, y, z; };\n"
    "static __global__ void padded(int *out, const int *in) {\n"
    "    __shared__ Padded items[256];\n"
    "    items[threadIdx.x].x = in[blockIdx.x * 256 + threadIdx.x];\n"
    "    items[threadIdx.x].y = items[threadIdx.x].z = 0;\n"
    "    __syncthreads();\n"
    "    int sum = 0;\n"
    "    for (const Padded item : items) sum += item.x + item.y + item.z;\n"
    "    out[blockIdx.x] = sum;\n"
    "    if (blockIdx.x + threadIdx.x == 0) printf(\"%*d|%.*f|%hx|%d\\n\", 4, 7, 1, 2.25, 0x1ffff, "
    "9);\n"
    "}\n"
    "static __global__ void wide_tile(int *out, const int *in) {\n"
    "    extern __shared__ int staged[];\n"
    "    const auto tile = cg::tiled_partition<256>(cg::this_thread_block());\n"
    "    staged[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];\n"
    "    tile.sync();\n"
    "    out[blockIdx.x] = cg::reduce(tile, staged[255 - threadIdx.x], cg::plus<int>());\n"
    "}\n"
    "int main() {}\n";

static const char division[] =
    "__global__ void divide(unsigned long long *out) {\n"
    "    const __int128 a = (threadIdx.x - 20LL) * 0x123456789abcdLL;\n"
    "    const __int128 b = (threadIdx.x + 3LL) * (blockIdx.x == 0 ? 1 : -0x1234567fffLL);\n"
    "    const __int128 quotient = a * a / b;\n"
    "    out[2 * (blockIdx.x * 32 + threadIdx.x)] = quotient;\n"
    "    out[2 * (blockIdx.x * 32 + threadIdx.x) + 1] = quotient >> 64;\n"
    "}\n";

START_TEST(padding_wide_tiles_and_printf_work) {
    test_write("sums.cu", source);
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'mine/sums', 'source': 'sums.cu', 'buffers': {"
        "'in': {'type': 'i32', 'count': 768, 'fill': 'iota'},"
        "'out': {'type': 'i32', 'count': 3, 'role': 'out'}}, 'variants': ["
        "{'name': 'padded', 'kernel': 'padded', 'grid': 3, 'block': 256, 'args': ['out', 'in']},"
        "{'name': 'wide', 'kernel': 'wide_tile', 'grid': 3, 'block': 256, 'shared': 1024, 'args': "
        "['out', 'in']}]}]}");
    const wm_process_result result = TEST_RUN_CONFIG(config, "--device", "emu:h100");
    ASSERT_EXITS(result, 0);
    ASSERT_CONTAINS(result.errors.data, "   7|2.2|ffff|9\n");
    ck_assert_ptr_nonnull(test_result_row(TEST_RESULTS(), "wide", NULL)->counts);
}
END_TEST

START_TEST(integers_of_128_bits_divide) {
    __int128_t expected[64];
    for (int64_t i = 0; i < 64; i++) {
        const int64_t a = (i % 32 - 20) * INT64_C(0x123456789abcd);
        const int64_t b = (i % 32 + 3) * (i < 32 ? 1 : -INT64_C(0x1234567fff));
        expected[i] = (__int128_t)a * a / b;
    }
    test_write("divide.cu", division);
    test_write_bytes("expected", expected, sizeof expected);
    const char *config = test_config(
        "{'benchmarks': [{'workload': 'mine/divide', 'source': 'divide.cu', 'buffers': {"
        "'out': {'type': 'u64', 'count': 128, 'role': 'out', 'expect': 'expected'}}, 'variants': ["
        "{'name': 'a', 'kernel': 'divide', 'grid': 2, 'block': 32, 'args': ['out']}]}]}");
    const wm_process_result result = TEST_RUN_CONFIG(config, "--device", "emu:h100");
    ASSERT_EXITS(result, 0);
}
END_TEST

TEST_SUITE(TEST(integers_of_128_bits_divide), TEST(padding_wide_tiles_and_printf_work));
