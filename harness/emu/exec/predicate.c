#include "emu/exec/predicate.h"

#include "emu/lanes.h"
#include "ptx/semantics/relation.h"

WM_INLINE uint32_t where(uint32_t relation, uint32_t outcome, uint32_t lanes) {
    return relation & outcome ? lanes : 0;
}

/* The operation's detail is its relation. */
#define DEFINE_COMPARE(name, lanes, read, ordered)                                                 \
    WM_INLINE wm_control name(wm_warp *warp, const wm_op *op, uint32_t mask) {                     \
        uint32_t less = 0;                                                                         \
        uint32_t greater = 0;                                                                      \
        uint32_t equal = 0;                                                                        \
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {                                                \
            const __auto_type a = read(lanes(warp, op->in[0].offset)[i]);                          \
            const __auto_type b = read(lanes(warp, op->in[1].offset)[i]);                          \
            less |= wm_lane_bits[i] & -(uint32_t)(a < b);                                          \
            greater |= wm_lane_bits[i] & -(uint32_t)(a > b);                                       \
            equal |= (ordered) ? 0 : wm_lane_bits[i] & -(uint32_t)(a == b);                        \
        }                                                                                          \
        equal = (ordered) ? ~(less | greater) : equal;                                             \
        const uint32_t result = where(op->detail, WM_PTX_LESS, less) |                             \
                                where(op->detail, WM_PTX_GREATER, greater) |                       \
                                where(op->detail, WM_PTX_EQUAL, equal) |                           \
                                where(op->detail, WM_PTX_UNORDERED, ~(less | greater | equal));    \
        wm_commit_mask(wm_words(warp, op->out[0].offset), result, mask);                           \
        return WM_CONTROL_NEXT;                                                                    \
    }                                                                                              \
    WM_TWO_HANDLERS(name)

DEFINE_COMPARE(compare_u32, wm_words, (uint32_t), true)
DEFINE_COMPARE(compare_s16, wm_words, (int16_t), true)
DEFINE_COMPARE(compare_s32, wm_words, (int32_t), true)
DEFINE_COMPARE(compare_f32, wm_words, wm_f32_of, false)
DEFINE_COMPARE(compare_u64, wm_wide_words, (uint64_t), true)
DEFINE_COMPARE(compare_s64, wm_wide_words, (int64_t), true)
DEFINE_COMPARE(compare_f64, wm_wide_words, wm_f64_of, false)

#define DEFINE_SELECT(name, word, lanes, commit)                                                   \
    WM_INLINE wm_control name(wm_warp *warp, const wm_op *op, uint32_t mask) {                     \
        word values[WM_WARP_SIZE];                                                                 \
        commit(values, lanes(warp, op->in[1].offset), WM_ALL_LANES);                               \
        commit(values, lanes(warp, op->in[0].offset), wm_read_mask(warp, op->in[2]));              \
        commit(lanes(warp, op->out[0].offset), values, mask);                                      \
        return WM_CONTROL_NEXT;                                                                    \
    }                                                                                              \
    WM_TWO_HANDLERS(name)

DEFINE_SELECT(select_32, uint32_t, wm_words, wm_commit_32)
DEFINE_SELECT(select_64, uint64_t, wm_wide_words, wm_commit_64)

static wm_control combine_predicates(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const uint32_t a = wm_read_mask(warp, op->in[0]);
    const uint32_t b = wm_read_mask(warp, op->in[1]);
    uint32_t result = a;
    switch (op->source->opcode) {
    case WM_PTX_AND:
        result = a & b;
        break;
    case WM_PTX_OR:
        result = a | b;
        break;
    case WM_PTX_XOR:
        result = a ^ b;
        break;
    case WM_PTX_NOT:
        result = ~a;
        break;
    default:
        break;
    }
    wm_commit_mask(wm_words(warp, op->out[0].offset), result, mask);
    return WM_CONTROL_NEXT;
}

static wm_handler comparison(wm_ptx_type type, bool wide) {
    switch (type) {
    case WM_PTX_B16:
    case WM_PTX_U16:
    case WM_PTX_B32:
    case WM_PTX_U32:
        return WM_PICK(compare_u32, wide);
    case WM_PTX_S16:
        return WM_PICK(compare_s16, wide);
    case WM_PTX_S32:
        return WM_PICK(compare_s32, wide);
    case WM_PTX_F32:
        return WM_PICK(compare_f32, wide);
    case WM_PTX_B64:
    case WM_PTX_U64:
        return WM_PICK(compare_u64, wide);
    case WM_PTX_S64:
        return WM_PICK(compare_s64, wide);
    case WM_PTX_F64:
        return WM_PICK(compare_f64, wide);
    default:
        return NULL;
    }
}

wm_handler wm_predicate_handler(wm_op *op, bool wide) {
    const wm_ptx_instruction *instruction = op->source;
    const uint32_t bits = wm_ptx_bits(instruction->types[0]);
    const bool pair = op->in[0].bits == bits && op->in[1].bits == bits;
    switch (instruction->opcode) {
    case WM_PTX_SETP:
        op->detail = wm_ptx_relation(instruction);
        return pair && op->out[0].bits == 1 && op->out[1].bits == 0 && op->in[2].bits == 0 &&
                       !WM_PTX_HAS(instruction, FTZ)
                   ? comparison(instruction->types[0], wide)
                   : NULL;
    case WM_PTX_SELP:
        if (!pair || bits == 1 || op->out[0].bits != bits || op->in[2].bits != 1) {
            return NULL;
        }
        return bits == 64 ? WM_PICK(select_64, wide) : WM_PICK(select_32, wide);
    case WM_PTX_AND:
    case WM_PTX_OR:
    case WM_PTX_XOR:
    case WM_PTX_NOT:
    case WM_PTX_MOV:
        return op->out[0].bits == 1 && op->in[0].bits == 1 && op->in[1].bits <= 1
                   ? combine_predicates
                   : NULL;
    default:
        return NULL;
    }
}
