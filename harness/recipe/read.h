/* A config's entry with "source", as a recipe. JSON ends here. */
#ifndef WM_RECIPE_READ_H
#define WM_RECIPE_READ_H

#include "base/json.h"
#include "recipe/recipe.h"

/* The keys that such an entry may have; ends with NULL. */
extern const char *const wm_recipe_keys[];

/* Whether an entry is of this kind. */
bool wm_recipe_is_entry(const json_t *entry);
/* The recipe lives in the arena, and borrows the entry's text. A message starts with the place
 * inside the entry. */
wm_status wm_recipe_read(wm_arena *arena, json_t *entry, const char *folder, wm_recipe *recipe,
                         wm_error *error);

/* The parts of that. `given` may be NULL. */
wm_status wm_value_read(wm_arena *arena, const json_t *given, wm_value *value, wm_error *error);
wm_status wm_recipe_read_buffers(wm_arena *arena, json_t *buffers, wm_recipe *recipe,
                                 wm_error *error);

#endif
