#include "model/coverage.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <math.h>

#define CLEARLY_SHORT 0.9 /* of the buffer */
#define STANDARD_ERRORS 4.0

static wm_buffer_coverage *find(wm_coverage *coverage, const wm_emu_request *request) {
    const uint32_t buffer = request->buffer < WM_COVERED_BUFFERS ? request->buffer : 0;
    coverage->end = (uint32_t)wm_max(coverage->end, buffer + 1);
    return &coverage->buffers[buffer][request->kind != WM_ACCESS_LOAD];
}

void wm_coverage_count(wm_coverage *coverage, const wm_emu_request *request) {
    find(coverage, request)->run.bytes.total += request->weight * request->footprint->bytes;
}

void wm_coverage_hear(wm_coverage *coverage, const wm_emu_request *request) {
    const wm_footprint *footprint = request->footprint;
    wm_covered *own = &find(coverage, request)->block;
    own->bytes.total += footprint->bytes;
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

static void add_reaches(wm_covered *total, const wm_covered *more) {
    for (size_t i = 0; i < 2; i++) {
        const wm_reach_of *own = &more->reaches[i];
        if (own->distance > total->reaches[i].distance ||
            (own->distance == total->reaches[i].distance && own->by_edge)) {
            total->reaches[i] = *own;
        }
    }
}

void wm_coverage_end_block(wm_coverage *coverage, double weight, bool first, bool last) {
    for (size_t i = 0; i < 2 * (size_t)coverage->end; i++) {
        wm_buffer_coverage *own = &coverage->buffers[i / 2][i % 2];
        own->block.reaches[0].by_edge = last;
        own->block.reaches[1].by_edge = first;
        own->by_inner |= weight > 1 && own->block.bytes.total > 0;
        wm_sample_total_add(&own->launch.bytes, own->block.bytes.total, weight,
                            weight == coverage->weight);
        add_reaches(&own->launch, &own->block);
        own->block = (wm_covered){0};
    }
    coverage->weight = weight;
    coverage->has_inner |= weight > 1;
}

/* Where only edges had a part, so may a few other blocks that the sample has missed. */
void wm_coverage_end_launch(wm_coverage *coverage, bool kept) {
    for (size_t i = 0; i < 2 * (size_t)coverage->end; i++) {
        wm_buffer_coverage *own = &coverage->buffers[i / 2][i % 2];
        if (kept && own->launch.bytes.total > 0) {
            own->doubtful |= coverage->has_inner && !own->by_inner;
            own->run.bytes.total += own->launch.bytes.total;
            own->run.bytes.variance += own->launch.bytes.variance;
            add_reaches(&own->run, &own->launch);
        }
        *own = (wm_buffer_coverage){.run = own->run, .doubtful = own->doubtful};
    }
    coverage->weight = 0;
    coverage->has_inner = false;
}

void wm_coverage_excuse(wm_coverage *coverage, uint32_t buffer) {
    coverage->buffers[buffer < WM_COVERED_BUFFERS ? buffer : 0][1].doubtful = true;
}

bool wm_coverage_is_whole(const wm_coverage *coverage, wm_coverage_question asked) {
    return asked.buffer < WM_COVERED_BUFFERS &&
           coverage->buffers[asked.buffer][asked.stores].run.bytes.total >= (double)asked.bytes;
}

/* A sum that is a little short may lack one odd block. It does not if the grid ends before the
 * buffer does. */
wm_status wm_coverage_check(const wm_coverage *coverage, wm_coverage_question asked,
                            wm_error *error) {
    if (asked.buffer >= WM_COVERED_BUFFERS) {
        return WM_OK;
    }
    const wm_buffer_coverage *own = &coverage->buffers[asked.buffer][asked.stores];
    const wm_reach_of *reaches = own->run.reaches;
    const double sum = own->run.bytes.total;
    const double most = sum + STANDARD_ERRORS * sqrt(own->run.bytes.variance);
    const bool ends_early = reaches[0].by_edge && reaches[0].distance < asked.bytes;
    const bool starts_late = reaches[1].by_edge && reaches[1].distance < asked.bytes;
    if (own->doubtful || sum == 0 || most >= (double)asked.bytes - 0.5) {
        return WM_OK;
    }
    wm_error_set(error,
                 "its %s add up to %.0f of the %" PRIu64
                 " bytes of \"%s\", by a sample of its blocks",
                 asked.stores ? "stores" : "loads", sum, asked.bytes, asked.name);
    if (ends_early) {
        wm_error_append(error, ", and its last block stops at byte %" PRIu64, reaches[0].distance);
    } else if (starts_late) {
        wm_error_append(error, ", and its first block starts at byte %" PRIu64,
                        asked.bytes - reaches[1].distance);
    }
    return ends_early || starts_late || most < CLEARLY_SHORT * (double)asked.bytes ? WM_WRONG
                                                                                   : WM_SKIPPED;
}
