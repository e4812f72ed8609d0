#include "model/coverage.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>

#define CLEARLY_SHORT 0.9 /* of the buffer */
#define MOST_UNEVEN 2.0

/* How far stores have come from one end, and whether the block at that end of the grid made them.
 */
typedef struct {
    uint64_t distance;
    bool by_edge;
} reach;

typedef struct {
    double bytes;
    reach reaches[2]; /* towards the end, and towards the start */
} extent;

typedef struct wm_stores {
    uint32_t buffer;
    extent block;
    extent launch;
    extent run;
    uint64_t storing; /* blocks of the launch's sample */
    double least;     /* bytes, of those that stand for others */
    double most;
    bool doubtful;
} stores;

static stores *stores_to(wm_coverage *coverage, uint32_t buffer) {
    for (size_t i = 0; i < coverage->count; i++) {
        if (coverage->buffers[i].buffer == buffer) {
            return &coverage->buffers[i];
        }
    }
    WM_PUSH(coverage->arena, coverage->buffers, coverage->count,
            (stores){buffer, .least = HUGE_VAL});
    return &coverage->buffers[coverage->count - 1];
}

void wm_coverage_hear(wm_coverage *coverage, const wm_emu_request *request) {
    const wm_footprint *footprint = request->footprint;
    extent *own = &stores_to(coverage, request->buffer)->block;
    own->bytes += footprint->bytes;
    for (uint32_t i = 0; i < footprint->line_count; i++) {
        const uint64_t line = wm_emu_offset_of(footprint->lines[i] * WM_LINE_BYTES);
        const uint64_t start =
            line + WM_SECTOR_BYTES * (uint64_t)__builtin_ctz(footprint->sectors[i]);
        const uint64_t end =
            line + WM_SECTOR_BYTES * (uint64_t)(32 - __builtin_clz(footprint->sectors[i]));
        own->reaches[0].distance = wm_max(own->reaches[0].distance, end);
        own->reaches[1].distance = wm_max(
            own->reaches[1].distance, request->buffer_bytes - wm_min(start, request->buffer_bytes));
    }
}

static void add(extent *total, const extent *more, double weight) {
    total->bytes += weight * more->bytes;
    for (size_t i = 0; i < 2; i++) {
        const reach *own = &more->reaches[i];
        if (own->distance > total->reaches[i].distance ||
            (own->distance == total->reaches[i].distance && own->by_edge)) {
            total->reaches[i] = *own;
        }
    }
}

void wm_coverage_end_block(wm_coverage *coverage, double weight, bool first, bool last) {
    coverage->blocks++;
    for (stores *own = coverage->buffers; own < coverage->buffers + coverage->count; own++) {
        own->block.reaches[0].by_edge = last;
        own->block.reaches[1].by_edge = first;
        own->storing += own->block.bytes > 0;
        if (weight > 1) {
            own->least = fmin(own->least, own->block.bytes);
            own->most = fmax(own->most, own->block.bytes);
        }
        add(&own->launch, &own->block, weight);
        own->block = (extent){0};
    }
}

void wm_coverage_end_launch(wm_coverage *coverage, bool kept) {
    for (stores *own = coverage->buffers; own < coverage->buffers + coverage->count; own++) {
        if (kept && own->storing > 0) {
            own->doubtful |=
                own->storing < coverage->blocks || own->most > MOST_UNEVEN * own->least;
            add(&own->run, &own->launch, 1);
        }
        *own = (stores){own->buffer, .run = own->run, .least = HUGE_VAL, .doubtful = own->doubtful};
    }
    coverage->blocks = 0;
}

void wm_coverage_excuse(wm_coverage *coverage, uint32_t buffer) {
    stores_to(coverage, buffer)->doubtful = true;
}

/* A sum that is a little short may be the sample's error. It is not if the grid ends before the
 * buffer does. */
wm_status wm_coverage_check(const wm_coverage *coverage, uint32_t buffer, const char *name,
                            uint64_t bytes, wm_error *error) {
    for (const stores *own = coverage->buffers; own < coverage->buffers + coverage->count; own++) {
        const reach *reaches = own->run.reaches;
        const bool ends_early = reaches[0].by_edge && reaches[0].distance < bytes;
        const bool starts_late = reaches[1].by_edge && reaches[1].distance < bytes;
        const double enough =
            ends_early || starts_late ? (double)bytes - 0.5 : CLEARLY_SHORT * (double)bytes;
        if (own->buffer != buffer || own->doubtful || own->run.bytes == 0 ||
            own->run.bytes >= enough) {
            continue;
        }
        wm_error_set(error,
                     "its stores add up to %.0f of the %" PRIu64
                     " bytes of \"%s\", by a sample of its blocks",
                     own->run.bytes, bytes, name);
        if (ends_early) {
            wm_error_append(error, ", and its last block stops at byte %" PRIu64,
                            reaches[0].distance);
        } else if (starts_late) {
            wm_error_append(error, ", and its first block starts at byte %" PRIu64,
                            bytes - reaches[1].distance);
        }
        return WM_WRONG;
    }
    return WM_OK;
}
