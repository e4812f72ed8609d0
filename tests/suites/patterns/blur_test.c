#include "input/volume.h"
#include "tests/suites/patterns/ladder.h"
#include "tests/support/files.h"

#include <glob.h>
#include <math.h>

static const char *const shapes[] = {"size=1",
                                     "size=4 radius=16",
                                     "width=31 height=33 radius=1",
                                     "width=33 height=31 radius=3 slices=3",
                                     "width=127 height=7",
                                     "width=129 height=37 radius=5",
                                     "width=124 height=33 radius=8",
                                     "width=132 height=31 slices=2",
                                     "width=260 height=67 radius=2",
                                     "width=136 height=35 radius=16",
                                     "width=53 height=41 radius=9",
                                     "width=1 height=97 radius=7",
                                     "width=1027 height=2 radius=6"};

START_TEST(verifies_at_awkward_sizes) {
    assert_verifies("patterns/blur", shapes[_i], _i);
}
END_TEST

START_TEST(a_point_spreads_into_a_gaussian) {
    enum {
        SIDE = 9
    };
    wm_error error;
    float pixels[SIDE * SIDE] = {[SIDE * SIDE / 2] = -1000};
    wm_volume volume = {.width = SIDE, .height = SIDE, .depth = 1};
    ASSERT_OK(wm_nifti_write(test_path("point.nii"), &volume, pixels, &error));
    test_assert_verified(TEST_RUN("patterns/blur",
                                  test_format("radius=2 image=%s", test_path("point.nii")), "fused",
                                  .dump_folder = test_path("")));
    glob_t found;
    ck_assert_int_eq(glob(test_path("*fused*.nii"), 0, NULL, &found), 0);
    ASSERT_OK(wm_nifti_read(test_arena(), found.gl_pathv[0], &volume, &error));
    globfree(&found);
    const double sum = 1 + 2 * exp(-0.5) + 2 * exp(-2);
    const float *centre = &volume.voxels[SIDE * SIDE / 2];
    ck_assert_double_eq_tol((double)centre[0], -1000 / (sum * sum), 1e-3);
    ck_assert_double_eq_tol((double)centre[SIDE - 2], -1000 * exp(-2.5) / (sum * sum), 1e-3);
    ck_assert_double_eq((double)centre[3], 0);
}
END_TEST

START_TEST(each_rung_removes_its_own_cost) {
    const wm_case_rows *rows = TEST_RUN("patterns/blur", "width=256 height=64");
    ASSERT_FEWER(GLOBAL_LOAD_SECTORS, "separable", "naive");
    ASSERT_FEWER(GLOBAL_LOAD_SECTORS, "shared", "separable");
    ASSERT_FEWER(GLOBAL_STORE_SECTORS, "onepass", "shared");
    ASSERT_FEWER(SHARED_LOAD_WAVEFRONTS, "fused", "onepass");
    ASSERT_FEWER(THREAD_INSTRUCTIONS, "fused", "onepass");
}
END_TEST

/* Only the two edge tiles of a row save any halo, so the width is the one that the bound is for. */
START_TEST(the_best_rung_moves_little_more_than_the_image) {
    const wm_row *row =
        test_row(TEST_RUN("patterns/blur", "width=2048 height=128", "fused"), "fused");
    assert_tuned(row);
    const double bytes = 32.0 * (double)wm_counts_global_sectors(row->counts);
    ck_assert_double_le(bytes / (2048.0 * 128 * 8), 1.25);
}
END_TEST

START_TEST(the_best_rung_is_tuned_for_wide_filters_too) {
    const char *settings = test_format("size=128 radius=%d", 8 << _i);
    assert_tuned(test_row(TEST_RUN("patterns/blur", settings, "fused"), "fused"));
}
END_TEST

START_TEST(streaming_verifies_and_is_tuned_at_every_radius) {
    const int radius = _i + 1;
    const wm_case_rows *rows =
        TEST_RUN("patterns/blur",
                 test_format("width=%d height=%d radius=%d", 130 + _i, 13 * radius + 14, radius),
                 "streaming");
    test_assert_verified(rows);
    assert_tuned(rows->items);
}
END_TEST

START_TEST(streaming_repeats_no_row_pass) {
    const wm_case_rows *rows =
        TEST_RUN("patterns/blur", "width=512 height=192 radius=16", "fused streaming");
    ck_assert_uint_lt(2 * TEST_COUNT(test_row(rows, "streaming"), THREAD_INSTRUCTIONS),
                      TEST_COUNT(test_row(rows, "fused"), THREAD_INSTRUCTIONS));
}
END_TEST

TEST_SUITE(TEST_LOOP(streaming_verifies_and_is_tuned_at_every_radius, 16),
           TEST(streaming_repeats_no_row_pass),
           TEST_LOOP(verifies_at_awkward_sizes, WM_COUNT(shapes)),
           TEST(a_point_spreads_into_a_gaussian), TEST(each_rung_removes_its_own_cost),
           TEST(the_best_rung_moves_little_more_than_the_image),
           TEST_LOOP(the_best_rung_is_tuned_for_wide_filters_too, 2));
