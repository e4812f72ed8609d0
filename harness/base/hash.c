#include "base/hash.h"

#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    CHAINS = 4,
    LONG_BYTES = 4096
};

uint64_t wm_hash_number(uint64_t hash, uint64_t number) {
    return wm_mix(hash + WM_GOLDEN_RATIO + wm_mix(number));
}

uint64_t wm_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    hash = wm_hash_number(hash, size);
    if (size >= LONG_BYTES) {
        /* Independent chains, which the CPU overlaps. */
        uint64_t chains[CHAINS] = {1, 2, 3, 4};
        for (; size >= sizeof chains; size -= sizeof chains, next += sizeof chains) {
#pragma GCC unroll 4
            for (size_t i = 0; i < CHAINS; i++) {
                uint64_t word;
                memcpy(&word, next + i * sizeof word, sizeof word);
                chains[i] = wm_mix(chains[i] + WM_GOLDEN_RATIO) ^ word;
            }
        }
        for (size_t i = 0; i < CHAINS; i++) {
            hash = wm_hash_number(hash, chains[i]);
        }
    }
    for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), next += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        hash = wm_hash_number(hash, word);
    }
    uint64_t tail = 0;
    if (size > 0) {
        memcpy(&tail, next, size);
    }
    return wm_hash_number(hash, tail);
}

uint64_t wm_hash_text(uint64_t hash, const char *text) {
    return wm_hash_bytes(hash, text, strlen(text));
}

wm_hash_hex wm_hash_format(uint64_t hash) {
    wm_hash_hex hex;
    snprintf(hex.text, sizeof hex.text, "%016" PRIx64, hash);
    return hex;
}
