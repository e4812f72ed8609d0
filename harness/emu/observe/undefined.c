/* The checks "unwritten", "unwritten-global" and "absent-lane". An undefined value is harmless
 * while it is copied or dropped, so it is followed, through registers and memory, until it decides
 * an address or a branch, or what is computed from it is stored to global memory. */
#include "emu/exec/fragment.h"
#include "emu/memory/resolve.h"
#include "emu/observe/cells.h"
#include "emu/observe/derive.h"
#include "emu/observe/taint.h"
#include "emu/observe/written.h"

/* One lane's share of a request. */
typedef struct {
    wm_culprit culprit;
    uint64_t place; /* as in wm_copy_event */
    uint32_t bytes;
    uint32_t request;
} lane_access;

/* The bits of a register that a byte of memory is loaded to, or stored from. */
typedef struct {
    wm_slot slot;
    uint32_t lane;
    uint32_t shift;
} byte_seat;

static void end_launch(wm_launch_state *launch) {
    for (uint32_t i = 0; i < launch->emu->used_count; i++) {
        wm_written_tidy(&launch->emu->regions[launch->emu->used[i]]);
    }
}

static wm_status create_block(wm_block *block) {
    wm_block_taints *taints = wm_arena_claim(&block->launch->arena, 1, sizeof *taints);
    block->observed[WM_OBSERVER_undefined] = taints;
    WM_NEW(&block->launch->arena, taints->warps, block->launch->warp_count, block->launch->error);
    return WM_OK;
}

static bool is_global(uint64_t place) {
    return wm_window_of(place) >= WM_WINDOW_FIRST_BUFFER;
}

static wm_taint unwritten_at(wm_culprit culprit, uint64_t place) {
    return (wm_taint){UINT8_MAX,
                      false,
                      {wm_site_to_blame(culprit), place, wm_thread_of(culprit.warp, culprit.lane)}};
}

static wm_taint read_byte(wm_culprit culprit, uint64_t place) {
    const wm_launch_state *launch = culprit.warp->launch;
    const uint64_t offset = wm_window_offset(place);
    if (is_global(place)) {
        return wm_written_has_any(wm_region_at(launch->emu, place), offset, offset + 1, true)
                   ? (wm_taint){0}
                   : unwritten_at(culprit, place);
    }
    return wm_window_of(place) == WM_WINDOW_SHARED &&
                   wm_cell_is_unwritten(culprit.warp->block,
                                        (uint32_t)offset >> launch->kernel->granule_shift)
               ? unwritten_at(culprit, place)
               : wm_taint_at(culprit, place);
}

/* A byte of global memory has been marked as written by now. */
static void write_byte(wm_culprit culprit, uint64_t place, wm_taint taint) {
    const wm_launch_state *launch = culprit.warp->launch;
    if (!is_global(place)) {
        wm_taint_store(culprit, place, taint);
    } else if ((taint.bits & UINT8_MAX) != 0 && taint.computed) {
        wm_taint_report(culprit, &taint.origin, "stores a value that depends on it");
    } else if ((taint.bits & UINT8_MAX) == UINT8_MAX) {
        wm_region *region = wm_region_at(launch->emu, place);
        region->copied = (wm_emu_finding){wm_taint_check(&taint.origin), launch->kernel->name,
                                          &taint.origin.site->source->location};
        if (!wm_written_clear(region, wm_window_offset(place), wm_window_offset(place) + 1)) {
            wm_fault_no_memory(culprit.warp);
        }
    }
}

static byte_seat seat_in_fragment(const lane_access *access, uint32_t byte) {
    const wm_held_fragment *fragment = access->culprit.op->fragments;
    const wm_fragment *layout = &fragment->layout;
    const uint32_t size = wm_ptx_bits(layout->type) / 8;
    wm_fragment_request request;
    wm_fragment_request_at(layout, access->request, &request);
    const uint32_t line = request.line[access->culprit.lane];
    const uint32_t along = request.along[access->culprit.lane] + byte / size;
    const uint32_t element =
        layout->by_column ? along * layout->columns + line : line * layout->columns + along;
    uint32_t held = 0;
    while (fragment->places[held] != element) {
        held++;
    }
    const wm_fragment_seat seat = wm_fragment_seat_of(fragment, held / WM_WARP_SIZE);
    return (byte_seat){seat.slot, held % WM_WARP_SIZE, seat.shift + 8 * (byte % size)};
}

