/* One warp at one access: its sectors, its window and its pattern. */
#include "base/bits.h"
#include "locality/walk.h"
#include "ptx/semantics/matrix.h"

enum {
    WORD_BYTES = 4,
    RUN_BYTES = 4096,
    MOST_BULK_BYTES = 1 << 20 /* more than any shared memory */
};

static double weight_of(const wm_walk *walk) {
    return walk->weight * walk->scale;
}

static void add_vote(wm_locality_access *access, wm_pattern seen) {
    for (size_t i = 0; i < access->pattern_count; i++) {
        wm_pattern *known = &access->patterns[i];
        if (known->kind == seen.kind && known->stride == seen.stride &&
            known->in_pieces == seen.in_pieces) {
            known->votes += seen.votes;
            return;
        }
    }
    if (access->pattern_count < WM_LOCALITY_PATTERNS) {
        access->patterns[access->pattern_count++] = seen;
    }
}

/* By the step that at least half of the pairs of neighbouring active lanes take. */
static wm_pattern classify(const uint64_t *addresses, uint32_t lanes, uint32_t bytes,
                           const wm_footprint *footprint) {
    int64_t steps[WM_WARP_SIZE];
    uint32_t count = 0;
    uint32_t before = (uint32_t)__builtin_ctz(lanes);
    WM_EACH_LANE (lane, lanes & (lanes - 1)) {
        steps[count++] = (int64_t)(addresses[lane] - addresses[before]);
        before = lane;
    }
    for (uint32_t candidate = 0; candidate < count && candidate <= count / 2; candidate++) {
        uint32_t agreeing = 0;
        for (uint32_t i = 0; i < count; i++) {
            agreeing += steps[i] == steps[candidate];
        }
        if (2 * agreeing >= count) {
            const bool wasteful =
                footprint->sector_count > wm_divide_up(footprint->bytes, WM_SECTOR_BYTES);
            const bool misaligned = steps[candidate] == bytes && agreeing == count && wasteful;
            return (wm_pattern){.kind = misaligned ? WM_PATTERN_MISALIGNED : WM_PATTERN_STRIDED,
                                .stride = steps[candidate] / bytes,
                                .in_pieces = agreeing < count};
        }
    }
    return (wm_pattern){.kind = count == 0 ? WM_PATTERN_ONE_LANE : WM_PATTERN_IRREGULAR};
}

static void add_footprint(wm_walk *walk, wm_locality_access *access,
                          const wm_footprint *footprint) {
    wm_walk_charge(walk, 1 + footprint->line_count / 4);
    access->sums.sectors += weight_of(walk) * footprint->sector_count;
    if (access->kind == WM_ACCESS_LOAD) {
        wm_reuse_load(&walk->reuse, footprint, !access->instruction->passes_l1, weight_of(walk),
                      &walk->kernel->reuse);
    }
}

static void add_lanes(wm_walk *walk, wm_locality_access *access, const uint64_t *addresses,
                      uint32_t lanes, uint32_t bytes) {
    const double weight = weight_of(walk);
    wm_request_sums *sums = &access->sums;
    wm_footprint footprint;
    wm_traffic_global(addresses, lanes, bytes, &footprint);
    add_footprint(walk, access, &footprint);
    if (weight == 0) {
        return;
    }
    const uint64_t window = addresses[__builtin_ctz(lanes)] / WM_SECTOR_BYTES * WM_SECTOR_BYTES;
    uint32_t inside = 0;
    WM_EACH_LANE (lane, lanes) {
        if (addresses[lane] - window < WM_LINE_BYTES) {
            sums->graph[(addresses[lane] - window) / WORD_BYTES] += weight;
            inside++;
        }
    }
    sums->requests += weight;
    sums->lane_requests += weight;
    sums->window_shares += weight * inside / __builtin_popcount(lanes);
    wm_pattern pattern = classify(addresses, lanes, bytes, &footprint);
    pattern.votes = weight * __builtin_popcount(lanes);
    add_vote(access, pattern);
}

