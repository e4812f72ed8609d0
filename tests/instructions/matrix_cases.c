/* Tensor-core instructions. Registers a0 to a7, b0 to b7 and c0 to c7 are filled from a hash of the
 * lane, with values so short that every sum is exact. The result is a checksum over all lanes,
 * which was worked out apart from the emulator, from the manual's formulas for each fragment. */
#include "tests/instructions/runner.h"

/* The bits of the hash that a register keeps, and those that it gets. 0xea is (a & b) | c. */
#define F16 "0x86008600, 0x38003800"
#define BF16 "0x80c080c0, 0x3f003f00"
#define F32 "0x80c00000, 0x3f000000"
#define F64 "0x80180000, 0x3fe00000"
#define E4M3 "0x8c8c8c8c, 0x30303030"
#define E5M2 "0x86868686, 0x38383838"
#define INT "0xffffffff, 0x00000000"

#define HASH(name, index, pattern)                                                                 \
    "mad.lo.u32 t, lane, 64, " index                                                               \
    "; mul.lo.u32 t, t, 0x9e3779b1; shr.u32 u, t, 15; xor.b32 t, t, u; mul.lo.u32 t, t, "          \
    "0x85ebca6b; shr.u32 u, t, 13; xor.b32 t, t, u; lop3.b32 " name ", t, " pattern ", 0xea;"
#define EIGHT(each, ...)                                                                           \
    each("0", __VA_ARGS__) each("1", __VA_ARGS__) each("2", __VA_ARGS__) each("3", __VA_ARGS__)    \
        each("4", __VA_ARGS__) each("5", __VA_ARGS__) each("6", __VA_ARGS__)                       \
            each("7", __VA_ARGS__)
#define FILL(i, name, first, pattern) HASH(name i, first "+" i, pattern)
#define BEGIN(a, b, c)                                                                             \
    "{ .reg .b32 at, a<8>, b<8>, c<8>; .reg .b64 da<8>, db<8>, dc<8>; mov.u32 at, cells; "         \
    "mad.lo.u32 at, lane, 32, at; bar.warp.sync -1;" EIGHT(FILL, "a", "0", a)                      \
        EIGHT(FILL, "b", "8", b) EIGHT(FILL, "c", "16", c)

#define LIST_1(name) "{" name "0}"
#define LIST_2(name) "{" name "0," name "1}"
#define LIST_4(name) "{" name "0," name "1," name "2," name "3}"
#define LIST_8(name)                                                                               \
    "{" name "0," name "1," name "2," name "3," name "4," name "5," name "6," name "7}"

#define FOLD(i) "mad.lo.u32 r, r, 0x9e3779b1, c" #i "; shr.u32 t, r, 15; xor.b32 r, r, t;"
#define FOLD_1 FOLD(0)
#define FOLD_2 FOLD_1 FOLD(1)
#define FOLD_4 FOLD_2 FOLD(2) FOLD(3)
#define FOLD_8 FOLD_4 FOLD(4) FOLD(5) FOLD(6) FOLD(7)
#define ADD(distance) "shfl.sync.bfly.b32 t, r, " #distance ", 31, -1; add.u32 r, r, t;"
#define END "mad.lo.u32 t, lane, 2, 1; mul.lo.u32 r, r, t;" ADD(1) ADD(2) ADD(4) ADD(8) ADD(16) "}"

#define MMA(a, b, c, text, fold) BEGIN(a, b, c) text fold END
#define WIDEN(i, name) "mov.b64 d" name i ", {r, " name i "};"
#define NARROW(i, name) "mov.b64 {t, " name i "}, d" name i ";"
#define MMA_64(text, fold)                                                                         \
    BEGIN(F64, F64, F64)                                                                           \
    EIGHT(WIDEN, "a") EIGHT(WIDEN, "b") EIGHT(WIDEN, "c") text EIGHT(NARROW, "c") fold END

