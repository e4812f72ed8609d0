#include "base/map.h"

#include "base/hash.h"
#include "base/sizes.h"

#include <string.h>

struct wm_map_entry {
    const char *key;
    size_t length;
    uint64_t value;
};

static struct wm_map_entry *place_of(const wm_map *map, const char *key, size_t length) {
    for (uint64_t probe = wm_hash_bytes(0, key, length);; probe++) {
        struct wm_map_entry *entry = &map->entries[probe & (map->capacity - 1)];
        if (entry->key == NULL ||
            (entry->length == length && memcmp(entry->key, key, length) == 0)) {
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

static bool enlarge(wm_map *map, wm_arena *arena) {
    wm_map larger = {.capacity = wm_max(2 * map->capacity, 32), .count = map->count};
    larger.entries = wm_arena_take(arena, larger.capacity, sizeof *larger.entries);
    if (larger.entries == NULL) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        const struct wm_map_entry *entry = &map->entries[i];
        if (entry->key != NULL) {
            *place_of(&larger, entry->key, entry->length) = *entry;
        }
    }
    *map = larger;
    return true;
}

uint64_t *wm_map_insert(wm_map *map, wm_arena *arena, const char *key, size_t length) {
    if (2 * map->count >= map->capacity && !enlarge(map, arena)) {
        return NULL;
    }
    struct wm_map_entry *entry = place_of(map, key, length);
    if (entry->key == NULL) {
        *entry = (struct wm_map_entry){.key = key, .length = length};
        map->count++;
    }
    return &entry->value;
}

uint64_t *wm_map_insert_number(wm_map *map, wm_arena *arena, uint64_t key) {
    uint64_t *known = wm_map_find(map, (const char *)&key, sizeof key);
    const char *copy = known != NULL ? NULL : wm_arena_copy(arena, (const char *)&key, sizeof key);
    return copy == NULL ? known : wm_map_insert(map, arena, copy, sizeof key);
}
