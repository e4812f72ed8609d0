/* NIfTI files. nifticlib opens the stream and decodes the header. The voxels are read here, because
 * its own loader may take them from a sibling file, hides NaN, and leaves the scaling unapplied. */
#include "base/element.h"
#include "base/file.h"
#include "base/sizes.h"
#include "input/volume.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <nifti2_io.h>

#define LARGEST_MAGNITUDE 1e15

enum {
    DATA_OFFSET = WM_NIFTI_HEADER_BYTES + 4,
    PIECE_VOXELS = 4096
};

typedef union {
    nifti_1_header first;
    nifti_2_header second;
} any_header;

static wm_status decode_header(znzFile file, nifti_image **image, int64_t *offset,
                               wm_error *error) {
    any_header header = {0};
    const size_t size = znzread(&header, 1, sizeof header, file);
    const int version = size >= sizeof header.first && size <= sizeof header
                            ? nifti_header_version((const char *)&header, size)
                            : -1;
    if (version < 1 || (version == 2 && size < sizeof header.second)) {
        return WM_FAIL(error, WM_BAD_INPUT, "not a NIfTI file, or its header is cut short");
    }
    if (!(version == 1 ? NIFTI_ONEFILE(header.first) : NIFTI_ONEFILE(header.second))) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "is the header of a .hdr and .img pair; convert it to one .nii file");
    }
    nifti_set_debug_level(0);
    *image = version == 1 ? nifti_convert_n1hdr2nim(header.first, NULL)
                          : nifti_convert_n2hdr2nim(header.second, NULL);
    if (*image == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "its NIfTI header has bad dimensions or a bad data type");
    }
    const int64_t earliest = version == 1 ? DATA_OFFSET : (int64_t)sizeof header.second + 4;
    *offset = (*image)->iname_offset < earliest ? earliest : (*image)->iname_offset;
    return WM_OK;
}

/* The element after WM_F64 stands for the 16-byte float. */
static wm_status element_of(const nifti_image *image, wm_element *element, wm_error *error) {
    static const int types[] = {DT_UINT8,  DT_INT8,  DT_UINT16,  DT_INT16,   DT_UINT32,  DT_INT32,
                                DT_UINT64, DT_INT64, DT_FLOAT32, DT_FLOAT64, DT_FLOAT128};
    for (*element = 0; *element < WM_COUNT(types); ++*element) {
        if (types[*element] == image->datatype) {
            return WM_OK;
        }
    }
    return WM_FAIL(error, WM_BAD_INPUT, "its voxels are %s; only real scalar types are read",
                   nifti_datatype_string(image->datatype));
}

static wm_status take_shape(const nifti_image *image, wm_volume *volume, wm_error *error) {
    uint64_t sides[3] = {1, 1, 1};
    for (int64_t i = 1; i <= image->dim[0] && i < 8; i++) {
        sides[i < 3 ? i - 1 : 2] =
            wm_size_product(sides[i < 3 ? i - 1 : 2], (uint64_t)image->dim[i]);
    }
    if (wm_max(wm_max(sides[0], sides[1]), sides[2]) > WM_VOLUME_LARGEST_SIDE ||
        sides[0] * sides[1] * sides[2] > WM_VOLUME_MOST_VOXELS) {
        return WM_FAIL(error, WM_BAD_INPUT,
                       "%" PRIu64 " by %" PRIu64 " by %" PRIu64
                       " voxels is past the limit of %d a side and %" PRIu64 " in all",
                       sides[0], sides[1], sides[2], WM_VOLUME_LARGEST_SIDE, WM_VOLUME_MOST_VOXELS);
    }
    const uint64_t frames = image->dim[0] > 3 ? sides[2] / wm_max((uint64_t)image->dim[3], 1) : 1;
    *volume = (wm_volume){.width = (uint32_t)sides[0],
                          .height = (uint32_t)sides[1],
                          .depth = (uint32_t)sides[2],
                          .frames = (uint32_t)frames};
    return WM_OK;
}

