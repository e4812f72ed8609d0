#include "card/traffic.h"

#include "base/bits.h"
#include "base/sizes.h"

enum {
    LEADER_BITS = 12,
    NEAR_BYTES = 16384,
    SECTORS_PER_LINE = WM_LINE_BYTES / WM_SECTOR_BYTES,
    BANK_BYTES = 4
};

/* With the address of the first active one. */
static const uint64_t *fill_idle_lanes(const uint64_t *addresses, uint32_t mask, uint64_t *filled) {
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        filled[lane] = addresses[(mask >> lane) & 1 ? lane : (uint32_t)__builtin_ctz(mask)];
    }
    return filled;
}

/* Lanes that lie near the first need no hashing, and no lane waits for what another has stored.
 * Only entries that have just been written are read. */
static bool find_near_footprint(const uint64_t *addresses, uint32_t mask, uint32_t bytes,
                                wm_footprint *footprint) {
    const uint64_t start =
        (addresses[__builtin_ctz(mask)] & ~(uint64_t)(WM_LINE_BYTES - 1)) - NEAR_BYTES / 2;
    uint64_t filled[WM_WARP_SIZE];
    const uint64_t *all = mask == UINT32_MAX ? addresses : fill_idle_lanes(addresses, mask, filled);
    uint16_t offsets[WM_WARP_SIZE];
    uint64_t apart = 0;
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        apart |= all[lane] - start;
        offsets[lane] = (uint16_t)(all[lane] - start);
    }
    if (apart >= NEAR_BYTES) {
        return false;
    }
    /* Earlier lanes store last, and so win. */
    uint8_t first_at[NEAR_BYTES];
    uint32_t first_in_line[NEAR_BYTES / WM_LINE_BYTES]; /* as a mask */
    uint8_t touched[NEAR_BYTES / WM_SECTOR_BYTES] = {0};
#pragma GCC unroll 32
    for (uint32_t lane = WM_WARP_SIZE; lane-- > 0;) {
        const size_t offset = offsets[lane];
        first_at[offset] = (uint8_t)lane;
        first_in_line[offset / WM_LINE_BYTES] = 1U << lane;
        touched[offset / WM_SECTOR_BYTES] = 1;
    }
    uint32_t firsts = 0;
    uint32_t leaders = 0;
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        firsts |= (uint32_t)(first_at[offsets[lane]] == lane) << lane;
        leaders |= first_in_line[offsets[lane] / WM_LINE_BYTES];
    }
    /* Idle lanes before the first active one have taken its place. */
    footprint->repeats = mask & (mask - 1) & ~firsts;
    footprint->bytes = (uint32_t)__builtin_popcount(firsts) * bytes;
    footprint->line_count = footprint->sector_count = 0;
    WM_EACH_LANE (i, leaders) {
        const size_t line = offsets[i] / WM_LINE_BYTES;
        const uint8_t *own = &touched[line * SECTORS_PER_LINE];
        const uint8_t sectors = (uint8_t)(own[0] | own[1] << 1 | own[2] << 2 | own[3] << 3);
        footprint->lines[footprint->line_count] = (start + line * WM_LINE_BYTES) / WM_LINE_BYTES;
        footprint->sectors[footprint->line_count++] = sectors;
        footprint->sector_count += wm_sector_count(sectors);
    }
    return true;
}

