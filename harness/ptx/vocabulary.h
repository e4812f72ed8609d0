/* The words of PTX that this project knows, each declared once. An instruction that uses any other
 * is kept as WM_PTX_UNKNOWN, and its kernel can then be refused by name. */
#ifndef WM_PTX_VOCABULARY_H
#define WM_PTX_VOCABULARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    WM_PTX_CLASS_UNKNOWN,
    WM_PTX_CLASS_ARITHMETIC, /* a function of its operands: see ptx/semantics/evaluate.h */
    WM_PTX_CLASS_MEMORY,
    WM_PTX_CLASS_OPAQUE, /* reaches global memory through a texture or surface */
    WM_PTX_CLASS_CONTROL,
    WM_PTX_CLASS_BARRIER,
    WM_PTX_CLASS_COLLECTIVE, /* over the lanes of a warp */
    WM_PTX_CLASS_ASYNC,
    WM_PTX_CLASS_MBARRIER,
    WM_PTX_CLASS_HINT /* changes no value */
} wm_ptx_class;

/* The code that gives a form its meaning. */
typedef enum {
    WM_PTX_UNIT_NONE,
    WM_PTX_UNIT_NUMERIC, /* integer or real, by its type */
    WM_PTX_UNIT_INTEGER,
    WM_PTX_UNIT_REAL,
    WM_PTX_UNIT_BITWISE,
    WM_PTX_UNIT_CONVERT,
    WM_PTX_UNIT_COMPARE,
    WM_PTX_UNIT_ACCESS,
    WM_PTX_UNIT_ADDRESS,
    WM_PTX_UNIT_SPACE_TEST,
    WM_PTX_UNIT_CONTROL,
    WM_PTX_UNIT_BARRIER,
    WM_PTX_UNIT_ACTIVE_MASK,
    WM_PTX_UNIT_COLLECTIVE,
    WM_PTX_UNIT_COPY,
    WM_PTX_UNIT_COPY_ARRIVE,
    WM_PTX_UNIT_COPY_COMMIT,
    WM_PTX_UNIT_COPY_WAIT,
    WM_PTX_UNIT_MBARRIER,
    WM_PTX_UNIT_MBARRIER_WAIT,
    WM_PTX_UNIT_HINT,
    WM_PTX_UNIT_MATRIX,        /* on fragments in registers */
    WM_PTX_UNIT_MATRIX_ACCESS, /* between fragments and memory */
    WM_PTX_UNIT_GROUP_PRODUCT, /* of four warps; its result is also a source */
    WM_PTX_UNIT_GROUP_WAIT,
    WM_PTX_UNIT_CLUSTER_BARRIER,
    WM_PTX_UNIT_CLUSTER_ADDRESS,
    WM_PTX_UNIT_TEXTURE,
    WM_PTX_UNIT_COUNT
} wm_ptx_unit;

/* What a form does to memory. A copy writes at its first operand and reads at its second; any other
 * has its address as its first source. */
typedef enum {
    WM_PTX_EFFECT_NONE,
    WM_PTX_EFFECT_LOAD,
    WM_PTX_EFFECT_STORE,
    WM_PTX_EFFECT_ATOMIC,
    WM_PTX_EFFECT_COPY,
    WM_PTX_EFFECT_BULK_COPY
} wm_ptx_effect;

/* clang-format off */

