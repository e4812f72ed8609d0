/* A warp in translated code: entering it, helping it, and leaving it. */
#include "emu/exec/warp.h"
#include "emu/fast/fast.h"
#include "emu/fast/translation.h"
#include "emu/lanes.h"
#include "emu/paths.h"

/* All that the code does not see lies before its part. */
typedef struct {
    wm_warp *warp;
    const wm_translation *made;
    wm_aim *aims;
    uint64_t *scalars;
    uint32_t *queues;
    wm_control control; /* why the helper has had the code return */
    uint32_t left_at;   /* the latest operation of the kernel's own that it returned at */
    wm_native native;
} runner;

static runner *runner_of(wm_native *native) {
    return (runner *)(void *)((uint8_t *)native - offsetof(runner, native));
}

static const wm_term_lanes *lanes_of(const runner *self, const wm_variable *variable) {
    return &self->native.terms[wm_place_of(self->made, variable->form.lanes)];
}

/* Puts a variable where the interpreter has it. */
WM_INLINE void expand(const runner *self, uint32_t index) {
    const wm_variable *variable = &self->made->variables[index];
    if (variable->preset || variable->form.varying) {
        return;
    }
    const wm_term_lanes *lanes = lanes_of(self, variable);
    const uint64_t scalar = self->scalars[variable->scalar];
    uint32_t *restrict words = wm_words(self->warp, variable->slot.offset);
    uint64_t *restrict wides = wm_wide_words(self->warp, variable->slot.offset);
    if (variable->slot.bits == 1) {
        *words = (uint32_t)scalar;
    } else if (variable->slot.bits == 64) {
        WM_INDEPENDENT
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            wides[i] = scalar + lanes->wides[i];
        }
    } else {
        WM_INDEPENDENT
        for (size_t i = 0; i < WM_WARP_SIZE; i++) {
            words[i] = (uint32_t)scalar + lanes->words[i];
        }
    }
}

WM_INLINE void expand_sources(const runner *self, uint32_t pc) {
    const wm_step *step = &self->made->steps[pc];
    for (uint32_t i = 0; !step->in_slots && i < self->made->kernel->ops[pc].in_count; i++) {
        expand(self, step->in[i]);
    }
}

/* The reverse, for the lanes of the mask. False if they are not as the variable's form says. */
static bool contract(const runner *self, const wm_variable *variable, uint32_t mask) {
    const uint64_t *lanes = lanes_of(self, variable)->wides;
    const uint64_t kept = wm_low_bits(variable->slot.bits);
    const uint32_t first = wm_first_lane(mask);
    const uint64_t scalar = (wm_read(self->warp, variable->slot, first) - lanes[first]) & kept;
    uint64_t different = 0;
    WM_EACH_LANE (lane, variable->form.lanes == 0 ? 0 : mask) {
        different |= (scalar + lanes[lane] - wm_read(self->warp, variable->slot, lane)) & kept;
    }
    self->scalars[variable->scalar] = variable->slot.bits == 1 ? (uint32_t)-scalar : scalar;
    return different == 0;
}

/* The interpreter takes the warp to its end. `spared` is a variable whose slot is right already. */
static void hand_back(const runner *self, uint32_t spared) {
    const wm_translation *made = self->made;
    for (uint32_t index = 0; index < made->variable_count; index++) {
        const wm_variable *variable = &made->variables[index];
        if (index != spared && (!variable->slot.temporary || (variable->first < self->left_at &&
                                                              self->left_at <= variable->last))) {
            expand(self, index);
        }
    }
    self->warp->translated = false;
}

static bool leave(runner *self, uint32_t pc, wm_control control) {
    self->native.pc = pc;
    self->control = control;
    return true;
}

WM_INLINE bool help(wm_native *native, uint32_t pc, uint32_t active, uint32_t mask) {
    runner *self = runner_of(native);
    wm_warp *warp = self->warp;
    const wm_translation *made = self->made;
    const wm_op *op = &made->kernel->ops[pc];
    const wm_step *step = &made->steps[pc];
    native->mask = warp->path->mask = active;
    if (step->means == WM_BY_INTERPRETER || (step->means == WM_BY_MEETING && mask != warp->live)) {
        return leave(self, pc, WM_CONTROL_NEXT);
    }
    expand_sources(self, pc);
    if (step->means == WM_BY_AIM) {
        const wm_variable *base = &made->variables[step->in[0]];
        const wm_term_lanes *lanes = lanes_of(self, base);
        wm_aim_again(warp, op, wm_read(warp, base->slot, 0) - lanes->wides[0], lanes,
                     &self->aims[step->aim]);
    }
    const wm_control control = op->run(warp, op, mask);
    if (control == WM_CONTROL_FAULT) {
        return leave(self, pc + 1, control);
    }
    for (uint32_t i = 0; !step->in_slots && i < op->out_count; i++) {
        const wm_variable *result = &made->variables[step->out[i]];
        if (!result->form.varying && !result->preset && !contract(self, result, mask)) {
            self->left_at = pc + 1;
            hand_back(self, step->out[i]);
            return leave(self, pc + 1, WM_CONTROL_SWITCH);
        }
    }
    if (control == WM_CONTROL_POLL && wm_warp_after_poll(warp, op)) {
        return leave(self, pc + 1, WM_CONTROL_REST);
    }
    return warp->path->wait != WM_WAIT_NONE && leave(self, pc + 1, WM_CONTROL_SWITCH);
}