static byte_seat seat_of(const lane_access *access, uint32_t byte) {
    const wm_op *op = access->culprit.op;
    const wm_slot *slots = op->source->writes ? op->out : op->in + 1;
    const uint32_t lane = access->culprit.lane;
    if (op->source->unit != WM_PTX_UNIT_MATRIX_ACCESS) {
        const uint32_t size = access->bytes / op->source->vector;
        return (byte_seat){slots[byte / size], lane, 8 * (byte % size)};
    }
    if (op->fragments != NULL) {
        return seat_in_fragment(access, byte);
    }
    /* A lane has two elements of a row of eight. */
    const uint32_t row = lane / 4;
    const uint32_t column = lane % 4 * 2 + byte / 2;
    return WM_PTX_HAS(op->source, TRANS) ? (byte_seat){slots[access->request], column * 4 + row / 2,
                                                       row % 2 * 16 + byte % 2 * 8}
                                         : (byte_seat){slots[access->request], lane, 8 * byte};
}

static void load(const lane_access *access) {
    for (uint32_t byte = 0; byte < access->bytes; byte++) {
        wm_taint taint = read_byte(access->culprit, access->place + byte);
        if (taint.bits != 0) {
            const byte_seat seat = seat_of(access, byte);
            taint.bits <<= seat.shift;
            wm_taint_add(access->culprit.warp, seat.slot, seat.lane, taint);
        }
    }
}

static bool stores_taint(const wm_warp *warp, const wm_op *op) {
    uint32_t lanes = 0;
    for (size_t i = 1; wm_holds_taint(warp) && i < op->in_count; i++) {
        lanes |= wm_tainted_lanes(warp, op->in[i]);
    }
    return lanes != 0 && op->source->unit != WM_PTX_UNIT_COPY;
}

static void store(const lane_access *access, bool tainted) {
    for (uint32_t byte = 0; byte < access->bytes; byte++) {
        wm_taint taint = {0};
        if (tainted) {
            const byte_seat seat = seat_of(access, byte);
            taint = wm_taint_of(access->culprit.warp, seat.slot, seat.lane);
            taint.bits >>= seat.shift;
        }
        write_byte(access->culprit, access->place + byte, taint);
    }
}

static void give_results(wm_culprit culprit, wm_taint taint) {
    taint.bits = taint.bits == 0 ? 0 : UINT64_MAX;
    for (size_t i = 0; i < culprit.op->out_count; i++) {
        wm_taint_add(culprit.warp, culprit.op->out[i], culprit.lane, taint);
    }
}

/* A word that is partly written may be swapped for the sake of those bytes, and a texel fetched for
 * some of its channels. */
static wm_taint read_whole(const lane_access *access) {
    uint32_t byte = 1;
    while (byte < access->bytes && read_byte(access->culprit, access->place + byte).bits != 0) {
        byte++;
    }
    return byte == access->bytes ? read_byte(access->culprit, access->place) : (wm_taint){0};
}

static void update(const lane_access *access, wm_taint old) {
    const wm_culprit culprit = access->culprit;
    const wm_warp_taints *own = wm_warp_taints_of(culprit.warp);
    const wm_taint operand =
        (own->operand_lanes >> culprit.lane) & 1 ? own->operand : (wm_taint){0};
    const bool swaps = WM_PTX_HAS(culprit.op->source, EXCH);
    const wm_taint left = wm_taint_smear(swaps || old.bits == 0 ? operand : old);
    give_results(culprit, old);
    for (uint32_t byte = 0; byte < access->bytes; byte++) {
        write_byte(culprit, access->place + byte, left);
    }
}

static void touch_global(const wm_global_event *event, uint32_t lane, bool tainted) {
    const wm_op *op = event->op;
    const lane_access access = {
        {event->warp, op, lane}, wm_lane_address(event, lane), event->bytes, event->request};
    const wm_region *region = wm_region_at(event->warp->launch->emu, access.place);
    const uint64_t offset = wm_window_offset(access.place);
    const bool unwritten = wm_written_has_any(region, offset, offset + event->bytes, false);
    if (event->kind == WM_ACCESS_LOAD) {
        if (unwritten && (op->guesses || op->source->unit == WM_PTX_UNIT_TEXTURE)) {
            give_results(access.culprit, read_whole(&access));
        } else if (unwritten) {
            load(&access);
        }
        return;
    }
    const bool atomic = event->kind == WM_ACCESS_ATOMIC;
    const wm_taint old = atomic && unwritten ? read_whole(&access) : (wm_taint){0};
    wm_written_set(region, offset, offset + event->bytes);
    if (atomic && (unwritten || tainted)) {
        update(&access, old);
    } else if (tainted) {
        store(&access, true);
    }
}

