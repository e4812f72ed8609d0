/* An operation whose sources were always the same gives the same again, unless one of them comes
 * from an operation that varies. So a count of tries, a back-off or a clock does no harm until it
 * decides a guard, and then only if the way that a lane has not yet gone leads out of the loop. */
#include "emu/observe/treadmill.h"

#include "base/sizes.h"
#include "emu/handlers.h"

typedef struct {
    wm_treadmill *mill;
    const wm_emu_kernel *kernel;
    bool **varying;  /* by function, then register */
    bool *registers; /* of the operation in hand */
    bool found;
    bool grown;
    bool stack_varies;
    uint64_t *visits; /* by operation: the latest search to reach it */
    uint64_t search;
    uint32_t budget; /* of that search */
} judgement;

static void read_source(void *context, const wm_ptx_operand *operand, bool written) {
    judgement *state = context;
    state->found |=
        !written && operand->kind == WM_PTX_OPERAND_REGISTER && state->registers[operand->index];
}

static void vary_result(void *context, const wm_ptx_operand *operand, bool written) {
    judgement *state = context;
    if (written && operand->kind == WM_PTX_OPERAND_REGISTER) {
        state->grown |= !state->registers[operand->index];
        state->registers[operand->index] = true;
    }
}

static bool visit(judgement *state, const wm_op *op, wm_ptx_visitor visitor) {
    state->registers = state->varying[op->routine];
    state->found = false;
    if (op->source != NULL) {
        wm_ptx_visit(op->source, visitor, state);
    }
    return state->found;
}

static bool varies(const judgement *state, const wm_op *op, uint32_t index) {
    return index != WM_PTX_NO_INDEX && state->varying[op->routine][index];
}

static wm_access_kind kind_of(const wm_op *op) {
    return op->source->unit == WM_PTX_UNIT_ACCESS ? op->source->accesses[0].kind : WM_ACCESS_NONE;
}

bool wm_op_is_inert(const wm_op *op) {
    return op->run == NULL || wm_ptx_class_of(op->source) == WM_PTX_CLASS_ARITHMETIC ||
           op->source->unit == WM_PTX_UNIT_HINT || op->source->unit == WM_PTX_UNIT_ADDRESS ||
           kind_of(op) == WM_ACCESS_LOAD;
}

/* Whether a second one with the same sources changes memory again. */
static bool accumulates(const wm_op *op) {
    const wm_ptx_instruction *atomic = op->source;
    if (kind_of(op) != WM_ACCESS_ATOMIC) {
        return false;
    }
    const wm_ptx_operand *operand = &atomic->operands[atomic->writes + 1];
    return (WM_PTX_HAS(atomic, ADD) || WM_PTX_HAS(atomic, XOR)
                ? operand->kind != WM_PTX_OPERAND_INTEGER || operand->value != 0
                : WM_PTX_HAS(atomic, INC) || WM_PTX_HAS(atomic, DEC));
}

static bool may_overlap(const judgement *state, const wm_tread *write, const wm_tread *read) {
    const wm_ptx_instruction *store = write->op->source;
    const wm_ptx_operand *address = &store->operands[store->accesses[0].operand];
    const bool moves =
        address->kind == WM_PTX_OPERAND_REGISTER && varies(state, write->op, address->index);
    return moves || (write->first < read->end && read->first < write->end);
}

/* By memory, by the carry flag, or from other lanes. Two stores may take turns at one address. */
static bool inherits_variation(const judgement *state, const wm_tread *tread) {
    const wm_ptx_instruction *own = tread->op->source;
    const bool reads = kind_of(tread->op) != WM_ACCESS_NONE && own->writes;
    const bool carries =
        own->opcode == WM_PTX_ADDC || own->opcode == WM_PTX_SUBC || own->opcode == WM_PTX_MADC;
    const bool meets = own->unit == WM_PTX_UNIT_COLLECTIVE || own->unit == WM_PTX_UNIT_BARRIER;
    if (reads && state->stack_varies && wm_window_of(tread->first) == WM_WINDOW_LOCAL) {
        return true;
    }
    uint32_t stores = 0;
    for (size_t i = 0; i < state->mill->tread_count && (reads || carries || meets); i++) {
        const wm_tread *other = &state->mill->treads[i];
        const wm_ptx_instruction *source = other->op->source;
        if (source == NULL) {
            continue;
        }
        const bool stored =
            reads && kind_of(other->op) > WM_ACCESS_LOAD && may_overlap(state, other, tread);
        stores += stored;
        if (other->varies && (stored || (carries && WM_PTX_HAS(source, CC)) ||
                              (meets && source->opcode == own->opcode))) {
            return true;
        }
    }
    return stores > 1;
}

/* The lanes that have this operation in their loop: they came to it in both stretches. */
static uint32_t lanes_at(const wm_treadmill *mill, uint32_t pc, size_t warp) {
    if (mill->tread_at[pc] == NULL) {
        return 0;
    }
    const wm_footfall *own = &mill->tread_at[pc]->warps[warp];
    return (own->lanes[0][0] | own->lanes[0][1]) & (own->lanes[1][0] | own->lanes[1][1]);
}

/* A printf, or a store of its arguments. Whatever the loop reads from a stack then varies. */
static bool only_prints(judgement *state, const wm_op *op) {
    const wm_ptx_space space = op->source->spaces[0];
    if (kind_of(op) != WM_ACCESS_STORE || (space != WM_PTX_LOCAL && space != WM_PTX_PARAM)) {
        return op->run == wm_runtime_handler("vprintf");
    }
    state->grown |= !state->stack_varies;
    state->stack_varies = true;
    return true;
}

