/* Instructions over the lanes of a warp, as lane 5 sees them. */
#include "tests/instructions/runner.h"

#define WIDE(code) "{ .reg .b128 v, w;" code "}"
#define SWAP                                                                                       \
    "mov.b128 v, {l0, l1}; mov.b128 w, {l2, l2}; atom.cas.b128 w, [far], v, w; ld.u64 l, [far];"

const instruction_case warp_cases[] = {
    {"shfl.sync.idx.b32 r, lane, r0, r1, -1", {41, 31}, 9},
    {"shfl.sync.idx.b32 r, lane, r0, r1, -1", {1, 0x1c1f}, 5},
    {"shfl.sync.up.b32 r, lane, r0, r1, -1", {2, 0}, 3},
    {"shfl.sync.up.b32 r, lane, r0, r1, -1", {2, 0x1c00}, 5},
    {"shfl.sync.up.b32 t|p, lane, r0, r1, -1", {6, 0}, 0},
    {"shfl.sync.down.b32 r, lane, r0, r1, -1", {26, 31}, 31},
    {"shfl.sync.down.b32 r, lane, r0, r1, -1", {3, 0x181f}, 5},
    {"shfl.sync.down.b32 t|p, lane, r0, r1, -1", {2, 0x181f}, 1},
    {"shfl.sync.bfly.b32 r, lane, r0, r1, -1", {17, 31}, 20},
    {"setp.lt.u32 q, lane, r0; vote.sync.ballot.b32 r, !q, -1", {4}, 0xfffffff0},
    {"setp.lt.u32 q, lane, r0; vote.sync.all.pred p, q, -1", {31}, 0},
    {"setp.lt.u32 q, lane, r0; vote.sync.any.pred p, q, -1", {1}, 1},
    {"setp.lt.u32 q, lane, r0; vote.sync.uni.pred p, q, -1", {0}, 1},
    {"setp.lt.u32 q, lane, 8; selp.b32 t, 0xff, 0xffffff00, q; vote.sync.ballot.b32 r, p0, t",
     {1},
     0xff},
    {"and.b32 t, lane, r0; match.any.sync.b32 r, t, -1", {3}, 0x22222222},
    {"match.all.sync.b64 r, l0, -1", {7}, 0xffffffff},
    {"match.all.sync.b32 t|p, lane, -1", {0}, 0},
    {"redux.sync.add.u32 r, lane, -1", {0}, 496, 0, 80},
    {"sub.u32 t, lane, r0; redux.sync.min.s32 r, t, -1", {3}, 0xfffffffd, 0, 80},
    {"sub.u32 t, lane, r0; redux.sync.max.u32 r, t, -1", {3}, 0xffffffff, 0, 80},
    {"redux.sync.or.b32 r, lane, -1", {0}, 31, 0, 80},
    {"elect.sync t|q, -1; vote.sync.ballot.b32 t, q, -1; popc.b32 r, t", {0}, 1, 0, 90},
    {"activemask.b32 t; and.b32 r, t, 32", {0}, 32},
    {"mov.u32 r, %lanemask_lt", {0}, 0x1f},
    {"mov.u32 r, %lanemask_ge", {0}, 0xffffffe0},
    {"setp.lt.u32 q, lane, r0; bar.red.popc.u32 r, 1, q", {9}, 9},
    {"{ .reg .v2 .b32 v, w; mov.b32 v.x, r0; mov.b32 v.g, r1; mov.v2.b32 w, v; st.v2.b32 [far], w; "
     "ld.u64 l, [far]; }",
     {3, 6},
     0x600000003},
    {WIDE("mov.b128 v, {l0, l1}; st.b128 [far], v; ld.relaxed.gpu.b128 w, [far]; mov.b128 {part, "
          "l}, w;"),
     {3, 6},
     6,
     0,
     90},
    {WIDE("mov.b128 v, {l0, l1}; atom.exch.b128 w, [far], v; ld.u64 l, [far+8];"),
     {3, 6},
     6,
     0,
     90},
    {WIDE(SWAP), {0, 0, 7}, 7, 0, 90},
    {WIDE(SWAP), {0, 1, 7}, 0, 0, 90},
    {"griddepcontrol.wait; griddepcontrol.launch_dependents; mov.u32 r, r0", {3}, 3, 0, 90},
    {"call (r), subtract, (r0, 2)", {9}, 7},
    {"{ .param .b64 bytes, block; st.param.b64 [bytes], 8; call (block), malloc, (bytes); "
     "ld.param.b64 part, [block]; } st.u32 [part+4], lane; ld.u32 r, [part+4]; "
     "{ .param .b64 block; st.param.b64 [block], part; call free, (block); }",
     {0},
     5},
    {0},
};
