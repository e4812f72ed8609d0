/* A hash table from text to a number. */
#ifndef WM_BASE_MAP_H
#define WM_BASE_MAP_H

#include "base/arena.h"

/* Starts as {0}. Keys are borrowed, and must outlive the map. */
typedef struct {
    struct wm_map_entry *entries;
    size_t capacity;
    size_t count;
} wm_map;

/* The key's value, or NULL. */
uint64_t *wm_map_find(const wm_map *map, const char *key, size_t length);

/* The key's value, added as 0 if it is new; NULL when memory runs out. The pointer holds until the
 * next insertion. */
uint64_t *wm_map_insert(wm_map *map, wm_arena *arena, const char *key, size_t length);

/* The same for a number, such as a hash, which the map keeps a copy of. */
uint64_t *wm_map_insert_number(wm_map *map, wm_arena *arena, uint64_t key);

#endif
