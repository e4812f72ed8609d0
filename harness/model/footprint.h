/* The DRAM traffic of a launch of which only a sample runs.
 *
 * A box of neighbouring blocks shows how many sectors a block adds to those before it in x, y and
 * z. That gives the footprint of any run of blocks. L2 holds the footprint of the latest ones, and
 * the traffic is what each further block adds to it. */
#ifndef WM_MODEL_FOOTPRINT_H
#define WM_MODEL_FOOTPRINT_H

#include "base/map.h"
#include "emu/emu.h"
#include "model/profile.h"
#include "model/strata.h"

enum {
    WM_CORNERS = 8 /* a bit for each axis on which a block is not the box's first */
};

/* The reads or the writes of one buffer. */
typedef struct {
    uint32_t buffer;
    bool written;
    double bytes;             /* of the buffer */
    double added[WM_CORNERS]; /* bytes, by all the box's blocks of that corner */
    uint64_t
        ends[2][2]; /* the least and the greatest line, of the box's first block and of them all */
} wm_stream;

/* Starts as {0}, with an arena that lasts for one launch. */
typedef struct {
    wm_arena *arena;
    wm_dim3 grid;
    wm_block_box blocks_heard;
    uint64_t first; /* of those, in the grid */
    uint64_t last;
    wm_map lines;
    wm_stream *streams;
    size_t stream_count;
    double blocks[WM_CORNERS];
    double sectors; /* that the box's blocks have asked L2 for, as a profile counts them */
} wm_box;

/* What earlier launches have left in L2. Starts as {0}. */
typedef struct {
    struct {
        uint32_t buffer;
        double bytes;
        double since; /* `traffic`, when its use began */
    } buffers[64];
    double traffic; /* the footprints of all launches so far */
} wm_l2_contents;

/* It hears only the requests of these blocks. */
void wm_box_place(wm_box *box, wm_dim3 grid, wm_block_box blocks);
void wm_box_hear(wm_box *box, const wm_emu_request *request);
/* Of a launch that ran whole, through the cache model, which moves single sectors. */
double wm_counted_dram_bytes(const wm_profile *profile, const wm_counts *counts);
/* Of the launch's footprint. */
double wm_box_written_share(const wm_box *box, wm_dim3 grid);

/* Adds the launch to what L2 holds. */
double wm_box_dram_bytes(const wm_box *box, const wm_profile *profile, const wm_card *card,
                         wm_l2_contents *in_l2);

#endif