#define WM_PTX_MODIFIERS(X)                                                                        \
    X(A1D, "a1d") X(A2D, "a2d")                                                                    \
    X(ACQUIRE, "acquire") X(ACQ_REL, "acq_rel") X(ADD, "add") X(ALIGNED, "aligned") X(ALL, "all")  \
    X(AND, "and") X(ANY, "any") X(APPROX, "approx") X(ASYNC, "async") X(B4E, "b4e")                \
    X(BALLOT, "ballot") X(BFLY, "bfly") X(BULK_GROUP, "bulk_group") X(CA, "ca")                    \
    X(CACHE_HINT, "L2::cache_hint") X(CAS, "cas") X(CC, "cc") X(CG, "cg") X(CLAMP, "clamp")        \
    X(CLUSTER, "cluster") X(COMPLETE_TX, "mbarrier::complete_tx::bytes") X(CS, "cs")               \
    X(CTA, "cta") X(CV, "cv") X(D1, "1d") X(D2, "2d") X(D3, "3d") X(D4, "4d") X(D5, "5d")          \
    X(DEC, "dec") X(DOWN, "down") X(ECL, "ecl") X(ECR, "ecr") X(EQ, "eq") X(EQU, "equ")            \
    X(EXCH, "exch") X(EXPECT_TX, "expect_tx") X(F4E, "f4e") X(FINITE, "finite")                    \
    X(FRACTIONAL, "fractional") X(FTZ, "ftz") X(FULL, "full") X(GE, "ge") X(GEU, "geu")            \
    X(GL, "gl") X(GPU, "gpu") X(GT, "gt") X(GTU, "gtu") X(HI, "hi") X(HS, "hs") X(IDX, "idx")      \
    X(INC, "inc") X(INFINITE, "infinite") X(L, "l") X(L1, "L1") X(L2, "L2") X(LE, "le")            \
    X(LEU, "leu") X(LO, "lo") X(LS, "ls") X(LT, "lt") X(LTU, "ltu") X(LU, "lu") X(MAX, "max")      \
    X(MBARRIER_INIT, "mbarrier_init") X(MIN, "min") X(MMIO, "mmio") X(NAN, "nan")                  \
    X(NAN_WINS, "NaN") X(NC, "nc") X(NE, "ne") X(NEU, "neu") X(NO_ALLOCATE, "L1::no_allocate")     \
    X(NO_COMPLETE, "noComplete") X(NOFTZ, "noftz") X(NOINC, "noinc") X(NORMAL, "normal")           \
    X(NOTANUMBER, "notanumber") X(NUM, "num") X(NUMBER, "number") X(OR, "or") X(PARITY, "parity")  \
    X(POPC, "popc") X(R, "r") X(RANGE, "range") X(RC16, "rc16") X(RC8, "rc8") X(READ, "read")      \
    X(RELAXED, "relaxed") X(RELEASE, "release") X(RELU, "relu") X(RM, "rm") X(RMI, "rmi")          \
    X(RN, "rn") X(RNI, "rni") X(RP, "rp") X(RPI, "rpi") X(RZ, "rz") X(RZI, "rzi") X(SAT, "sat")    \
    X(SC, "sc") X(SHIFTAMT, "shiftamt") X(SUBNORMAL, "subnormal") X(SYNC, "sync") X(SYS, "sys")    \
    X(TENSOR, "tensor") X(TENSORMAP, "tensormap") X(TILE, "tile") X(TO, "to") X(UNI, "uni")        \
    X(UP, "up") X(VOLATILE, "volatile") X(WB, "wb") X(WEAK, "weak") X(WIDE, "wide")                \
    X(WRAP, "wrap") X(WT, "wt") X(XOR, "xor") X(A, "a") X(ABS, "abs") X(B, "b") X(C, "c")          \
    X(D, "d") X(RNA, "rna") X(SATFINITE, "satfinite") X(TRANS, "trans") X(X1, "x1") X(X2, "x2")    \
    X(X4, "x4") X(XORSIGN, "xorsign") X(MULTICAST, "multicast::cluster")

typedef enum {
    WM_PTX_FAMILY_BITS,
    WM_PTX_FAMILY_SIGNED,
    WM_PTX_FAMILY_REAL
} wm_ptx_family;