static bool hear_global(const wm_global_event *event, const wm_footprint *footprint) {
    wm_warp *warp = event->warp;
    wm_emu *emu = warp->launch->emu;
    const bool tainted = event->kind == WM_ACCESS_ATOMIC
                             ? wm_warp_taints_of(warp)->operand_lanes != 0
                             : event->kind == WM_ACCESS_STORE && stores_taint(warp, event->op);
    bool wanted = false;
    if (event->kind == WM_ACCESS_LOAD && event->op->source->unit == WM_PTX_UNIT_COPY) {
        return true;
    }
    for (uint32_t i = 0; !wanted && i < footprint->line_count; i++) {
        wanted = wm_region_at(emu, footprint->lines[i] * WM_LINE_BYTES)->written != NULL;
    }
    if (wanted && event->addresses == NULL) {
        const wm_region *region = wm_region_at(emu, event->run_start);
        const uint64_t offset = wm_window_offset(event->run_start);
        if (event->kind == WM_ACCESS_STORE) {
            wm_written_set(region, offset, offset + event->run_bytes);
        }
        wanted = wm_written_has_any(region, offset, offset + event->run_bytes, false);
    }
    WM_EACH_LANE (lane, wanted || tainted ? event->mask : 0) {
        touch_global(event, lane, tainted);
    }
    if (tainted) {
        wm_warp_taints_of(warp)->operand_lanes &= ~event->mask;
    }
    return true;
}

static void touch_shared(const wm_shared_event *event, uint32_t lane, bool tainted) {
    const lane_access access = {{event->warp, event->op, lane},
                                wm_shared_place(event->lanes->offsets[lane]),
                                event->bytes,
                                event->request};
    const bool unwritten = (wm_shadow_of(event->warp->block)->unwritten >> lane) & 1;
    switch (event->kind) {
    case WM_SHARED_LOAD:
        load(&access);
        break;
    case WM_SHARED_UPDATED:
        update(&access,
               unwritten ? unwritten_at(access.culprit, access.place) : read_whole(&access));
        break;
    case WM_SHARED_STORE:
    case WM_SHARED_COPY_IN:
    case WM_SHARED_BULK_IN:
        store(&access, tainted);
        break;
    default:
        break;
    }
}

static bool hear_shared(const wm_shared_event *event) {
    wm_warp *warp = event->warp;
    const bool tainted = event->kind == WM_SHARED_UPDATED
                             ? wm_warp_taints_of(warp)->operand_lanes != 0
                             : event->kind == WM_SHARED_STORE && stores_taint(warp, event->op);
    const uint32_t lanes = tainted || wm_taints_of(warp->block)->shared.count > 0
                               ? event->mask
                               : wm_shadow_of(warp->block)->unwritten;
    WM_EACH_LANE (lane, lanes != 0 && wm_is_checking(warp->launch->emu) ? lanes : 0) {
        touch_shared(event, lane, tainted);
    }
    if (tainted) {
        wm_warp_taints_of(warp)->operand_lanes &= ~event->mask;
    }
    return true;
}

static bool may_be_undefined(const wm_copy_event *event) {
    const wm_warp *warp = event->culprit.warp;
    const uint64_t offset = wm_window_offset(event->from);
    if (is_global(event->from)) {
        return wm_written_has_any(wm_region_at(warp->launch->emu, event->from), offset,
                                  offset + event->bytes, false);
    }
    return wm_window_of(event->from) == WM_WINDOW_SHARED
               ? wm_shadow_of(warp->block)->unwritten != 0 ||
                     wm_taints_of(warp->block)->shared.count > 0
               : wm_warp_taints_of(warp)->tainted_stacks != 0;
}

static void hear_copy(const wm_copy_event *event) {
    const wm_culprit culprit = event->culprit;
    if (!may_be_undefined(event) || !wm_is_checking(culprit.warp->launch->emu)) {
        return;
    }
    for (uint32_t byte = 0; byte < event->bytes; byte++) {
        write_byte(culprit, event->to + byte,
                   event->from == 0 ? (wm_taint){0} : read_byte(culprit, event->from + byte));
    }
}

static bool hear_meeting(const wm_meeting_event *event) {
    if ((event->absent != 0 || wm_holds_taint(event->warp)) &&
        wm_is_checking(event->warp->launch->emu)) {
        wm_derive_meeting(event);
    }
    return true;
}

static void check_use(wm_warp *warp, const wm_op *op, wm_slot slot, uint32_t lanes,
                      const char *does) {
    lanes &= wm_tainted_lanes(warp, slot);
    if (lanes != 0) {
        const wm_culprit culprit = {warp, op, wm_first_lane(lanes)};
        const wm_taint taint = wm_taint_of(warp, slot, culprit.lane);
        wm_taint_report(culprit, &taint.origin, does);
    }
}

