#include "base/element.h"
#include "input/volume.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

#include <math.h>
#include <nifti2_io.h>

enum {
    VOXELS = 24
};

typedef struct {
    wm_element element;
    bool swapped;
    bool second_version;
    float slope;
    long double first; /* voxel i is first + i */
    int datatype;      /* 0 for the element's own */
} scan;

static wm_bytes encode(scan wanted) {
    static const short types[] = {DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                  DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64};
    const short type = (short)(wanted.datatype != 0 ? wanted.datatype : types[wanted.element]);
    const short bits = (short)(8 * wm_element_bytes(wanted.element));
    nifti_1_header first = {.sizeof_hdr = 348,
                            .dim = {3, 4, 3, 2},
                            .datatype = type,
                            .bitpix = bits,
                            .pixdim = {1, 2, 2, 5},
                            .vox_offset = 352,
                            .scl_slope = wanted.slope,
                            .scl_inter = 1,
                            .magic = "n+1"};
    nifti_2_header second = {.sizeof_hdr = 540,
                             .dim = {3, 4, 3, 2},
                             .datatype = type,
                             .bitpix = bits,
                             .vox_offset = 544,
                             .scl_slope = (double)wanted.slope,
                             .scl_inter = 1,
                             .magic = "n+2\0\r\n\032\n"};
    const size_t offset = wanted.second_version ? 544 : 352;
    wm_bytes file = {.size = offset + (size_t)VOXELS * wm_element_bytes(wanted.element)};
    file.data = wm_arena_take(test_arena(), file.size, 1);
    for (uint64_t i = 0; i < VOXELS; i++) {
        wm_element_set(wanted.element, file.data + offset, i, wanted.first + i);
    }
    if (wanted.swapped) {
        swap_nifti_header(&first, 1);
        swap_nifti_header(&second, 2);
    }
    if (wanted.swapped && bits > 8) {
        nifti_swap_Nbytes(VOXELS, bits / 8, file.data + offset);
    }
    memcpy(file.data, wanted.second_version ? (void *)&second : (void *)&first, offset - 4);
    return file;
}

static const char *save(const char *name, wm_bytes file) {
    const char *path = test_path(name);
    znzFile stream = znzopen(path, "wb", wm_path_has_suffix(name, ".gz"));
    ck_assert_uint_eq(znzwrite(file.data, 1, file.size, stream), file.size);
    znzclose(stream);
    return path;
}

START_TEST(every_type_order_version_and_compression_reads_alike) {
    const scan wanted = {(wm_element)(_i / 8), _i & 1, _i & 2, 0, _i / 8 % 2 == 1 ? -5 : 100, 0};
    wm_error error;
    wm_volume volume;
    ASSERT_OK(wm_nifti_read(test_arena(), save(_i & 4 ? "scan.nii.gz" : "scan.nii", encode(wanted)),
                            &volume, &error));
    ck_assert(volume.width == 4 && volume.height == 3 && volume.depth == 2);
    for (size_t i = 0; i < VOXELS; i++) {
        ck_assert(volume.voxels[i] == (float)(wanted.first + i));
    }
}
END_TEST

START_TEST(scaling_is_applied_and_a_sibling_is_ignored) {
    wm_error error;
    wm_volume volume;
    save("scan.nii", encode((scan){.first = 50}));
    ASSERT_OK(wm_nifti_read(test_arena(),
                            save("scan.nii.gz", encode((scan){.slope = 0.5F, .first = 4})), &volume,
                            &error));
    ck_assert(volume.voxels[0] == 3);
    ck_assert(volume.peak == 14.5F);
}
END_TEST

START_TEST(a_bad_scan_is_refused_with_the_cause) {
    wm_error error;
    wm_volume volume;
    wm_bytes cut = encode((scan){0});
    wm_bytes huge = encode((scan){0});
    cut.size--;
    memcpy(huge.data + offsetof(nifti_1_header, dim), (const short[]){3, 32000, 32000, 32000}, 8);
    ASSERT_FAILS(wm_nifti_read(test_arena(), save("cut.nii.gz", cut), &volume, &error),
                 WM_BAD_INPUT, "cut.nii.gz: is truncated");
    ASSERT_FAILS(wm_nifti_read(test_arena(), save("huge.nii", huge), &volume, &error), WM_BAD_INPUT,
                 "past the limit");
    ASSERT_FAILS(wm_nifti_read(test_arena(),
                               save("nan.nii", encode((scan){.element = WM_F32, .first = NAN})),
                               &volume, &error),
                 WM_BAD_INPUT, "voxel (0,0,0) is NaN");
    ASSERT_FAILS(wm_nifti_read(test_arena(),
                               save("colour.nii", encode((scan){.datatype = DT_RGB24})), &volume,
                               &error),
                 WM_BAD_INPUT, "RGB24");
    ASSERT_FAILS(wm_nifti_read(test_arena(), test_write("text.nii", "hello"), &volume, &error),
                 WM_BAD_INPUT, "not a NIfTI file");
}
END_TEST

START_TEST(a_written_image_keeps_its_geometry) {
    wm_error error;
    wm_volume volume;
    ASSERT_OK(wm_nifti_read(
        test_arena(),
        save("scan.nii", encode((scan){.element = WM_I16, .swapped = true, .slope = 2})), &volume,
        &error));
    ASSERT_OK(wm_nifti_write(test_path("copy.nii"), &volume, volume.voxels, &error));
    nifti_image *image = nifti_image_read(test_path("copy.nii"), 1);
    ck_assert(image->datatype == DT_FLOAT32 && image->nvox == VOXELS && image->dz == 5 &&
              image->scl_slope == 0);
    ck_assert(((const float *)image->data)[3] == 7);
    nifti_image_free(image);
}
END_TEST

START_TEST(a_real_scan_has_its_published_voxels) {
    wm_error error;
    wm_volume volume;
    uint64_t brain = 0;
    ASSERT_OK(wm_nifti_read(test_arena(), test_corpus("medical/ch2bet.nii.gz"), &volume, &error));
    for (uint64_t i = 0; i < wm_volume_voxels(&volume); i++) {
        brain += volume.voxels[i] != 0;
    }
    ck_assert(volume.width == 181 && volume.height == 217 && volume.depth == 181);
    ck_assert_uint_eq(brain, 1737193);
}
END_TEST

TEST_SUITE(TEST_LOOP(every_type_order_version_and_compression_reads_alike, 8 * (WM_F64 + 1)),
           TEST(scaling_is_applied_and_a_sibling_is_ignored),
           TEST(a_bad_scan_is_refused_with_the_cause), TEST(a_written_image_keeps_its_geometry),
           TEST_CORPUS(a_real_scan_has_its_published_voxels, 1));