/* Each lane's eight registers are 32 bytes of a matrix in shared memory. */
#define PUT(i, name, offset) "st.shared.b32 [at+" offset "+4*" i "], " name i ";"
#define GET(i, offset) "ld.shared.b32 c" i ", [at+" offset "+4*" i "];"
#define STORE(name, offset) EIGHT(PUT, name, #offset)
#define LOAD(offset) EIGHT(GET, #offset)
#define SYNC "bar.warp.sync -1;"
#define WMMA(factor, sum, shape, a_way, b_way, c_way, type, sum_type, types, a, b, c)              \
    BEGIN(factor, factor, sum)                                                                     \
    STORE("a", 0)                                                                                  \
    STORE("b", 1024)                                                                               \
    STORE("c", 2048)                                                                               \
    SYNC "wmma.load.a.sync.aligned." a_way "." shape ".shared." type " " a ", [cells];"            \
         "wmma.load.b.sync.aligned." b_way "." shape ".shared." type " " b ", [cells+1024];"       \
         "wmma.load.c.sync.aligned." c_way "." shape ".shared." sum_type " " c ", [cells+2048];"   \
         "wmma.mma.sync.aligned." a_way "." b_way "." shape "." types " " c ", " a ", " b ", " c   \
         ";"                                                                                       \
         "wmma.store.d.sync.aligned." c_way "." shape ".shared." sum_type " [cells+2048], " c      \
         ";" SYNC LOAD(2048) FOLD_8 END

