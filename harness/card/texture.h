/* What a texture object reads, and how. Users' programs are compiled with this file, so it includes
 * no other of ours. */
#ifndef WM_CARD_TEXTURE_H
#define WM_CARD_TEXTURE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WM_TEXTURE_LINEAR,
    WM_TEXTURE_PITCHED,
    WM_TEXTURE_ARRAY /* laid out as the card likes; filled from the pitched memory at `address` */
} wm_texture_layout;

/* These two are numbered as CUDA's are. */
typedef enum {
    WM_TEXEL_SIGNED,
    WM_TEXEL_UNSIGNED,
    WM_TEXEL_REAL
} wm_texel_kind;

typedef enum {
    WM_EDGE_WRAP,
    WM_EDGE_CLAMP,
    WM_EDGE_MIRROR,
    WM_EDGE_BORDER
} wm_texture_edge;

typedef struct {
    uint64_t address;
    uint64_t width;  /* in texels */
    uint64_t height; /* 0 in one dimension */
    uint64_t pitch;  /* in bytes */
    uint64_t depth;  /* of an array: its slices or layers, which lie end to end; or 0 */
    wm_texture_layout layout;
    wm_texel_kind kind;
    uint32_t channels;      /* 1, 2 or 4 */
    uint32_t channel_bytes; /* 1, 2 or 4 */
    wm_texture_edge edges[3];
    float border[4];
    bool layered;
    bool filtered;   /* linearly */
    bool normalised; /* coordinates run from 0 to 1 */
    bool as_reals;   /* integers are read as a share of their largest value */
} wm_texture;

#endif
