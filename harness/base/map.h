/* A hash table from text, or from numbers, to a number. */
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

/* The key's value, added as 0 if it is new. The pointer holds until the
 * next insertion. */
uint64_t *wm_map_insert(wm_map *map, wm_arena *arena, const char *key, size_t length);

/* The same in a map whose keys are all numbers. */
uint64_t *wm_map_find_number(const wm_map *map, uint64_t key);
uint64_t *wm_map_insert_number(wm_map *map, wm_arena *arena, uint64_t key);

#endif
