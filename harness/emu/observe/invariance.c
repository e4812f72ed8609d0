/* An operation whose sources were always the same gives the same again, unless one of them comes
 * from an operation that varies. So a count of tries, a back-off or a clock does no harm until it
 * decides a guard, and then only if the way that a lane has not yet gone leads out of the loop. */
#include "emu/observe/invariance.h"

#include "base/sizes.h"
#include "emu/handlers.h"
#include "ptx/analysis/slice.h"

typedef struct {
    wm_watched_loop *loop;
    const wm_emu_kernel *kernel;
    uint64_t **varying; /* by function, then register */
    wm_ptx_slice slice;
    bool stack_varies;
    uint64_t *visits; /* by operation: the latest search to reach it */
    uint64_t search;
    uint32_t budget; /* of that search */
} judgement;

/* Returns whether any register of that side varied before. */
static bool vary(judgement *state, const wm_op *op, wm_ptx_side side, bool more) {
    state->slice.marks = state->varying[op->routine];
    return op->source != NULL && wm_ptx_mark(&state->slice, op->source, side, more) != 0;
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

static bool may_overlap(const judgement *state, const wm_loop_op *write, const wm_loop_op *read) {
    const wm_ptx_instruction *store = write->op->source;
    const wm_ptx_operand *address = &store->operands[store->accesses[0].operand];
    const bool moves =
        address->kind == WM_PTX_OPERAND_REGISTER && varies(state, write->op, address->index);
    return moves || (write->first < read->end && read->first < write->end);
}

/* By memory, by the carry flag, or from other lanes. Two stores may take turns at one address. */
static bool inherits_variation(const judgement *state, const wm_loop_op *entry) {
    const wm_ptx_instruction *own = entry->op->source;
    const bool reads = kind_of(entry->op) != WM_ACCESS_NONE && own->writes;
    const bool carries =
        own->opcode == WM_PTX_ADDC || own->opcode == WM_PTX_SUBC || own->opcode == WM_PTX_MADC;
    const bool meets = own->unit == WM_PTX_UNIT_COLLECTIVE || own->unit == WM_PTX_UNIT_BARRIER;
    if (reads && state->stack_varies && wm_window_of(entry->first) == WM_WINDOW_LOCAL) {
        return true;
    }
    uint32_t stores = 0;
    for (size_t i = 0; i < state->loop->entry_count && (reads || carries || meets); i++) {
        const wm_loop_op *other = &state->loop->entries[i];
        const wm_ptx_instruction *source = other->op->source;
        if (source == NULL) {
            continue;
        }
        const bool stored =
            reads && kind_of(other->op) > WM_ACCESS_LOAD && may_overlap(state, other, entry);
        stores += stored;
        if (other->varies && (stored || (carries && WM_PTX_HAS(source, CC)) ||
                              (meets && source->opcode == own->opcode))) {
            return true;
        }
    }
    return stores > 1;
}

/* The lanes that have this operation in their loop: they came to it in both stretches. */
static uint32_t lanes_at(const wm_watched_loop *loop, uint32_t pc, size_t warp) {
    if (loop->entry_at[pc] == NULL) {
        return 0;
    }
    const wm_warp_visits *own = &loop->entry_at[pc]->warps[warp];
    return (own->lanes[0][0] | own->lanes[0][1]) & (own->lanes[1][0] | own->lanes[1][1]);
}

/* A printf, or a store of its arguments. Whatever the loop reads from a stack then varies. */
static bool only_prints(judgement *state, const wm_op *op) {
    const wm_ptx_space space = op->source->spaces[0];
    if (kind_of(op) != WM_ACCESS_STORE || (space != WM_PTX_LOCAL && space != WM_PTX_PARAM)) {
        return op->run == wm_runtime_handler("vprintf");
    }
    state->slice.grown |= !state->stack_varies;
    state->stack_varies = true;
    return true;
}

/* Whether lanes that came to `pc` could do more than compute, before they are back in their loop.
 */
static bool escapes(judgement *state, uint32_t pc, size_t warp, uint32_t lanes) {
    for (; state->visits[pc] != state->search && (lanes & ~lanes_at(state->loop, pc, warp)); pc++) {
        const wm_op *op = &state->kernel->ops[pc];
        state->visits[pc] = state->search;
        if (state->budget == 0 || !(wm_op_is_inert(op) || only_prints(state, op))) {
            return true;
        }
        state->budget--;
        vary(state, op, WM_PTX_RESULTS, true);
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
static bool has_way_out(judgement *state, const wm_loop_op *entry) {
    const wm_op *op = entry->op;
    const uint32_t ways[] = {(uint32_t)(op - state->kernel->ops) + 1, op->detail};
    for (size_t warp = 0; warp < state->loop->warp_count; warp++) {
        for (size_t held = 0; held < 2; held++) {
            const uint32_t *seen = entry->warps[warp].lanes[1];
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
static bool is_opaque(const wm_loop_op *entry) {
    const wm_ptx_instruction *instruction = entry->op->source;
    const wm_ptx_unit unit = instruction->unit;
    if (unit == WM_PTX_UNIT_CONTROL || instruction->spaces[0] == WM_PTX_PARAM) {
        return entry->varies && !wm_op_is_inert(entry->op);
    }
    return !wm_op_is_inert(entry->op) && unit != WM_PTX_UNIT_ACCESS &&
           unit != WM_PTX_UNIT_COLLECTIVE && unit != WM_PTX_UNIT_ACTIVE_MASK &&
           unit != WM_PTX_UNIT_MBARRIER_WAIT && unit != WM_PTX_UNIT_SPACE_TEST &&
           (unit != WM_PTX_UNIT_BARRIER || instruction->opcode == WM_PTX_BAR_ARRIVE);
}

/* One pass. False if the loop may end. */
static bool spread(judgement *state) {
    for (size_t i = 0; i < state->loop->entry_count; i++) {
        wm_loop_op *entry = &state->loop->entries[i];
        const wm_op *op = entry->op;
        if (op->source == NULL || entry->aside) {
            continue;
        }
        const bool wavers = varies(state, op, op->source->guard);
        if (!entry->varies && (accumulates(op) || vary(state, op, WM_PTX_SOURCES, false) ||
                               inherits_variation(state, entry))) {
            entry->varies = state->slice.grown = true;
        }
        if (entry->varies || wavers || op->source->opcode == WM_PTX_CALL) {
            vary(state, op, WM_PTX_RESULTS, true);
        }
        if (is_opaque(entry) || (wavers && has_way_out(state, entry))) {
            return false;
        }
    }
    return true;
}

/* What a lane did in one stretch only, or is about to do, must lead back into its loop. */
static bool repeats(judgement *state) {
    wm_watched_loop *loop = state->loop;
    for (wm_loop_op *entry = loop->entries; entry < loop->entries + loop->entry_count; entry++) {
        const uint32_t pc = (uint32_t)(entry->op - state->kernel->ops);
        entry->aside = true;
        for (size_t index = 0; index < loop->warp_count; index++) {
            const wm_warp_visits *own = &entry->warps[index];
            const uint32_t steady = lanes_at(loop, pc, index);
            const uint32_t fickle =
                (own->lanes[0][0] ^ own->lanes[1][0]) | (own->lanes[0][1] ^ own->lanes[1][1]);
            if (((fickle & steady) != 0 && !wm_op_is_inert(entry->op)) ||
                may_leave(state, pc, index, fickle & ~steady)) {
                return false;
            }
            entry->varies |= fickle != 0;
            entry->aside &= steady == 0;
        }
    }
    for (size_t index = 0; index < loop->warp_count; index++) {
        const wm_warp *warp = loop->warps[index];
        for (const wm_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
            if (path->wait <= WM_WAIT_PARKED && may_leave(state, path->pc, index, path->mask)) {
                return false;
            }
        }
    }
    return true;
}

wm_status wm_loop_is_invariant(wm_watched_loop *loop, bool *endless, wm_error *error) {
    judgement state = {.loop = loop, .kernel = loop->warps[0]->launch->kernel, .slice.grown = true};
    const wm_ptx_module *ptx = state.kernel->module->ptx;
    WM_NEW(&loop->arena, state.visits, state.kernel->op_count, error);
    WM_NEW(&loop->arena, state.varying, ptx->function_count, error);
    for (uint32_t i = 0; i < ptx->function_count; i++) {
        if (state.kernel->routines[i].entry != WM_PTX_NO_INDEX) {
            WM_NEW(&loop->arena, state.varying[i], ptx->functions[i].register_count, error);
        }
    }
    for (*endless = repeats(&state); *endless && state.slice.grown;) {
        state.slice.grown = false;
        *endless = spread(&state);
    }
    return WM_OK;
}
