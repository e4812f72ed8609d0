/* wgmma and clusters. Of a product, the result is the sum in row 17 and column 14. */
#include "tests/instructions/runner.h"

/* clang-format off */
#define MEET "barrier.cluster.arrive; barrier.cluster.wait;"

/* Each 16 bytes of the tile's first 2 KiB hold their number in halves, or all hold r2. */
#define NUMBERED "cvt.rn.f16.u32 h, thread; mov.b32 u, {h, h}; mov.u16 h, 0;"
#define CONSTANT "mov.u32 u, r2;"

/* l0 is a descriptor, less its address. In registers, A has r1 for the first half of its terms, and
 * `rest` for the others. */
#define PRODUCT(fill, rest, text, result)                                                          \
    "{ .reg .b32 d<8>, a<4>; .reg .b64 desc;" fill                                                 \
    "mov.u32 t, tile; and.b32 r, t, 0x3ffff; shr.u32 r, r, 4; cvt.u64.u32 desc, r;"                \
    "or.b64 desc, desc, l0; mad.lo.u32 t, thread, 16, t; st.shared.v4.u32 [t], {u, u, u, u};"      \
    "fence.proxy.async; bar.sync 0; mov.b32 a0, r1; mov.b32 a1, r1; mov.b32 a2, " rest ";"         \
    "mov.b32 a3, " rest "; mov.b32 d0, 0; mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0;"            \
    "mov.b32 d4, 0f40a00000; mov.b32 d5, 0; mov.b32 d6, 0; mov.b32 d7, 0;"                         \
    "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n16" text ";"                       \
    "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" result "; }"

#define SUMS " {d0,d1,d2,d3,d4,d5,d6,d7}, "
#define FROM_REGISTERS SUMS "{a0,a1,a2,a3}, desc, "
#define ROUNDED "cvt.rni.s32.f32 r, d4"
#define ONES 0x3c003c00
#define DESCRIPTOR(swizzle, leading, stride)                                                       \
    (UINT64_C(swizzle) << 62 | UINT64_C(stride) / 16 << 32 | (leading) / 16 << 16)
#define PLAIN DESCRIPTOR(0, 128, 256)
#define HALVES(options) PRODUCT(NUMBERED, "0", "k16.f32.f16.f16" options, ROUNDED)

/* An mbarrier at the tile's start in each block, which expects `arrivals`. t is the other's. */
#define WITH_BARRIER(arrivals, text)                                                               \
    "{ .reg .b32 other, own; mov.u32 own, tile; mov.u32 other, %cluster_ctarank;"                  \
    "xor.b32 other, other, 1; mapa.shared::cluster.u32 t, own, other; setp.eq.u32 q, thread, 39;"  \
    "@q mbarrier.init.shared.b64 [own], " arrivals "; st.shared.u32 [near], r0;"                   \
    "st.u32 [far], r1; fence.proxy.async;" MEET text                                               \
    "again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [own], 0; @!p bra again;"       \
    "setp.ne.u32 p, 0, 0; ld.shared.u32 r, [own+16];" MEET "@q mbarrier.inval.shared.b64 [own]; }"
#define EXPECT(bytes) "@q mbarrier.arrive.expect_tx.shared.b64 _, [own], " bytes ";"
#define COMPLETING ".mbarrier::complete_tx::bytes"

