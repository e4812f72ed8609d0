/* Texture objects, and fetches in up to three dimensions or from layers. */
#include "base/bits.h"
#include "base/real.h"
#include "base/sizes.h"
#include "emu/handlers.h"
#include "emu/memory/resolve.h"
#include "emu/observe/events.h"

#include <inttypes.h>
#include <math.h>

#define FARTHEST 0x1p40 /* in texels: farther coordinates are all alike to a float */

enum {
    CHANNELS = 4,
    SIDES = 3,
    WEIGHT_STEPS = 256 /* a card holds a filter's weights to eight bits */
};

void wm_emu_add_texture(wm_emu *emu, const wm_texture *texture, uint64_t *handle) {
    size_t index = 0;
    while (index < emu->texture_count && emu->textures[index].width != 0) {
        index++;
    }
    if (index == emu->texture_count) {
        WM_PUSH(&emu->arena, emu->textures, emu->texture_count, *texture);
    }
    emu->textures[index] = *texture;
    *handle = index + 1;
}

static wm_texture *find_texture(const wm_emu *emu, uint64_t handle) {
    return handle - 1 < emu->texture_count && emu->textures[handle - 1].width != 0
               ? &emu->textures[handle - 1]
               : NULL;
}

bool wm_emu_remove_texture(wm_emu *emu, uint64_t handle) {
    wm_texture *texture = find_texture(emu, handle);
    if (texture != NULL) {
        texture->width = 0;
    }
    return texture != NULL;
}

/* Where a coordinate falls: in a texel, or between one and the next. */
typedef struct {
    int64_t texel;
    double beyond; /* the weight of the next */
} position;

static position locate(const wm_texture *texture, uint32_t bits, bool whole, uint64_t size) {
    if (whole) {
        return (position){(int32_t)bits};
    }
    const double given = isnan(wm_f32_of(bits)) ? 0 : (double)wm_f32_of(bits);
    const double place =
        fmax(fmin(texture->normalised ? given * (double)size : given, FARTHEST), -FARTHEST);
    if (!texture->filtered) {
        return (position){(int64_t)floor(place)};
    }
    const double left = floor(place - 0.5);
    return (position){(int64_t)left, round((place - 0.5 - left) * WEIGHT_STEPS) / WEIGHT_STEPS};
}

/* False for the border. */
static bool bring_inside(wm_texture_edge edge, int64_t size, int64_t *texel) {
    const int64_t period = edge == WM_EDGE_MIRROR ? 2 * size : size;
    const int64_t wrapped = (*texel % period + period) % period;
    const bool inside = *texel >= 0 && *texel < size;
    if (edge == WM_EDGE_CLAMP) {
        *texel = inside ? *texel : *texel < 0 ? 0 : size - 1;
    } else {
        *texel = wrapped < size ? wrapped : period - 1 - wrapped;
    }
    return inside || edge != WM_EDGE_BORDER;
}

static bool gives_reals(const wm_texture *texture) {
    return texture->kind == WM_TEXEL_REAL || texture->as_reals;
}

/* As the 32 bits that a point fetch gives. */
static uint32_t read_channel(const wm_texture *texture, const uint8_t *texel, size_t channel) {
    const uint32_t width = 8 * texture->channel_bytes;
    uint64_t bits = 0;
    memcpy(&bits, texel + channel * texture->channel_bytes, texture->channel_bytes);
    if (texture->kind == WM_TEXEL_REAL) {
        return width == 32 ? (uint32_t)bits
                           : wm_bits_of_f32((float)wm_real_decode(WM_REAL_F16, bits));
    }
    const bool negative = texture->kind == WM_TEXEL_SIGNED && bits >> (width - 1) != 0;
    const int64_t value = (int64_t)bits - (negative ? INT64_C(1) << width : 0);
    const float most = (float)wm_low_bits(width - (texture->kind == WM_TEXEL_SIGNED));
    return texture->as_reals ? wm_bits_of_f32(fmaxf((float)value / most, -1)) : (uint32_t)value;
}

typedef struct {
    const wm_texture *texture;
    position places[SIDES];
    uint64_t sizes[SIDES];
    uint32_t bits[CHANNELS];
    double sums[CHANNELS];
} fetch;