/* A thread's own stack sends no event with addresses. */
static void touch_stacks(wm_warp *warp, const wm_op *op, uint32_t mask, bool tainted) {
    const bool stores = op->source->accesses[0].kind == WM_ACCESS_STORE;
    WM_EACH_LANE (lane, tainted ? mask : mask & wm_warp_taints_of(warp)->tainted_stacks) {
        const lane_access access = {
            {warp, op, lane},
            wm_generic_address(op->source->spaces[0],
                               wm_read(warp, op->in[0], lane) + op->displacement),
            op->detail};
        if (!wm_is_inside(access.place - wm_window_base(WM_WINDOW_LOCAL), access.bytes,
                          warp->launch->kernel->local_bytes)) {
            continue;
        }
        if (stores) {
            store(&access, tainted);
        } else {
            load(&access);
        }
    }
}

static void note_operands(wm_warp *warp, const wm_op *op, uint32_t mask) {
    wm_warp_taints *own = wm_warp_taints_of(warp);
    own->operand_lanes = 0;
    for (size_t i = 1; i < op->in_count; i++) {
        const uint32_t lanes = wm_tainted_lanes(warp, op->in[i]) & mask;
        own->operand =
            lanes == 0 ? own->operand : wm_taint_of(warp, op->in[i], wm_first_lane(lanes));
        own->operand_lanes |= lanes;
    }
}

/* Of an operation that does more than work on registers. Its events add to its results' taints. */
static void step_with_effect(wm_warp *warp, const wm_op *op, uint32_t mask) {
    const wm_ptx_unit unit = op->source->unit;
    const wm_access_kind kind = op->source->accesses[0].kind;
    const bool has_values = unit == WM_PTX_UNIT_ACCESS || unit == WM_PTX_UNIT_MATRIX_ACCESS ||
                            unit == WM_PTX_UNIT_CONTROL;
    const size_t steering = unit == WM_PTX_UNIT_GROUP_PRODUCT ? 0 : has_values ? 1 : op->in_count;
    for (size_t i = 0; i < steering; i++) {
        check_use(warp, op, op->in[i], mask,
                  kind == WM_ACCESS_NONE ? "branches on it" : "takes an address from it");
    }
    if (kind == WM_ACCESS_ATOMIC) {
        note_operands(warp, op, mask);
    }
    for (size_t i = 0; i < op->out_count; i++) {
        wm_taint_forget(warp, op->out[i], mask);
    }
    if (unit == WM_PTX_UNIT_ACCESS && kind != WM_ACCESS_ATOMIC) {
        touch_stacks(warp, op, mask, kind == WM_ACCESS_STORE && stores_taint(warp, op));
    }
    /* A function's registers end with it, or a recursive caller's take their place. */
    const wm_emu_routine *routine = &warp->launch->kernel->routines[op->routine];
    const bool returns = op->source->opcode == WM_PTX_RET && warp->path->depth > 0;
    for (size_t i = 0; returns && i < routine->register_count; i++) {
        wm_taint_forget(warp, routine->registers[i], mask);
    }
}

static void hear_step(wm_warp *warp, const wm_op *op, uint32_t active, uint32_t mask) {
    if (op->source == NULL) {
        return;
    }
    const wm_slot guard = {.offset = op->guard, .bits = 1};
    const wm_ptx_unit unit = op->source->unit;
    if (wm_ptx_class_of(op->source) != WM_PTX_CLASS_ARITHMETIC && unit != WM_PTX_UNIT_ADDRESS &&
        unit != WM_PTX_UNIT_SPACE_TEST && unit != WM_PTX_UNIT_MATRIX) {
        check_use(warp, op, guard, active, "branches on it");
        if (unit != WM_PTX_UNIT_COLLECTIVE) {
            step_with_effect(warp, op, mask);
        }
        return;
    }
    const uint32_t doubtful = wm_tainted_lanes(warp, guard) & active;
    const wm_taint choice =
        doubtful == 0 ? (wm_taint){0} : wm_taint_of(warp, guard, wm_first_lane(doubtful));
    wm_derive_results(warp, op, mask);
    WM_EACH_LANE (lane, doubtful) {
        give_results((wm_culprit){warp, op, lane}, wm_taint_smear(choice));
    }
}

const wm_observer wm_undefined_observer = {.end_launch = end_launch,
                                           .create_block = create_block,
                                           .start_block = wm_taints_start_block,
                                           .global = hear_global,
                                           .shared = hear_shared,
                                           .meeting = hear_meeting,
                                           .copy = hear_copy,
                                           .step = hear_step};