/* Name, text, bits, family, element. */
#define WM_PTX_TYPES(X)                                                                            \
    X(NONE, "", 0, BITS, NONE)                                                                     \
    X(PRED, "pred", 1, BITS, PRED)                                                                 \
    X(B8, "b8", 8, BITS, B8)                                                                       \
    X(B16, "b16", 16, BITS, B16)                                                                   \
    X(B32, "b32", 32, BITS, B32)                                                                   \
    X(B64, "b64", 64, BITS, B64)                                                                   \
    X(U8, "u8", 8, BITS, U8)                                                                       \
    X(U16, "u16", 16, BITS, U16)                                                                   \
    X(U32, "u32", 32, BITS, U32)                                                                   \
    X(U64, "u64", 64, BITS, U64)                                                                   \
    X(S8, "s8", 8, SIGNED, S8)                                                                     \
    X(S16, "s16", 16, SIGNED, S16)                                                                 \
    X(S32, "s32", 32, SIGNED, S32)                                                                 \
    X(S64, "s64", 64, SIGNED, S64)                                                                 \
    X(F16, "f16", 16, REAL, F16)                                                                   \
    X(BF16, "bf16", 16, REAL, BF16)                                                                \
    X(TF32, "tf32", 32, REAL, TF32)                                                                \
    X(F32, "f32", 32, REAL, F32)                                                                   \
    X(F64, "f64", 64, REAL, F64)                                                                   \
    X(E4M3, "e4m3", 8, REAL, E4M3)                                                                 \
    X(E5M2, "e5m2", 8, REAL, E5M2)                                                                 \
    X(U16X2, "u16x2", 32, BITS, U16)                                                               \
    X(S16X2, "s16x2", 32, BITS, S16)                                                               \
    X(F16X2, "f16x2", 32, REAL, F16)                                                               \
    X(BF16X2, "bf16x2", 32, REAL, BF16)                                                            \
    X(F32X2, "f32x2", 64, REAL, F32)                                                               \
    X(E4M3X2, "e4m3x2", 16, REAL, E4M3)                                                            \
    X(E5M2X2, "e5m2x2", 16, REAL, E5M2)

/* Special registers. The three axes of each vector are adjacent. */
#define WM_PTX_SPECIALS(X)                                                                         \
    X(TID_X, "%tid.x")                                                                             \
    X(TID_Y, "%tid.y")                                                                             \
    X(TID_Z, "%tid.z")                                                                             \
    X(NTID_X, "%ntid.x")                                                                           \
    X(NTID_Y, "%ntid.y")                                                                           \
    X(NTID_Z, "%ntid.z")                                                                           \
    X(CTAID_X, "%ctaid.x")                                                                         \
    X(CTAID_Y, "%ctaid.y")                                                                         \
    X(CTAID_Z, "%ctaid.z")                                                                         \
    X(NCTAID_X, "%nctaid.x")                                                                       \
    X(NCTAID_Y, "%nctaid.y")                                                                       \
    X(NCTAID_Z, "%nctaid.z")                                                                       \
    X(CLUSTERID_X, "%clusterid.x")                                                                 \
    X(CLUSTERID_Y, "%clusterid.y")                                                                 \
    X(CLUSTERID_Z, "%clusterid.z")                                                                 \
    X(CLUSTER_CTAID_X, "%cluster_ctaid.x")                                                         \
    X(CLUSTER_CTAID_Y, "%cluster_ctaid.y")                                                         \
    X(CLUSTER_CTAID_Z, "%cluster_ctaid.z")                                                         \
    X(NCLUSTERID_X, "%nclusterid.x")                                                               \
    X(NCLUSTERID_Y, "%nclusterid.y")                                                               \
    X(NCLUSTERID_Z, "%nclusterid.z")                                                               \
    X(CLUSTER_NCTAID_X, "%cluster_nctaid.x")                                                       \
    X(CLUSTER_NCTAID_Y, "%cluster_nctaid.y")                                                       \
    X(CLUSTER_NCTAID_Z, "%cluster_nctaid.z")                                                       \
    X(CLUSTER_CTARANK, "%cluster_ctarank")                                                         \
    X(CLUSTER_NCTARANK, "%cluster_nctarank")                                                       \
    X(LANEID, "%laneid")                                                                           \
    X(WARPID, "%warpid")                                                                           \
    X(NWARPID, "%nwarpid")                                                                         \
    X(SMID, "%smid")                                                                               \
    X(NSMID, "%nsmid")                                                                             \
    X(LANEMASK_EQ, "%lanemask_eq")                                                                 \
    X(LANEMASK_LE, "%lanemask_le")                                                                 \
    X(LANEMASK_LT, "%lanemask_lt")                                                                 \
    X(LANEMASK_GE, "%lanemask_ge")                                                                 \
    X(LANEMASK_GT, "%lanemask_gt")                                                                 \
    X(DYNAMIC_SMEM_SIZE, "%dynamic_smem_size")                                                     \
    X(TOTAL_SMEM_SIZE, "%total_smem_size")                                                         \
    X(RESERVED_SMEM, "%reserved_smem_offset_1")                                                    \
    X(GRID_STATE_HIGH, "%envreg1")                                                                 \
    X(GRID_STATE_LOW, "%envreg2")                                                                  \
    X(CLOCK, "%clock")                                                                             \
    X(CLOCK64, "%clock64")                                                                         \
    X(GLOBALTIMER, "%globaltimer")