static void add_run(wm_walk *walk, wm_locality_access *access, uint64_t address, uint64_t bytes) {
    while (bytes > 0) {
        const uint32_t piece = (uint32_t)wm_min(bytes, RUN_BYTES - address % RUN_BYTES);
        wm_footprint footprint;
        wm_traffic_run(address, piece, &footprint);
        add_footprint(walk, access, &footprint);
        address += piece;
        bytes -= piece;
    }
}

/* Adds the rows of a box that lie inside the tensor, from `axis` down. False if there are none. */
static bool add_box(wm_walk *walk, wm_locality_access *access, const wm_tensor *tensor,
                    const int64_t *corner, uint32_t axis, uint64_t address) {
    const int64_t far = corner[axis] + tensor->box[axis];
    const uint64_t begin = corner[axis] < 0 ? 0 : (uint64_t)corner[axis];
    const uint64_t end = far < 0 ? 0 : wm_min((uint64_t)far, tensor->extents[axis]);
    if (axis == 0 && begin < end) {
        add_run(walk, access, address + begin * tensor->element_bytes,
                (end - begin) * tensor->element_bytes);
        return true;
    }
    bool any = false;
    for (uint64_t i = begin; axis > 0 && i < end && walk->steps <= walk->limit; i++) {
        any |= add_box(walk, access, tensor, corner, axis - 1,
                       address + i * tensor->strides[axis - 1]);
    }
    return any;
}

static bool read_lane(const wm_frame *frame, const wm_ptx_operand *operand, uint32_t lane,
                      int64_t *value) {
    wm_lanes spare;
    const wm_lanes *read = wm_frame_read(frame, operand, WM_PTX_S32, &spare);
    *value = wm_sign_extend(read->of[lane], 32);
    return (read->known >> lane) & 1;
}

/* These two return false if something is not known, and set *moves if global memory is reached. */
static bool add_tensor(const wm_frame *frame, wm_locality_access *access, uint32_t lane,
                       uint64_t map, bool *moves) {
    const wm_ptx_operand *operand = wm_global_operand(access->instruction);
    const uint64_t place = map & wm_low_bits(WM_SPACE_SHIFT);
    wm_tensor_map encoded;
    wm_tensor tensor;
    int64_t corner[WM_TENSOR_RANK] = {0};
    bool known =
        wm_recorded_argument(frame->walk->launch, place >> WM_VARIABLE_SHIFT,
                             place & wm_low_bits(WM_VARIABLE_SHIFT), &encoded, sizeof encoded) &&
        wm_tensor_decode(&encoded, &tensor) && tensor.rank == operand->count;
    for (uint32_t i = 0; known && i < tensor.rank; i++) {
        known = read_lane(frame, &operand->items[i], lane, &corner[i]);
    }
    *moves =
        known && add_box(frame->walk, access, &tensor, corner, tensor.rank - 1, tensor.address);
    return known;
}

static bool add_bulk(const wm_frame *frame, wm_locality_access *access, uint32_t lane,
                     uint64_t address, bool *moves) {
    int64_t bytes = 0;
    const bool known = read_lane(frame, &access->instruction->operands[2], lane, &bytes) &&
                       (uint64_t)bytes <= MOST_BULK_BYTES;
    *moves = known && bytes > 0;
    add_run(frame->walk, access, address, *moves ? (uint64_t)bytes : 0);
    return known;
}

/* Each lane's bulk copy is a request of its own. */
static void add_copies(const wm_frame *frame, wm_locality_access *access,
                       const wm_lanes *addresses) {
    const double weight = weight_of(frame->walk);
    WM_EACH_LANE (lane, frame->lanes) {
        bool moves = false;
        const bool known = ((addresses->known >> lane) & 1) &&
                           (access->instruction->opcode == WM_PTX_CP_BULK ? add_bulk : add_tensor)(
                               frame, access, lane, addresses->of[lane], &moves);
        access->sums.unknown_requests += known ? 0 : weight;
        access->sums.requests += moves ? weight : 0;
        add_vote(access, (wm_pattern){.kind = WM_PATTERN_BULK, .votes = weight});
    }
}