void wm_traffic_global(const uint64_t addresses[WM_WARP_SIZE], uint32_t mask, uint32_t bytes,
                       wm_footprint *footprint) {
    if (mask != 0 && find_near_footprint(addresses, mask, bytes, footprint)) {
        return;
    }
    uint32_t used[WM_WARP_SIZE][SECTORS_PER_LINE] = {{0}}; /* a bit for each byte */
    const uint32_t run = (uint32_t)wm_low_bits(bytes);
    uint32_t count = 0;
    uint32_t sectors = 0;
    uint32_t repeats = 0;
    uint8_t places[256] = {0}; /* a hash table of 1 + each line's index */
    WM_EACH_LANE (lane, mask) {
        const uint64_t line = addresses[lane] / WM_LINE_BYTES;
        size_t slot = (line * WM_GOLDEN_RATIO) >> 56;
        while (places[slot] != 0 && footprint->lines[places[slot] - 1] != line) {
            slot = (slot + 1) % WM_COUNT(places);
        }
        footprint->lines[count] = line;
        footprint->sectors[count] = 0;
        count += places[slot] == 0;
        const uint32_t after = places[slot] = places[slot] == 0 ? (uint8_t)count : places[slot];
        const uint32_t sector = addresses[lane] / WM_SECTOR_BYTES % SECTORS_PER_LINE;
        const uint32_t wanted = run << (addresses[lane] % WM_SECTOR_BYTES);
        const bool fresh = ((footprint->sectors[after - 1] >> sector) & 1) == 0;
        const uint32_t before = used[after - 1][sector];
        footprint->sectors[after - 1] |= (uint8_t)(1U << sector);
        used[after - 1][sector] = before | wanted;
        sectors += fresh;
        repeats |= (uint32_t)((before & wanted) != 0) << lane;
    }
    footprint->line_count = count;
    footprint->sector_count = sectors;
    footprint->repeats = repeats;
    footprint->bytes = (uint32_t)__builtin_popcount(mask & ~repeats) * bytes;
}

void wm_traffic_run(uint64_t address, uint32_t bytes, wm_footprint *footprint) {
    const uint64_t first = address / WM_SECTOR_BYTES;
    const uint64_t last = (address + bytes - 1) / WM_SECTOR_BYTES;
    const uint32_t count = (uint32_t)(last / SECTORS_PER_LINE - first / SECTORS_PER_LINE + 1);
    for (uint32_t i = 0; i < count; i++) {
        footprint->lines[i] = first / SECTORS_PER_LINE + i;
        footprint->sectors[i] = 0xf;
    }
    footprint->sectors[0] &= (uint8_t)(0xfU << (first % SECTORS_PER_LINE));
    footprint->sectors[count - 1] &= (uint8_t)(0xfU >> (3 - last % SECTORS_PER_LINE));
    footprint->line_count = count;
    footprint->sector_count = (uint32_t)(last - first + 1);
    footprint->bytes = bytes;
    footprint->repeats = 0;
}

static bool pairs_agree(const uint32_t *offsets, uint32_t mask, uint32_t distance) {
    WM_EACH_LANE (lane, mask) {
        const uint32_t partner = lane ^ distance;
        if (((mask >> partner) & 1) && offsets[lane] != offsets[partner]) {
            return false;
        }
    }
    return true;
}

/* The lanes that stand for the distinct keys. */
static uint32_t find_distinct(const uint64_t keys[WM_WARP_SIZE], uint32_t mask) {
    /* Each slot that is read has just been written, so the table needs no clearing. */
    uint8_t table[1 << LEADER_BITS];
    uint16_t slots[WM_WARP_SIZE];
    uint32_t leaders = 0;
    while (mask != 0) {
        WM_EACH_LANE (lane, mask) {
            slots[lane] = (uint16_t)(keys[lane] * WM_GOLDEN_RATIO >> (64 - LEADER_BITS));
            table[slots[lane]] = (uint8_t)lane;
        }
        uint32_t displaced = 0;
        WM_EACH_LANE (lane, mask) {
            const uint32_t leader = table[slots[lane]];
            leaders |= 1U << leader;
            displaced |= (uint32_t)(keys[leader] != keys[lane]) << lane;
        }
        mask = displaced;
    }
    return leaders;
}