/* Whether lanes that came to `pc` could do more than compute, before they are back in their loop.
 */
static bool escapes(judgement *state, uint32_t pc, size_t warp, uint32_t lanes) {
    for (; state->visits[pc] != state->search && (lanes & ~lanes_at(state->mill, pc, warp)); pc++) {
        const wm_op *op = &state->kernel->ops[pc];
        state->visits[pc] = state->search;
        if (state->budget == 0 || !(wm_op_is_inert(op) || only_prints(state, op))) {
            return true;
        }
        state->budget--;
        visit(state, op, vary_result);
        if (op->run == NULL && escapes(state, op->detail, warp, lanes)) {
            return true;
        }
        if (op->run == NULL && (op->source == NULL || op->source->guard == WM_PTX_NO_INDEX)) {
            break;
        }
    }
    return false;
}

static bool may_leave(judgement *state, uint32_t pc, size_t warp, uint32_t lanes) {
    state->search++;
    state->budget = WM_LONGEST_SPIN;
    return lanes != 0 && escapes(state, pc, warp, lanes);
}

/* Of an operation whose guard varies: whether a lane may yet find it otherwise, and gain by that.
 */
static bool has_way_out(judgement *state, const wm_tread *tread) {
    const wm_op *op = tread->op;
    const uint32_t ways[] = {(uint32_t)(op - state->kernel->ops) + 1, op->detail};
    for (size_t warp = 0; warp < state->mill->warp_count; warp++) {
        for (size_t held = 0; held < 2; held++) {
            const uint32_t *seen = tread->warps[warp].lanes[1];
            const uint32_t lanes = seen[!held] & ~seen[held];
            if (op->run == NULL ? may_leave(state, ways[held], warp, lanes)
                                : lanes != 0 && !wm_op_is_inert(op)) {
                return true;
            }
        }
    }
    return false;
}

/* What is not followed: calls' varying arguments, and the counts inside barriers and copies. */
static bool is_opaque(const wm_tread *tread) {
    const wm_ptx_instruction *instruction = tread->op->source;
    const wm_ptx_unit unit = instruction->unit;
    if (unit == WM_PTX_UNIT_CONTROL || instruction->spaces[0] == WM_PTX_PARAM) {
        return tread->varies && !wm_op_is_inert(tread->op);
    }
    return !wm_op_is_inert(tread->op) && unit != WM_PTX_UNIT_ACCESS &&
           unit != WM_PTX_UNIT_COLLECTIVE && unit != WM_PTX_UNIT_ACTIVE_MASK &&
           unit != WM_PTX_UNIT_MBARRIER_WAIT && unit != WM_PTX_UNIT_SPACE_TEST &&
           (unit != WM_PTX_UNIT_BARRIER || instruction->opcode == WM_PTX_BAR_ARRIVE);
}

/* One pass. False if the loop may end. */
static bool spread(judgement *state) {
    for (size_t i = 0; i < state->mill->tread_count; i++) {
        wm_tread *tread = &state->mill->treads[i];
        const wm_op *op = tread->op;
        if (op->source == NULL || tread->aside) {
            continue;
        }
        const bool wavers = varies(state, op, op->source->guard);
        if (!tread->varies && (accumulates(op) || visit(state, op, read_source) ||
                               inherits_variation(state, tread))) {
            tread->varies = state->grown = true;
        }
        if (tread->varies || wavers || op->source->opcode == WM_PTX_CALL) {
            visit(state, op, vary_result);
        }
        if (is_opaque(tread) || (wavers && has_way_out(state, tread))) {
            return false;
        }
    }
    return true;
}

/* What a lane did in one stretch only, or is about to do, must lead back into its loop. */
static bool repeats(judgement *state) {
    wm_treadmill *mill = state->mill;
    for (wm_tread *tread = mill->treads; tread < mill->treads + mill->tread_count; tread++) {
        const uint32_t pc = (uint32_t)(tread->op - state->kernel->ops);
        tread->aside = true;
        for (size_t index = 0; index < mill->warp_count; index++) {
            const wm_footfall *own = &tread->warps[index];
            const uint32_t steady = lanes_at(mill, pc, index);
            const uint32_t fickle =
                (own->lanes[0][0] ^ own->lanes[1][0]) | (own->lanes[0][1] ^ own->lanes[1][1]);
            if (((fickle & steady) != 0 && !wm_op_is_inert(tread->op)) ||
                may_leave(state, pc, index, fickle & ~steady)) {
                return false;
            }
            tread->varies |= fickle != 0;
            tread->aside &= steady == 0;
        }
    }
    for (size_t index = 0; index < mill->warp_count; index++) {
        const wm_warp *warp = mill->warps[index];
        for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (path->wait <= WM_WAIT_PARKED && may_leave(state, path->pc, index, path->mask)) {
                return false;
            }
        }
    }
    return true;
}

wm_status wm_treadmill_judge(wm_treadmill *mill, bool *endless, wm_error *error) {
    judgement state = {.mill = mill, .kernel = mill->warps[0]->launch->kernel, .grown = true};
    const wm_ptx_module *ptx = state.kernel->module->ptx;
    WM_NEW(&mill->arena, state.visits, state.kernel->op_count, error);
    WM_NEW(&mill->arena, state.varying, ptx->function_count, error);
    for (uint32_t i = 0; i < ptx->function_count; i++) {
        if (state.kernel->routines[i].entry != WM_PTX_NO_INDEX) {
            WM_NEW(&mill->arena, state.varying[i], ptx->functions[i].register_count, error);
        }
    }
    for (*endless = repeats(&state); *endless && state.grown;) {
        state.grown = false;
        *endless = spread(&state);
    }
    return WM_OK;
}
