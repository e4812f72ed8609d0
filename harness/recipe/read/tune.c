/* A variant with "tune", as one variant for each point. */
#include "recipe/read/read.h"
#include "result/results.h"

enum {
    MOST_POINTS_TRIED = 1000000 /* before "where" thins them out */
};

static wm_status check_space(json_t *space, const wm_recipe_variant *variant, uint64_t *points,
                             wm_error *error) {
    const char *name = NULL;
    json_t *values = NULL;
    if (json_object_size(space) < 1 || json_object_size(space) > WM_LIMIT_PARAMS) {
        return wm_json_expected("an object of 1 to 16 parameters", space, error);
    }
    *points = 1;
    json_object_foreach (space, name, values) {
        WM_TRY(wm_name_check(name, error));
        if (json_array_size(values) <= 0) {
            WM_TRY_AT(wm_json_expected("a list of at least one value", values, error), error, "%s",
                      name);
        }
        for (size_t i = 0; i < variant->lets.count; i++) {
            if (strcmp(variant->lets.items[i].name, name) == 0) {
                return WM_FAIL(error, WM_BAD_INPUT, "%s: its \"let\" has the same name", name);
            }
        }
        *points = wm_size_product(*points, json_array_size(values));
    }
    return *points <= MOST_POINTS_TRIED
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "more than the limit of %d points before \"where\"",
                         MOST_POINTS_TRIED);
}

/* The last parameter runs fastest. */
static wm_status point_at(json_t *space, uint64_t points, uint64_t number, wm_params *point,
                          wm_error *error) {
    const char *name = NULL;
    json_t *values = NULL;
    point->count = 0;
    json_object_foreach (space, name, values) {
        points /= json_array_size(values);
        WM_TRY_AT(wm_param_from_json(
                      name, json_array_get(values, number / points % json_array_size(values)),
                      &point->items[point->count++], error),
                  error, "%s", name);
    }
    return WM_OK;
}

/* A "where" that needs more than the point is left to each case. */
static bool is_ruled_out(const wm_recipe_variant *variant, const wm_params *point) {
    wm_binding bindings[WM_LIMIT_PARAMS] = {0};
    long double truth = 1;
    wm_error unused;
    for (size_t i = 0; i < point->count; i++) {
        bindings[i].value = point->items[i];
    }
    return variant->where.kind != WM_VALUE_ABSENT &&
           wm_value_number(&variant->where, &(wm_scope){bindings, point->count}, &truth, &unused) ==
               WM_OK &&
           truth == 0;
}

static wm_status add_point(wm_arena *arena, wm_recipe_variant variant, const wm_params *point,
                           wm_recipe *recipe, wm_error *error) {
    wm_params *kept = NULL;
    wm_error name = {""};
    WM_NEW(arena, kept, 1, error);
    *kept = *point;
    for (size_t i = 0; i < point->count; i++) {
        wm_error_append(&name, "%s%s=%.200s", i == 0 ? "" : ",", point->items[i].name,
                        wm_param_format(&point->items[i]).text);
    }
    variant.tuned = variant.name;
    variant.point = kept;
    variant.name = wm_arena_format(arena, "%s[%s]", variant.tuned, name.text);
    return wm_recipe_add_variant(arena, variant, recipe, error);
}

wm_status wm_recipe_add_points(wm_arena *arena, json_t *space, const wm_recipe_variant *variant,
                               wm_recipe *recipe, wm_error *error) {
    const size_t earlier = recipe->variant_count;
    uint64_t points = 0;
    wm_params point;
    WM_TRY(check_space(space, variant, &points, error));
    for (uint64_t number = 0; number < points; number++) {
        WM_TRY(point_at(space, points, number, &point, error));
        if (!is_ruled_out(variant, &point)) {
            WM_TRY(add_point(arena, *variant, &point, recipe, error));
        }
    }
    return recipe->variant_count > earlier
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "\"where\" rules out every point");
}
