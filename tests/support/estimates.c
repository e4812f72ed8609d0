#include "tests/support/estimates.h"
#include "compile/image.h"

static const char *or_else(const char *given, const char *usual) {
    return given != NULL ? given : usual;
}

const char *test_launch(const char *kernel, const char *grid) {
    return test_format("'kernel': '%s', 'grid': %s, 'block': 128, 'args': ['out', 'in', 'n']",
                       kernel, grid);
}

const wm_row *test_run_estimate(const char *name, test_estimate wanted) {
    /* As PTX from the build, so that no test waits for nvcc. */
    const char *source =
        test_write("kernels.ptx", wm_image_ptx(wm_image_find("tests/estimate"), 75));
    const char *count = or_else(wanted.count, "n");
    const char *config = test_config(test_format(
        "{'benchmarks': [{'tolerate': ['weak-check', 'input-written'], 'workload': "
        "'test/estimate', 'source': '%s', %s, 'buffers': {'in': "
        "{'type': 'f32', 'count': '%s', 'fill': %s}, 'out': {'type': 'f32', 'count': '%s', 'role': "
        "'scratch', 'fill': 0}}, 'variants': [{'name': 'v', %s}]}]}",
        source, or_else(wanted.sizes, "'params': {'n': 65536}"), count,
        or_else(wanted.fill, "'random'"), count, wanted.launch));
    ASSERT_EXITS(TEST_WARPMARK("run", config, "--out", test_path(name), "--device",
                               or_else(wanted.device, "emu:h100"), wanted.option),
                 0);
    const wm_row *row = test_result_row(test_load_results(test_path(name)), "v", NULL);
    ck_assert_int_eq(row->status, WM_ROW_OK);
    return row;
}