/* clang-format on */

#define WM_PTX_MODIFIER_ENUM(name, text) WM_PTX_MOD_##name,
#define WM_PTX_TYPE_ENUM(name, ...) WM_PTX_##name,
#define WM_PTX_SPECIAL_ENUM(name, text) WM_PTX_##name,

typedef enum {
#define WM_FORM(name, ...) WM_PTX_##name,
#include "ptx/isa.def"
#undef WM_FORM
    WM_PTX_OPCODE_COUNT
} wm_ptx_opcode;
typedef enum {
    WM_PTX_MODIFIERS(WM_PTX_MODIFIER_ENUM) WM_PTX_MODIFIER_COUNT
} wm_ptx_modifier;
typedef enum {
    WM_PTX_TYPES(WM_PTX_TYPE_ENUM) WM_PTX_TYPE_COUNT
} wm_ptx_type;
typedef enum {
    WM_PTX_SPECIALS(WM_PTX_SPECIAL_ENUM) WM_PTX_SPECIAL_COUNT
} wm_ptx_special;

typedef enum {
    WM_PTX_GENERIC,
    WM_PTX_GLOBAL,
    WM_PTX_SHARED,
    WM_PTX_LOCAL,
    WM_PTX_CONST,
    WM_PTX_PARAM
} wm_ptx_space;

typedef struct {
    const char *text;
    wm_ptx_class class;
    wm_ptx_unit unit;
    uint8_t least_operands;
    uint8_t most_operands;
    const char *types;
    wm_ptx_effect effect;
} wm_ptx_opcode_facts;

typedef struct {
    const char *text;
    uint32_t bits;
    wm_ptx_family family;
    wm_ptx_type element;
} wm_ptx_type_facts;

extern const wm_ptx_opcode_facts wm_ptx_opcodes[WM_PTX_OPCODE_COUNT];
extern const wm_ptx_type_facts wm_ptx_types[WM_PTX_TYPE_COUNT];
extern const char *const wm_ptx_modifiers[WM_PTX_MODIFIER_COUNT];
extern const char *const wm_ptx_specials[WM_PTX_SPECIAL_COUNT];

static inline uint32_t wm_ptx_bits(wm_ptx_type type) {
    return wm_ptx_types[type].bits;
}

static inline bool wm_ptx_is_signed(wm_ptx_type type) {
    return wm_ptx_types[type].family == WM_PTX_FAMILY_SIGNED;
}

static inline bool wm_ptx_is_real(wm_ptx_type type) {
    return wm_ptx_types[type].family == WM_PTX_FAMILY_REAL;
}

/* The type of each half of a pair; any other type is its own element. */
static inline wm_ptx_type wm_ptx_element(wm_ptx_type type) {
    return wm_ptx_types[type].element;
}

static inline bool wm_ptx_is_pair(wm_ptx_type type) {
    return wm_ptx_element(type) != type;
}

/* These take a word without its dot, and give WM_PTX_NONE or WM_PTX_GENERIC for any other. */
wm_ptx_type wm_ptx_type_named(const char *word, size_t length);
wm_ptx_space wm_ptx_space_named(const char *word, size_t length);

/* Whether `word`, which need not end with NUL, is `text`. */
bool wm_ptx_word_is(const char *word, size_t length, const char *text);

#endif
