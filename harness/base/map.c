#include "base/map.h"

#include "base/hash.h"
#include "base/random.h"
#include "base/sizes.h"

#include <string.h>

/* A number's key is this mark, with the number in place of a length. */
static const char number_mark[] = "";

struct wm_map_entry {
    const char *key;
    uint64_t length;
    uint64_t value;
};

static struct wm_map_entry *place_of(const wm_map *map, const char *key, size_t length) {
    const bool number = key == number_mark;
    for (uint64_t probe = number ? wm_mix(length) : wm_hash_bytes(0, key, length);; probe++) {
        struct wm_map_entry *entry = &map->entries[probe & (map->capacity - 1)];
        if (entry->key == NULL ||
            (entry->length == length && (number || memcmp(entry->key, key, length) == 0))) {
            return entry;
        }
    }
}

uint64_t *wm_map_find(const wm_map *map, const char *key, size_t length) {
    if (map->count == 0) {
        return NULL;
    }
    struct wm_map_entry *entry = place_of(map, key, length);
    return entry->key == NULL ? NULL : &entry->value;
}

static void enlarge(wm_map *map, wm_arena *arena) {
    wm_map larger = {.capacity = wm_max(2 * map->capacity, 32), .count = map->count};
    larger.entries = wm_arena_claim(arena, larger.capacity, sizeof *larger.entries);
    for (size_t i = 0; i < map->capacity; i++) {
        const struct wm_map_entry *entry = &map->entries[i];
        if (entry->key != NULL) {
            *place_of(&larger, entry->key, entry->length) = *entry;
        }
    }
    *map = larger;
}

uint64_t *wm_map_insert(wm_map *map, wm_arena *arena, const char *key, size_t length) {
    if (2 * map->count >= map->capacity) {
        enlarge(map, arena);
    }
    struct wm_map_entry *entry = place_of(map, key, length);
    if (entry->key == NULL) {
        *entry = (struct wm_map_entry){.key = key, .length = length};
        map->count++;
    }
    return &entry->value;
}

uint64_t *wm_map_find_number(const wm_map *map, uint64_t key) {
    return wm_map_find(map, number_mark, key);
}

uint64_t *wm_map_insert_number(wm_map *map, wm_arena *arena, uint64_t key) {
    return wm_map_insert(map, arena, number_mark, key);
}
