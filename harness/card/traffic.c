#include "card/traffic.h"

#include "base/bits.h"
#include "base/sizes.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

enum {
    LEADER_BITS = 12,
    NEAR_BYTES = 16384,
    SECTORS_PER_LINE = WM_LINE_BYTES / WM_SECTOR_BYTES,
    BANK_BYTES = 4
};

/* Lanes that lie near the first need no hashing, and no lane waits for what another has stored.
 * Only entries that have just been written are read. */
static bool find_near_footprint(const uint64_t *addresses, uint32_t mask, uint32_t bytes,
                                wm_footprint *footprint) {
    const uint64_t start =
        (addresses[__builtin_ctz(mask)] & ~(uint64_t)(WM_LINE_BYTES - 1)) - NEAR_BYTES / 2;
    uint32_t offsets[WM_WARP_SIZE];
    uint32_t count = 0;
    WM_EACH_LANE (lane, mask) {
        if (addresses[lane] - start >= NEAR_BYTES) {
            return false;
        }
        offsets[count++] = (uint32_t)(addresses[lane] - start);
    }
    uint8_t first_at[NEAR_BYTES];
    uint8_t first_in_line[NEAR_BYTES / WM_LINE_BYTES];
    uint8_t touched[NEAR_BYTES / WM_SECTOR_BYTES] = {0};
    for (uint32_t i = count; i-- > 0;) {
        first_at[offsets[i]] = first_in_line[offsets[i] / WM_LINE_BYTES] = (uint8_t)i;
        touched[offsets[i] / WM_SECTOR_BYTES] = 1;
    }
    uint32_t distinct = 0;
    uint32_t leaders = 0;
    for (uint32_t i = 0; i < count; i++) {
        distinct += first_at[offsets[i]] == i;
        leaders |= (uint32_t)(first_in_line[offsets[i] / WM_LINE_BYTES] == i) << i;
    }
    footprint->bytes = distinct * bytes;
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
    uint32_t distinct = 0;
    uint8_t places[256] = {0}; /* a hash table of 1 + each line's index */
    WM_EACH_LANE (lane, mask) {
        const uint64_t line = addresses[lane] / WM_LINE_BYTES;
        size_t slot = (line * GOLDEN_RATIO) >> 56;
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
        distinct += (before & wanted) == 0 ? bytes : 0;
    }
    footprint->line_count = count;
    footprint->sector_count = sectors;
    footprint->bytes = distinct;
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

void wm_traffic_find_leaders(const uint64_t keys[WM_WARP_SIZE], uint32_t mask,
                             uint8_t leaders[WM_WARP_SIZE]) {
    /* Each slot that is read has just been written, so the table needs no clearing. */
    uint8_t table[1 << LEADER_BITS];
    uint16_t slots[WM_WARP_SIZE];
    while (mask != 0) {
        WM_EACH_LANE (lane, mask) {
            slots[lane] = (uint16_t)(keys[lane] * GOLDEN_RATIO >> (64 - LEADER_BITS));
            table[slots[lane]] = (uint8_t)lane;
        }
        uint32_t displaced = 0;
        WM_EACH_LANE (lane, mask) {
            leaders[lane] = table[slots[lane]];
            displaced |= (uint32_t)(keys[leaders[lane]] != keys[lane]) << lane;
        }
        mask = displaced;
    }
}

/* The most distinct words in one bank. Aligned wide accesses overlap wholly or not at all, so each
 * lane's first word speaks for its others. */
static uint32_t deepest_bank(const uint32_t *offsets, uint32_t mask) {
    uint64_t words[WM_WARP_SIZE];
    uint32_t banks = 0;
    uint32_t shared = 0;
    WM_EACH_LANE (lane, mask) {
        words[lane] = offsets[lane] / BANK_BYTES;
        shared |= banks & 1U << words[lane] % WM_SHARED_BANKS;
        banks |= 1U << words[lane] % WM_SHARED_BANKS;
    }
    if (shared == 0) {
        return 1;
    }
    uint8_t leaders[WM_WARP_SIZE];
    uint8_t depths[WM_SHARED_BANKS] = {0};
    uint8_t deepest = 1;
    wm_traffic_find_leaders(words, mask, leaders);
    WM_EACH_LANE (lane, mask) {
        uint8_t *depth = &depths[words[lane] % WM_SHARED_BANKS];
        *depth = (uint8_t)(*depth + (leaders[lane] == lane));
    }
    for (size_t bank = 0; bank < WM_SHARED_BANKS; bank++) {
        deepest = depths[bank] > deepest ? depths[bank] : deepest;
    }
    return deepest;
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