uint32_t wm_traffic_addresses(const uint32_t offsets[WM_WARP_SIZE], uint32_t mask) {
    uint64_t keys[WM_WARP_SIZE];
    WM_EACH_LANE (lane, mask) {
        keys[lane] = offsets[lane];
    }
    return (uint32_t)__builtin_popcount(find_distinct(keys, mask));
}

/* The wavefronts of a word for each lane, where no two lanes have the same. */
static uint32_t busiest_bank(const uint64_t addresses[WM_WARP_SIZE], uint32_t mask) {
    uint8_t depths[WM_SHARED_BANKS] = {0};
    uint8_t deepest = 1;
    WM_EACH_LANE (lane, mask) {
        depths[addresses[lane] / BANK_BYTES % WM_SHARED_BANKS]++;
    }
    for (size_t bank = 0; bank < WM_SHARED_BANKS; bank++) {
        deepest = depths[bank] > deepest ? depths[bank] : deepest;
    }
    return deepest;
}

const wm_footprint *wm_traffic_recall(wm_footprint_memo *memo,
                                      const uint64_t addresses[WM_WARP_SIZE], uint32_t mask,
                                      uint32_t bytes) {
    uint64_t filled[WM_WARP_SIZE];
    const uint64_t *restrict all =
        mask == UINT32_MAX ? addresses : fill_idle_lanes(addresses, mask, filled);
    uint64_t *restrict offsets = memo->offsets;
    const uint64_t line = all[0] / WM_LINE_BYTES;
    wm_footprint *footprint = &memo->footprint;
    uint64_t different = (memo->mask ^ mask) | (memo->bytes ^ bytes);
    for (size_t lane = 0; lane < WM_WARP_SIZE; lane++) {
        const uint64_t offset = all[lane] - line * WM_LINE_BYTES;
        different |= offset ^ offsets[lane];
        offsets[lane] = offset;
    }
    if (different != 0) {
        wm_traffic_global(addresses, mask, bytes, footprint);
        footprint->busiest_bank =
            bytes == BANK_BYTES ? busiest_bank(addresses, mask & ~footprint->repeats) : 0;
    }
    for (uint32_t i = 0; different == 0 && i < footprint->line_count; i++) {
        footprint->lines[i] += line - memo->line;
    }
    memo->line = line;
    memo->mask = mask;
    memo->bytes = bytes;
    return footprint;
}

/* The most distinct words in one bank. Aligned wide accesses overlap wholly or not at all, so each
 * lane's first word speaks for its others. */
static uint32_t deepest_bank(const uint32_t *offsets, uint32_t mask) {
    uint64_t words[WM_WARP_SIZE];
    uint32_t banks = 0;
    uint32_t shared = 0;
    WM_EACH_LANE (lane, mask) {
        const uint32_t bank = 1U << offsets[lane] / BANK_BYTES % WM_SHARED_BANKS;
        words[lane] = offsets[lane] & ~(uint32_t)(BANK_BYTES - 1);
        shared |= banks & bank;
        banks |= bank;
    }
    return shared == 0 ? 1 : busiest_bank(words, find_distinct(words, mask));
}

wm_bank_cost wm_traffic_shared(const uint32_t offsets[WM_WARP_SIZE], uint32_t mask, uint32_t bytes,
                               bool load) {
    uint32_t group = bytes <= BANK_BYTES ? WM_WARP_SIZE : WM_WARP_SIZE * BANK_BYTES / bytes;
    if (load && group < WM_WARP_SIZE &&
        (pairs_agree(offsets, mask, 1) || pairs_agree(offsets, mask, 2))) {
        group *= 2;
    }
    wm_bank_cost cost = {0};
    for (uint32_t first = 0; first < WM_WARP_SIZE; first += group) {
        const uint32_t members = mask & (uint32_t)(wm_low_bits(group) << first);
        if (members != 0) {
            const uint32_t depth = deepest_bank(offsets, members);
            cost.wavefronts += depth;
            cost.conflicts += depth - 1;
        }
    }
    return cost;
}