const instruction_case matrix_cases[] = {
    {MMA(F16, F16, F32,
         "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {c0,c1,c2,c3,c4,c5,c6,c7}, {a0,a1}, "
         "{b0,b1}, {c0,c1,c2,c3,c4,c5,c6,c7};",
         FOLD_8),
     {0},
     0x1b2faabf,
     0,
     0},
    {MMA(F16, F16, F16,
         "mma.sync.aligned.m8n8k4.col.row.f16.f16.f16.f16 {c0,c1,c2,c3}, {a0,a1}, {b0,b1}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0xa8769b8b,
     0,
     0},
    {MMA(F16, F16, F32,
         "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {c0,c1,c2,c3}, {a0,a1}, {b0}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x4ae6b784,
     0,
     0},
    {MMA(F16, F16, F16,
         "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {c0,c1}, {a0,a1}, {b0}, {c0,c1};",
         FOLD_2),
     {0},
     0x3a55b075,
     0,
     0},
    {MMA(F16, F16, F32,
         "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {c0,c1,c2,c3}, {a0,a1,a2,a3}, {b0,b1}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x81acad52,
     0,
     80},
    {MMA(F16, F16, F16,
         "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {c0,c1}, {a0,a1,a2,a3}, {b0,b1}, "
         "{c0,c1};",
         FOLD_2),
     {0},
     0xeae684e6,
     0,
     80},
    {MMA(BF16, BF16, F32,
         "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {c0,c1,c2,c3}, {a0,a1}, {b0}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x333119cc,
     0,
     80},
    {MMA(BF16, BF16, F32,
         "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {c0,c1,c2,c3}, {a0,a1,a2,a3}, "
         "{b0,b1}, {c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0xb6c31a51,
     0,
     80},
    {MMA(F32, F32, F32,
         "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {c0,c1,c2,c3}, {a0,a1}, {b0}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0xc1a0c70b,
     0,
     80},
    {MMA(F32, F32, F32,
         "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {c0,c1,c2,c3}, {a0,a1,a2,a3}, "
         "{b0,b1}, {c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x9b0c69fa,
     0,
     80},
    {MMA(INT, INT, INT,
         "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {c0,c1}, {a0}, {b0}, {c0,c1};", FOLD_2),
     {0},
     0x96d3cdfe,
     0,
     0},
    {MMA(INT, INT, INT,
         "mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {c0,c1,c2,c3}, {a0,a1}, {b0}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x40be73f3,
     0,
     80},
    {MMA(INT, INT, INT,
         "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {c0,c1,c2,c3}, {a0,a1,a2,a3}, {b0,b1}, "
         "{c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0xa2434ee8,
     0,
     80},
    {MMA(E4M3, E5M2, F32,
         "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {c0,c1,c2,c3}, {a0,a1,a2,a3}, "
         "{b0,b1}, {c0,c1,c2,c3};",
         FOLD_4),
     {0},
     0x8e9a5c25,
     0,
     89},
    {MMA_64("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {dc0,dc1}, {da0}, {db0}, {dc0,dc1};",
            FOLD_2),
     {0},
     0x7fa553fd,
     0,
     80},
    {MMA_64("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {dc0,dc1,dc2,dc3}, {da0,da1}, {db0}, "
            "{dc0,dc1,dc2,dc3};",
            FOLD_4),
     {0},
     0x034cab70,
     0,
     90},
    {MMA_64("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {dc0,dc1,dc2,dc3}, "
            "{da0,da1,da2,da3}, {db0,db1}, {dc0,dc1,dc2,dc3};",
            FOLD_4),
     {0},
     0x68accd20,
     0,
     90},
    {MMA_64("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {dc0,dc1,dc2,dc3}, "
            "{da0,da1,da2,da3,da4,da5,da6,da7}, {db0,db1,db2,db3}, {dc0,dc1,dc2,dc3};",
            FOLD_4),
     {0},
     0x281cbe4f,
     0,
     90},
    /* Literals: 8 * 1 * 1 + 1.5, and 4 * 2 * 3 + 0.5. */
    {"{ .reg .f32 d<4>; mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {d0,d1,d2,d3}, {r0,r0}, "
     "{r0}, {0.,0.,0f00000000,0f3FC00000}; mov.b32 r, d3; }",
     {0x3c003c00},
     0x41180000},
    /* As an H100 gives it: ptxas 13.0 takes the low word of the double 1.5, which is 0. */
    {"{ .reg .f32 d<4>; mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {d0,d1,d2,d3}, {r0,r0}, "
     "{r0}, {0.,0.,0f00000000,1.5}; mov.b32 r, d3; }",
     {0x3c003c00},
     0x41000000},
    {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {part,l}, {l0}, {0d4008000000000000}, "
     "{0d0000000000000000,0d3FE0000000000000}",
     {0x4000000000000000},
     0x4038800000000000,
     0,
     80},
    {WMMA(F16, F32, "m16n16k16", "row", "col", "row", "f16", "f32", "f32.f32", LIST_8("a"),
          LIST_8("b"), LIST_8("c")),
     {0},
     0x839e250a,
     0,
     0},
    {WMMA(F16, F16, "m32n8k16", "col", "row", "col", "f16", "f16", "f16.f16", LIST_8("a"),
          LIST_8("b"), LIST_4("c")),
     {0},
     0xe10d47ff,
     0,
     0},
    {WMMA(BF16, F32, "m8n32k16", "row", "row", "col", "bf16", "f32", "f32.bf16.bf16.f32",
          LIST_2("a"), LIST_8("b"), LIST_8("c")),
     {0},
     0x7ae489fa,
     0,
     80},
    {WMMA(F32, F32, "m16n16k8", "col", "col", "row", "tf32", "f32", "f32.tf32.tf32.f32",
          LIST_4("a"), LIST_4("b"), LIST_8("c")),
     {0},
     0xeeda971b,
     0,
     80},
    {WMMA(INT, INT, "m16n16k16", "row", "row", "row", "s8", "s32", "s32.s8.s8.s32", LIST_2("a"),
          LIST_2("b"), LIST_8("c")),
     {0},
     0xd541bc84,
     0,
     0},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "ldmatrix.sync.aligned.m8n8.x1.shared.b16 " LIST_1("c") ", [at];" FOLD_1 END,
     {0},
     0xc8867c64},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 " LIST_2("c") ", [at];" FOLD_2 END,
     {0},
     0x4ac870e8},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "ldmatrix.sync.aligned.m8n8.x4.shared.b16 " LIST_4("c") ", [at];" FOLD_4 END,
     {0},
     0x99ee528e},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 " LIST_4("c") ", [at];" FOLD_4 END,
     {0},
     0x92784baf},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "stmatrix.sync.aligned.m8n8.x4.shared.b16 [at], " LIST_4("b") ";" SYNC LOAD(0) FOLD_8 END,
     {0},
     0x0f0bd893,
     0,
     90},
    {BEGIN(INT, INT, INT) STORE("a", 0) SYNC
     "stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [at], " LIST_2("b") ";" SYNC LOAD(0)
         FOLD_8 END,
     {0},
     0x20b4df5b,
     0,
     90},
    {BEGIN(INT, INT, INT) "movmatrix.sync.aligned.m8n8.trans.b16 c0, a0;" FOLD_1 END,
     {0},
     0x683c9e95},
    {0},
};
