/* A config's entry with "source" or "program", as a recipe. JSON ends here. */
#ifndef WM_RECIPE_READ_READ_H
#define WM_RECIPE_READ_READ_H

#include "base/json.h"
#include "recipe/recipe.h"

#define WM_LAUNCH_KEYS "kernel", "grid", "block", "args", "shared", "cooperative", "cluster"

/* The keys that such an entry may have; ends with NULL. */
const char *const *wm_recipe_keys(const json_t *entry);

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
wm_status wm_values_read(wm_arena *arena, const json_t *given, wm_values *values, wm_error *error);
wm_status wm_name_check(const char *name, wm_error *error);
wm_status wm_tolerance_read(const json_t *given, const char *key, double *tolerance,
                            wm_error *error);
wm_status wm_lets_read(wm_arena *arena, const json_t *owner, wm_recipe_lets *lets, wm_error *error);
wm_status wm_recipe_check_steps(json_t *variant, wm_error *error);
wm_status wm_recipe_read_steps(wm_arena *arena, const json_t *object, wm_recipe_variant *variant,
                               wm_error *error);
wm_status wm_recipe_read_program(wm_arena *arena, const json_t *entry, const json_t *variant,
                                 wm_recipe_program *program, wm_error *error);
wm_status wm_recipe_add_variant(wm_arena *arena, wm_recipe_variant variant, wm_recipe *recipe,
                                wm_error *error);
wm_status wm_recipe_add_points(wm_arena *arena, json_t *space, const wm_recipe_variant *variant,
                               wm_recipe *recipe, wm_error *error);

#endif