static bool begin_fetch(wm_culprit culprit, fetch *own) {
    const wm_op *op = culprit.op;
    const uint64_t handle = wm_read(culprit.warp, op->in[0], culprit.lane);
    *own = (fetch){find_texture(culprit.warp->launch->emu, handle)};
    if (own->texture == NULL) {
        wm_fault(culprit, "reads through 0x%" PRIx64 ", which is no texture object", handle);
        return false;
    }
    uint64_t *sizes = own->sizes;
    sizes[0] = own->texture->width;
    sizes[1] = wm_max(own->texture->height, 1);
    sizes[2] = wm_max(own->texture->depth, 1);
    if (WM_PTX_HAS(op->source, A1D) || WM_PTX_HAS(op->source, A2D)) {
        const uint32_t layer =
            (uint32_t)wm_read(culprit.warp, op->in[1 + op->detail], culprit.lane);
        own->places[2].texel = (int64_t)wm_min(layer, sizes[2] - 1);
    }
    for (size_t side = 0; side < op->detail; side++) {
        own->places[side] =
            locate(own->texture, (uint32_t)wm_read(culprit.warp, op->in[1 + side], culprit.lane),
                   op->source->types[1] != WM_PTX_F32, sizes[side]);
    }
    return true;
}

/* Adds one of the texels round the position. Leaves *address 0 if it reads no memory. */
static bool add_corner(wm_culprit culprit, uint32_t corner, fetch *own, uint64_t *address) {
    const wm_texture *texture = own->texture;
    const uint32_t bytes = texture->channels * texture->channel_bytes;
    int64_t texels[SIDES];
    uint8_t *memory = NULL;
    double weight = 1;
    bool inside = true;
    *address = 0;
    for (uint32_t side = 0; side < SIDES; side++) {
        const bool next = (corner >> side) & 1;
        texels[side] = own->places[side].texel + next;
        weight *= next ? own->places[side].beyond : 1 - own->places[side].beyond;
        inside &= bring_inside(texture->edges[side], (int64_t)own->sizes[side], &texels[side]);
    }
    if (weight == 0) {
        return true;
    }
    if (inside) {
        *address = texture->address +
                   ((uint64_t)texels[2] * own->sizes[1] + (uint64_t)texels[1]) * texture->pitch +
                   (uint64_t)texels[0] * bytes;
        if (!wm_resolve_global(culprit, (wm_range){*address, bytes, bytes}, &memory)) {
            return false;
        }
    }
    for (size_t i = 0; i < texture->channels; i++) {
        own->bits[i] = memory != NULL         ? read_channel(texture, memory, i)
                       : gives_reals(texture) ? wm_bits_of_f32(texture->border[i])
                                              : 0;
        own->sums[i] += weight * (double)wm_f32_of(own->bits[i]);
    }
    return true;
}

/* Each corner of a filtered fetch is a request of its own. */
wm_control wm_run_texture(wm_warp *warp, const wm_op *op, uint32_t mask) {
    fetch fetches[WM_WARP_SIZE];
    uint64_t addresses[WM_WARP_SIZE];
    bool filtered = false;
    WM_EACH_LANE (lane, mask) {
        if (!begin_fetch((wm_culprit){warp, op, lane}, &fetches[lane])) {
            return WM_CONTROL_FAULT;
        }
        filtered |= fetches[lane].texture->filtered;
    }
    for (uint32_t corner = 0; corner < (filtered ? 1U << op->detail : 1); corner++) {
        wm_global_event event = {warp, op, WM_ACCESS_LOAD, 0, UINT32_MAX, addresses};
        WM_EACH_LANE (lane, mask) {
            const wm_texture *texture = fetches[lane].texture;
            if (!add_corner((wm_culprit){warp, op, lane}, corner, &fetches[lane],
                            &addresses[lane])) {
                return WM_CONTROL_FAULT;
            }
            event.mask |= (uint32_t)(addresses[lane] != 0) << lane;
            event.bytes =
                (uint32_t)wm_min(event.bytes, (uint64_t)texture->channels * texture->channel_bytes);
        }
        if (event.mask != 0 && !wm_emit_global(&event)) {
            return WM_CONTROL_FAULT;
        }
    }
    WM_EACH_LANE (lane, mask) {
        const fetch *own = &fetches[lane];
        for (size_t i = 0; i < CHANNELS; i++) {
            wm_write(warp, op->out[i], lane,
                     own->texture->filtered ? wm_bits_of_f32((float)own->sums[i]) : own->bits[i]);
        }
    }
    return WM_CONTROL_NEXT;
}