/* A cp.async may be told to read nothing: by a size of 0, or by a predicate. */
static uint32_t reading_lanes(const wm_frame *frame, wm_locality_access *access) {
    const wm_ptx_instruction *instruction = access->instruction;
    if (instruction->operand_count <= 3U + WM_PTX_HAS(instruction, CACHE_HINT)) {
        return frame->lanes;
    }
    const wm_ptx_operand *operand = &instruction->operands[3];
    const bool ignores = operand->kind == WM_PTX_OPERAND_REGISTER &&
                         frame->routine->function->registers[operand->index].type == WM_PTX_PRED;
    wm_lanes spare;
    const wm_lanes *given = wm_frame_read(frame, operand, WM_PTX_U32, &spare);
    uint32_t lanes = frame->lanes;
    WM_EACH_LANE (lane, frame->lanes & given->known) {
        lanes ^= (uint32_t)(ignores ? given->of[lane] & 1 : (uint32_t)given->of[lane] == 0) << lane;
    }
    access->conditional |= (lanes & ~given->known) != 0;
    return lanes;
}

static uint32_t global_lanes(const wm_frame *frame, const wm_ptx_operand *operand,
                             const wm_lanes *addresses) {
    const wm_ptx_variable *variables = frame->walk->launch->kernel->module->ptx.variables;
    uint32_t lanes = frame->lanes;
    WM_EACH_LANE (lane, frame->lanes & addresses->known) {
        lanes ^= (uint32_t)(addresses->of[lane] >> WM_SPACE_SHIFT != 0) << lane;
    }
    return operand->kind == WM_PTX_OPERAND_VARIABLE &&
                   variables[operand->index].space != WM_PTX_GLOBAL
               ? 0
               : lanes;
}

/* wmma moves a fragment in several requests. All lanes give it one address and one stride. */
static void add_fragment(const wm_frame *frame, wm_locality_access *access, uint32_t lanes,
                         const wm_lanes *starts) {
    const wm_ptx_instruction *instruction = access->instruction;
    const wm_fragment fragment = wm_fragment_moved(instruction);
    const uint32_t first = (uint32_t)__builtin_ctz(lanes);
    int64_t stride = wm_fragment_width(&fragment);
    if (instruction->operand_count == 3 &&
        !read_lane(frame, &instruction->operands[2], first, &stride)) {
        access->sums.unknown_requests += weight_of(frame->walk);
        return;
    }
    wm_fragment_request request;
    for (uint32_t i = 0; wm_fragment_request_at(&fragment, i, &request); i++) {
        uint64_t addresses[WM_WARP_SIZE];
        for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
            addresses[lane] =
                starts->of[first] + wm_fragment_offset(&fragment, &request, lane, (uint32_t)stride);
        }
        add_lanes(frame->walk, access, addresses, UINT32_MAX, request.bytes);
    }
}

void wm_frame_request(const wm_frame *frame, wm_locality_access *access) {
    const wm_ptx_instruction *instruction = access->instruction;
    const wm_ptx_operand *operand = wm_global_operand(instruction);
    if (operand == NULL) {
        access->sums.unknown_requests += weight_of(frame->walk);
        return;
    }
    wm_lanes spare;
    const wm_lanes *addresses = wm_frame_read(frame, operand, WM_PTX_U64, &spare);
    access->conditional |= frame->doubtful != 0;
    if (instruction->opcode == WM_PTX_CP_BULK || instruction->opcode == WM_PTX_CP_TENSOR) {
        add_copies(frame, access, addresses);
        return;
    }
    const bool copies = instruction->opcode == WM_PTX_CP_ASYNC;
    const uint32_t lanes =
        copies ? reading_lanes(frame, access) : global_lanes(frame, operand, addresses);
    const uint64_t bytes =
        copies ? instruction->operands[2].value : wm_ptx_access_bytes(instruction);
    if ((lanes & ~addresses->known) != 0 || bytes == 0 || bytes > WM_SECTOR_BYTES) {
        access->sums.unknown_requests += weight_of(frame->walk);
    } else if (lanes != 0 && instruction->unit == WM_PTX_UNIT_MATRIX_ACCESS) {
        add_fragment(frame, access, lanes, addresses);
    } else if (lanes != 0) {
        add_lanes(frame->walk, access, addresses->of, lanes, (uint32_t)bytes);
    }
}
