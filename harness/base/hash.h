/* A 64-bit digest that tells contents apart. It is no defence against a forger. */
#ifndef WM_BASE_HASH_H
#define WM_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Each continues the digest `hash`, which starts as 0. */
uint64_t wm_hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t wm_hash_text(uint64_t hash, const char *text);
uint64_t wm_hash_number(uint64_t hash, uint64_t number);

typedef struct {
    char text[17];
} wm_hash_hex;

wm_hash_hex wm_hash_format(uint64_t hash);

#endif
