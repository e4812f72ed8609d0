#include "ptx/analysis/slice.h"

typedef struct {
    wm_ptx_slice *slice;
    wm_ptx_side side;
    uint64_t given;
    uint64_t found;
} marking;

uint64_t wm_ptx_mark_register(wm_ptx_slice *slice, uint32_t index, uint64_t marks) {
    if (index == WM_PTX_NO_INDEX) {
        return 0;
    }
    const uint64_t before = slice->marks[index];
    slice->marks[index] |= marks;
    slice->grown |= (marks & ~before) != 0;
    return before;
}

static void mark_operand(void *context, const wm_ptx_operand *operand, bool written) {
    marking *own = context;
    if (operand->kind == WM_PTX_OPERAND_REGISTER && written == (own->side == WM_PTX_RESULTS) &&
        (own->side != WM_PTX_ADDRESSES || operand->address)) {
        own->found |= wm_ptx_mark_register(own->slice, operand->index, own->given);
    }
}

uint64_t wm_ptx_mark(wm_ptx_slice *slice, const wm_ptx_instruction *instruction, wm_ptx_side side,
                     uint64_t marks) {
    marking own = {slice, side, marks};
    wm_ptx_visit(instruction, mark_operand, &own);
    return own.found;
}
