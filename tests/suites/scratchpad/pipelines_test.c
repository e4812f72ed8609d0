#include "input/volume.h"
#include "tests/support/cases.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <math.h>

static const char *const pipelines[] = {"scratchpad/denoise", "scratchpad/edges",
                                        "scratchpad/register"};
static const char *const shapes[] = {"size=1",
                                     "size=31",
                                     "size=33",
                                     "width=97 height=5 slices=3",
                                     "width=2 height=67 tile=16",
                                     "width=47 height=17 tile=16",
                                     "width=116 height=99",
                                     "width=124 height=14"};
static const char *const devices[] = {"emu:h100", "emu:t4", "emu:rtx4090"};
static const char *const planned[] = {"coloured", "packed"};

enum {
    PIPELINES = WM_COUNT(pipelines)
};

static void assert_same_bits(const wm_row *one, const wm_row *other) {
    ck_assert_uint_gt(one->output_count, 0);
    for (size_t i = 0; i < one->output_count; i++) {
        ck_assert_str_eq(one->outputs[i].hash, other->outputs[i].hash);
    }
    ck_assert_uint_eq(one->warning_count, 0);
}

START_TEST(verifies_at_awkward_sizes) {
    for (size_t i = 0; i < 2; i++) {
        const wm_case_rows *rows = TEST_RUN(pipelines[_i % PIPELINES], shapes[_i / PIPELINES],
                                            .device = devices[i], .seed = (uint64_t)_i + i);
        test_assert_verified(rows);
        assert_same_bits(test_row(rows, planned[i]), test_row(rows, "separate"));
    }
}
END_TEST

START_TEST(the_pass_frees_two_fifths_and_more_blocks_fit) {
    const wm_case_rows *rows =
        TEST_RUN(pipelines[_i % PIPELINES], "size=70", .device = devices[_i / PIPELINES]);
    const wm_row *separate = test_row(rows, "separate");
    test_assert_verified(rows);
    ck_assert_double_gt(separate->outputs[0].norm, 0);
    for (size_t i = 0; i < WM_COUNT(planned); i++) {
        const wm_row *row = test_row(rows, planned[i]);
        uint64_t end = 0;
        assert_same_bits(row, separate);
        ck_assert_double_le(row->resources.shared_bytes, 0.6 * separate->resources.shared_bytes);
        ck_assert_double_gt(row->resources.blocks_per_sm, separate->resources.blocks_per_sm);
        ck_assert_uint_ge(row->layout_count, 6);
        for (size_t array = 0; array < row->layout_count; array++) {
            end = wm_max(end, row->layout[array].offset + row->layout[array].bytes);
        }
        ck_assert_double_eq((double)end, row->resources.shared_bytes);
    }
}
END_TEST

static double instructions_per_pixel(const wm_row *row, double pixels) {
    ck_assert_double_eq(row->resources.spill_bytes, 0);
    return row->machine_counts->of[WM_MACHINE_INSTRUCTIONS] * WM_WARP_SIZE / pixels;
}

START_TEST(the_fused_kernels_are_within_their_budgets) {
    const wm_case_rows *rows =
        TEST_RUN(pipelines[_i], "width=448 height=96", "packed marching", .estimates = true);
    const wm_row *packed = test_row(rows, "packed");
    ck_assert_double_le(instructions_per_pixel(packed, 448 * 96), 200);
    ck_assert_double_le(instructions_per_pixel(test_row(rows, "marching"), 448 * 96), 130);
    ck_assert_double_lt((double)TEST_COUNT(packed, SHARED_BANK_CONFLICTS),
                        0.03 * (double)(TEST_COUNT(packed, SHARED_LOAD_WAVEFRONTS) +
                                        TEST_COUNT(packed, SHARED_STORE_WAVEFRONTS)));
}
END_TEST

START_TEST(only_the_pass_makes_room_for_the_largest_tile) {
    const wm_case_rows *rows = TEST_RUN(pipelines[_i], "width=49 height=97 tile=48");
    ck_assert_int_eq(test_row(rows, "separate")->status, WM_ROW_SKIPPED);
    ASSERT_CONTAINS(test_row(rows, "separate")->reason, "48 KiB");
    ck_assert_int_eq(test_row(rows, "coloured")->status, WM_ROW_OK);
    assert_same_bits(test_row(rows, "packed"), test_row(rows, "coloured"));
}
END_TEST

START_TEST(refuses_a_tile_that_is_not_built) {
    wm_error error;
    ASSERT_FAILS(test_plan_case((test_case){"scratchpad/edges", "tile=24"}, &error), WM_BAD_INPUT,
                 "one of 16 32 48");
}
END_TEST

enum {
    SIDE = 40
};

/* A step from -500 to 500 in the middle of each row, with a ripple of 10, through a pipeline. */
static const float *filtered_step(const char *workload) {
    float voxels[SIDE * SIDE];
    wm_volume volume = {.width = SIDE, .height = SIDE, .depth = 1};
    wm_error error;
    glob_t found;
    for (int i = 0; i < SIDE * SIDE; i++) {
        voxels[i] = (float)((i % SIDE < SIDE / 2 ? -500 : 500) + ((i + i / SIDE) % 2 ? 10 : -10));
    }
    ASSERT_OK(wm_nifti_write(test_path("step.nii"), &volume, voxels, &error));
    ASSERT_OK(wm_folder_make(test_path("dump"), &error));
    test_assert_verified(TEST_RUN(workload, test_format("image=%s", test_path("step.nii")),
                                  "packed", .dump_folder = test_path("dump")));
    ck_assert_int_eq(glob(test_path("dump/*packed*.nii"), 0, NULL, &found), 0);
    ASSERT_OK(wm_nifti_read(test_arena(), found.gl_pathv[0], &volume, &error));
    globfree(&found);
    return &volume.voxels[(size_t)SIDE * SIDE / 2];
}

START_TEST(denoise_smooths_the_ripple_and_keeps_the_step) {
    const float *row = filtered_step("scratchpad/denoise");
    ck_assert(fabsf(row[8] + 500) < 3);
    ck_assert(row[SIDE / 2] - row[SIDE / 2 - 1] > 900);
}
END_TEST

START_TEST(edges_finds_the_step_alone) {
    const float *row = filtered_step("scratchpad/edges");
    for (int x = 0; x < SIDE; x++) {
        ck_assert_int_eq(row[x] > 0, x == SIDE / 2 - 1);
    }
}
END_TEST

/* The moving image was sampled to the right, so the way back to the fixed one is leftwards. */
START_TEST(register_pulls_against_the_warp) {
    const float *row = filtered_step("scratchpad/register");
    ck_assert(row[SIDE / 2 - 1] < -0.1F);
    ck_assert(fabsf(row[8]) < 0.01F);
}
END_TEST

TEST_SUITE(TEST_LOOP(verifies_at_awkward_sizes, PIPELINES *WM_COUNT(shapes)),
           TEST_LOOP(the_pass_frees_two_fifths_and_more_blocks_fit, PIPELINES *WM_COUNT(devices)),
           TEST_LOOP(only_the_pass_makes_room_for_the_largest_tile, PIPELINES),
           TEST_LOOP(the_fused_kernels_are_within_their_budgets, PIPELINES),
           TEST(refuses_a_tile_that_is_not_built),
           TEST(denoise_smooths_the_ripple_and_keeps_the_step), TEST(edges_finds_the_step_alone),
           TEST(register_pulls_against_the_warp));