const instruction_case hopper_cases[] = {
    /* Eight terms of one chunk: 16 + 6; (64 + 48) ^ 6; (32 + 24) ^ 3; (16 + 12) ^ 1. */
    {HALVES(FROM_REGISTERS "0, 1, 1, 0"), {PLAIN, ONES}, 176},
    {HALVES(FROM_REGISTERS "0, 1, 1, 0"), {DESCRIPTOR(1, 16, 1024), ONES}, 944},
    {HALVES(FROM_REGISTERS "0, 1, 1, 0"), {DESCRIPTOR(2, 16, 512), ONES}, 472},
    {HALVES(FROM_REGISTERS "0, 1, 1, 0"), {DESCRIPTOR(3, 16, 256), ONES}, 232},
    /* Transposed, one term of each of the chunks 16 + k; or 8k + (1 ^ k). */
    {HALVES(FROM_REGISTERS "0, 1, 1, 1"), {PLAIN, ONES}, 156},
    {HALVES(FROM_REGISTERS "0, 1, 1, 1"), {DESCRIPTOR(1, 1024, 1024), ONES}, 252},
    /* 8 (33 x 22 + 41 x 30), negated, plus 5; and with A transposed, 284 x 22 + 348 x 30. */
    {HALVES(SUMS "desc, desc, 1, -1, 1, 0, 0"), {PLAIN}, (uint32_t)-15643},
    {HALVES(SUMS "desc, desc, 0, -1, -1, 1, 0"), {PLAIN}, 16688},

    /* Each term is 1.5 x 2; or 200 x -2. */
    {PRODUCT(CONSTANT, "r1", "k16.f32.bf16.bf16" FROM_REGISTERS "1, 1, 1, 0", ROUNDED), {PLAIN, 0x3fc03fc0, 0x40004000}, 53},
    {PRODUCT(CONSTANT, "r1", "k8.f32.tf32.tf32" FROM_REGISTERS "0, 1, 1", ROUNDED), {PLAIN, 0x3fc00000, 0x40000000}, 24},
    {PRODUCT(CONSTANT, "r1", "k32.f32.e5m2.e4m3" FROM_REGISTERS "0, 1, 1", ROUNDED), {PLAIN, 0x3e3e3e3e, 0x40404040}, 96},
    {PRODUCT(CONSTANT, "r1", "k32.s32.u8.s8" FROM_REGISTERS "0", "mov.b32 r, d4"), {PLAIN, 0xc8c8c8c8, 0xfefefefe}, (uint32_t)-12800},
    {PRODUCT(CONSTANT, "r1", "k16.f16.f16.f16 {d0,d1,d2,d3}, {a0,a1,a2,a3}, desc, 0, 1, 1, 0", "mov.b32 r, d2"), {PLAIN, 0x3e003e00, 0x40004000}, 0x52005200},

    {"mov.u32 t, %cluster_ctarank; mov.u32 u, %cluster_nctarank; mad.lo.u32 r, t, 16, u", {0}, 0x12},
    {"mov.u32 t, %cluster_ctaid.x; mov.u32 u, %cluster_nctaid.x; mad.lo.u32 r, t, 16, u", {0}, 0x12},
    {"mov.u32 t, %clusterid.x; mov.u32 u, %nclusterid.x; mad.lo.u32 r, t, 16, u", {0}, 0x01},
    {"mapa.shared::cluster.u32 t, near, 0; getctarank.shared::cluster.u32 t, t;"
     "getctarank.shared::cluster.u32 u, near; mad.lo.u32 r, u, 16, t", {0}, 0x10},
    {"mov.u32 u, %ctaid.x; add.u32 u, u, r0; st.shared.u32 [near], u;" MEET
     "mapa.shared::cluster.u32 t, near, 0; ld.shared::cluster.u32 r, [t]", {70}, 70},
    {MEET "cvt.u64.u32 part, near; cvta.shared.u64 part, part; mapa.u64 part, part, 1;"
     "red.add.u32 [part], r0;" MEET "ld.shared.u32 r, [near]", {21}, 42},
    {WITH_BARRIER("1", "@q st.shared::cluster.u32 [t+16], r0;"
                       "@q mbarrier.arrive.release.cluster.shared::cluster.b64 _, [t];"), {7}, 7},
    {WITH_BARRIER("1", EXPECT("4") "@q st.async.weak.shared::cluster" COMPLETING ".b32 [t+16], r0, [t];"), {8}, 8},
    {WITH_BARRIER("1", EXPECT("16") "@q cp.async.bulk.shared::cluster.shared::cta" COMPLETING " [t+16], [near], 16, [t];"), {9}, 9},
    {WITH_BARRIER("1", EXPECT("16") "setp.eq.and.u32 p, other, 1, q; mov.u16 h, 3;"
                       "@p cp.async.bulk.shared::cluster.global" COMPLETING ".multicast::cluster [own+16], [far], 16, [own], h;"
                       "mov.u16 h, 0;"), {0, 10}, 10},
    {"setmaxnreg.dec.sync.aligned.u32 160; mov.u32 r, r0", {11}, 11},
    {0}};
/* clang-format on */