static bool help_plain(wm_native *native, uint32_t pc, uint32_t active, uint32_t mask) {
    return help(native, pc, active, mask);
}

WM_WIDE static bool help_wide(wm_native *native, uint32_t pc, uint32_t active, uint32_t mask) {
    return help(native, pc, active, mask);
}

static wm_native *create(wm_warp *warp) {
    wm_launch_state *launch = warp->launch;
    const wm_translation *made = launch->kernel->translation;
    runner *self = wm_arena_claim(&launch->arena, 1,
                                  sizeof *self + made->aim_count * sizeof(wm_aim) +
                                      made->scalar_count * sizeof(uint64_t) +
                                      made->queue_count * sizeof(uint32_t));
    *self =
        (runner){warp, made, (wm_aim *)(self + 1),
                 .native = {warp->file, launch->terms + (size_t)warp->index * made->placed_terms,
                            WM_PICK(help, launch->emu->wide)}};
    self->scalars = (uint64_t *)(self->aims + made->aim_count);
    self->queues = (uint32_t *)(self->scalars + made->scalar_count);
    return &self->native;
}

/* Whether every other path waits only for its turn, and where the code expects it to. Those of the
 * running function then join the code's queues. */
static bool queue_others(const runner *self) {
    wm_warp *warp = self->warp;
    const wm_path running = *warp->path;
    const uint32_t routine = wm_path_op(warp, &running)->routine;
    uint32_t queued = 0;
    for (uint32_t i = 0; i + 1 < warp->path_count; i++) {
        const wm_path *path = &warp->paths[i];
        const bool beside =
            path->depth == running.depth && wm_path_op(warp, path)->routine == routine;
        if (path->wait != WM_WAIT_NONE || (beside && self->made->steps[path->pc].queue == 0)) {
            return false;
        }
        queued |= (uint32_t)beside << i;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        const wm_path path = warp->paths[i];
        if ((queued >> i) & 1) {
            self->queues[self->made->steps[path.pc].queue - 1] |= path.mask;
        } else {
            warp->paths[kept++] = path;
        }
    }
    warp->path_count = kept;
    warp->path = &warp->paths[kept - 1];
    return true;
}

static void empty_queues(const runner *self) {
    wm_warp *warp = self->warp;
    for (uint32_t i = 0; i < self->made->queue_count; i++) {
        if (self->queues[i] != 0) {
            warp->paths[warp->path_count++] =
                (wm_path){self->made->queues[i], self->queues[i], warp->path->depth};
            self->queues[i] = 0;
        }
    }
}

wm_control wm_native_run(wm_warp *warp, uint32_t *meeting, uint32_t *steps) {
    warp->native = warp->native != NULL ? warp->native : create(warp);
    wm_native *native = warp->native;
    runner *self = runner_of(native);
    const uint32_t entry = warp->path->pc;
    if (warp->watchers != 0 || (warp->path_count > 1 && !queue_others(self))) {
        hand_back(self, 0);
        return WM_CONTROL_NEXT;
    }
    native->pc = entry;
    native->mask = warp->path->mask;
    native->skipped = 0;
    native->limit = (int64_t)entry + WM_TURN_INSTRUCTIONS - *steps;
    self->control = WM_CONTROL_NEXT;
    /* Only an operation that is issued again is no entry. */
    const bool rests = self->made->steps[entry].entry && self->made->code(native);
    *steps += (uint32_t)((int64_t)native->pc - entry + native->skipped);
    warp->path->pc = native->pc;
    warp->path->mask = native->mask;
    self->left_at = warp->path->depth == 0 ? native->pc : self->left_at;
    if (wm_is_diverged(warp)) {
        empty_queues(self);
    }
    if (rests) {
        wm_warp_after_poll(warp, NULL);
        return WM_CONTROL_REST;
    }
    if (self->control == WM_CONTROL_NEXT) {
        expand(self, self->made->steps[native->pc].guard);
        expand_sources(self, native->pc);
        *meeting = native->pc + 1;
    }
    return self->control;
}