static wm_status read_voxels(znzFile file, const nifti_image *image, wm_element element,
                             wm_volume *volume, wm_error *error) {
    const uint64_t total = wm_volume_voxels(volume);
    const bool scaled = image->scl_slope != 0;
    long double piece[PIECE_VOXELS];
    for (uint64_t done = 0; done < total;) {
        const size_t count = wm_min(total - done, PIECE_VOXELS);
        if (znzread(piece, 1, count * (size_t)image->nbyper, file) !=
            count * (size_t)image->nbyper) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "is truncated or damaged: it ends before the last of its %" PRIu64
                           " voxels",
                           total);
        }
        if (image->swapsize > 1 && image->byteorder != nifti_short_order()) {
            nifti_swap_Nbytes((int64_t)count, image->swapsize, piece);
        }
        for (size_t i = 0; i < count; i++, done++) {
            const double stored =
                (double)(element > WM_F64 ? piece[i] : wm_element_get(element, piece, i));
            const double value = scaled ? stored * image->scl_slope + image->scl_inter : stored;
            if (!(fabs(value) <= LARGEST_MAGNITUDE)) {
                return WM_FAIL(error, WM_BAD_INPUT,
                               "voxel (%" PRIu64 ",%" PRIu64 ",%" PRIu64
                               ") is %s; replace such voxels, with 0 for example",
                               done % volume->width, done / volume->width % volume->height,
                               done / volume->width / volume->height,
                               isnan(value) ? "NaN" : "infinite, or past the limit of 1e15");
            }
            volume->voxels[done] = (float)value;
            volume->peak = fmaxf(volume->peak, fabsf(volume->voxels[done]));
        }
    }
    volume->peak = volume->peak > 0 ? volume->peak : 1;
    /* zlib checks its sum only on reaching the end. */
    return znzread(piece, 1, 1, file) <= 1
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "is damaged: its checksum is wrong");
}

static wm_status read_stream(wm_arena *arena, znzFile file, nifti_image **image, wm_volume *volume,
                             wm_error *error) {
    int64_t offset = 0;
    wm_element element = WM_U8;
    nifti_1_header *header = NULL;
    WM_TRY(decode_header(file, image, &offset, error));
    WM_TRY(element_of(*image, &element, error));
    WM_TRY(take_shape(*image, volume, error));
    WM_NEW(arena, header, 1, error);
    WM_NEW(arena, volume->voxels, wm_volume_voxels(volume), error);
    volume->header = nifti_convert_nim2n1hdr(*image, header) == 0 ? header : NULL;
    if (znzseek(file, offset, SEEK_SET) < 0) {
        return WM_FAIL(error, WM_BAD_INPUT, "is truncated: it ends before its voxels start");
    }
    return read_voxels(file, *image, element, volume, error);
}

wm_status wm_nifti_read(wm_arena *arena, const char *path, wm_volume *volume, wm_error *error) {
    /* zlib passes a file that is not compressed through as it is. */
    znzFile file = znzopen(path, "rb", 1);
    if (file == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "%s: cannot read: %s", path, strerror(errno));
    }
    nifti_image *image = NULL;
    const wm_status status = read_stream(arena, file, &image, volume, error);
    nifti_image_free(image);
    znzclose(file);
    WM_TRY_AT(status, error, "%s", path);
    return WM_OK;
}

wm_status wm_nifti_write(const char *path, const wm_volume *volume, const float *voxels,
                         wm_error *error) {
    nifti_1_header header = {
        .sizeof_hdr = WM_NIFTI_HEADER_BYTES,
        .dim = {3, (short)volume->width, (short)volume->height, (short)volume->depth, 1, 1, 1, 1},
        .pixdim = {1, 1, 1, 1}};
    if (volume->header != NULL) {
        memcpy(&header, volume->header, sizeof header);
    }
    header.datatype = DT_FLOAT32;
    header.bitpix = 32;
    header.vox_offset = DATA_OFFSET;
    header.scl_slope = header.scl_inter = header.cal_min = header.cal_max = 0;
    memcpy(header.magic, "n+1", sizeof header.magic);
    const size_t bytes = wm_volume_voxels(volume) * sizeof *voxels;
    uint8_t *content = calloc(DATA_OFFSET + bytes, 1);
    WM_NEED(content, error);
    memcpy(content, &header, sizeof header);
    memcpy(content + DATA_OFFSET, voxels, bytes);
    const wm_status status = wm_file_replace(path, content, DATA_OFFSET + bytes, error);
    free(content);
    return status;
}
