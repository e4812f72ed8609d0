#include "recipe/read.h"

#include "base/suggest.h"

#include <ctype.h>
#include <stdlib.h>

#define BUILD_KEYS "source", "nvcc_flags", "defines"
#define LAUNCH_KEYS "kernel", "grid", "block", "args", "shared", "cooperative"

const char *const wm_recipe_keys[] = {"workload",    "params",  "emu",   "variants", "tolerate",
                                      "description", "buffers", "bytes", BUILD_KEYS, NULL};

bool wm_recipe_is_entry(const json_t *entry) {
    return json_object_get(entry, "source") != NULL || json_object_get(entry, "buffers") != NULL ||
           json_is_object(json_array_get(json_object_get(entry, "variants"), 0));
}

wm_status wm_value_read(wm_arena *arena, const json_t *given, wm_value *value, wm_error *error) {
    *value = (wm_value){.text = json_string_value(given)};
    if (given == NULL) {
        return WM_OK;
    }
    value->kind = json_is_null(given)                                ? WM_VALUE_NULL
                  : json_is_integer(given) || json_is_boolean(given) ? WM_VALUE_INTEGER
                  : json_is_real(given)                              ? WM_VALUE_REAL
                  : json_is_string(given)                            ? WM_VALUE_TEXT
                                                                     : WM_VALUE_OTHER;
    value->number = json_is_integer(given) ? (long double)json_integer_value(given)
                    : json_is_real(given)  ? (long double)json_real_value(given)
                                           : json_is_true(given);
    char *spelling = json_dumps(given, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    value->spelling = spelling == NULL ? NULL : wm_arena_format(arena, "%.80s", spelling);
    free(spelling);
    WM_NEED(value->spelling, error);
    return value->text == NULL ? WM_OK
                               : wm_expression_parse(arena, value->text, &value->expression, error);
}

static wm_status read_field(wm_arena *arena, json_t *object, wm_recipe_field *field,
                            wm_error *error) {
    if (json_object_size(object) != 1) {
        return wm_json_expected("one typed field, such as {\"f32\": 0.5}", object, error);
    }
    const char *type = json_object_iter_key(json_object_iter(object));
    size_t element = WM_U64;
    field->pointer = strcmp(type, "ptr") == 0;
    if (!field->pointer) {
        WM_TRY(wm_suggest_choose(type, wm_element_names, "type", &element, error));
    }
    field->type = (wm_element)element;
    return wm_value_read(arena, json_object_get(object, type), &field->value, error);
}

static wm_status read_argument(wm_arena *arena, const json_t *given, wm_recipe_argument *argument,
                               wm_error *error) {
    argument->is_struct = json_is_array(given);
    argument->field_count = json_array_size(given);
    WM_NEW(arena, argument->fields, argument->field_count, error);
    for (size_t i = 0; i < argument->field_count; i++) {
        WM_TRY(read_field(arena, json_array_get(given, i), &argument->fields[i], error));
    }
    return wm_value_read(arena, given, &argument->value, error);
}

static wm_status read_extent(wm_arena *arena, const json_t *given, wm_value sides[3],
                             wm_error *error) {
    const size_t count = json_is_array(given) ? json_array_size(given) : 1;
    if (count < 1 || count > 3) {
        return wm_json_expected("one to three values", given, error);
    }
    sides[1] = sides[2] = (wm_value){.kind = WM_VALUE_INTEGER, .number = 1};
    for (size_t i = 0; i < count; i++) {
        WM_TRY(wm_value_read(arena, json_is_array(given) ? json_array_get(given, i) : given,
                             &sides[i], error));
    }
    return WM_OK;
}

static wm_status read_launch(wm_arena *arena, const json_t *object, wm_recipe_launch *launch,
                             wm_error *error) {
    const json_t *list = json_object_get(object, "args");
    const json_t *cooperative = json_object_get(object, "cooperative");
    if (cooperative != NULL && !json_is_boolean(cooperative)) {
        WM_TRY_AT(wm_json_expected("true or false", cooperative, error), error, "cooperative");
    }
    launch->cooperative = json_is_true(cooperative);
    WM_TRY(wm_value_read(arena, json_object_get(object, "kernel"), &launch->kernel, error));
    WM_TRY(wm_value_read(arena, json_object_get(object, "shared"), &launch->shared, error));
    WM_TRY_AT(read_extent(arena, json_object_get(object, "grid"), launch->grid, error), error,
              "grid");
    WM_TRY_AT(read_extent(arena, json_object_get(object, "block"), launch->block, error), error,
              "block");
    if (list != NULL && !json_is_array(list)) {
        WM_TRY_AT(wm_json_expected("a list", list, error), error, "args");
    }
    launch->argument_count = json_array_size(list);
    WM_NEW(arena, launch->arguments, launch->argument_count, error);
    for (size_t i = 0; i < launch->argument_count; i++) {
        WM_TRY_AT(read_argument(arena, json_array_get(list, i), &launch->arguments[i], error),
                  error, "args[%zu]", i);
    }
    return WM_OK;
}

static wm_status read_macros(wm_arena *arena, json_t *defines, const json_t *overridden,
                             wm_recipe_module *module, wm_error *error) {
    if (defines != NULL && !json_is_object(defines)) {
        return wm_json_expected("an object", defines, error);
    }
    wm_recipe_macro macro;
    json_t *given = NULL;
    json_object_foreach (defines, macro.name, given) {
        if (macro.name[0] == '\0' || isdigit((unsigned char)macro.name[0]) ||
            macro.name[wm_name_length(macro.name)] != '\0') {
            return WM_FAIL(error, WM_BAD_INPUT, "\"%s\" is not a macro's name", macro.name);
        }
        if (json_object_get(overridden, macro.name) == NULL) {
            WM_TRY(wm_value_read(arena, given, &macro.value, error));
            WM_PUSH(arena, module->macros, module->macro_count, error, macro);
        }
    }
    return WM_OK;
}

/* The variant's own value of a key, or else its benchmark's. */
static json_t *setting(const json_t *entry, const json_t *variant, const char *key) {
    return json_object_get(json_object_get(variant, key) != NULL ? variant : entry, key);
}

static wm_status read_module(wm_arena *arena, const json_t *entry, const json_t *variant,
                             wm_recipe_module *module, wm_error *error) {
    const json_t *flags = setting(entry, variant, "nvcc_flags");
    const json_t *planner = json_object_get(variant, "scratchpad");
    json_t *defines = json_object_get(variant, "defines");
    WM_TRY(wm_value_read(arena, setting(entry, variant, "source"), &module->path, error));
    if (flags != NULL && !json_is_array(flags)) {
        WM_TRY_AT(wm_json_expected("a list of strings", flags, error), error, "nvcc_flags");
    }
    module->flag_count = json_array_size(flags);
    WM_NEW(arena, module->flags, module->flag_count, error);
    for (size_t i = 0; i < module->flag_count; i++) {
        WM_TRY(wm_value_read(arena, json_array_get(flags, i), &module->flags[i], error));
    }
    WM_TRY_AT(read_macros(arena, json_object_get(entry, "defines"), defines, module, error), error,
              "defines");
    WM_TRY_AT(read_macros(arena, defines, NULL, module, error), error, "defines");
    size_t index = 0;
    module->plans_scratchpad = planner != NULL;
    if (planner != NULL) {
        WM_TRY_AT(json_is_string(planner)
                      ? wm_suggest_choose(json_string_value(planner),
                                          (const char *const[]){"coloured", "packed", NULL},
                                          "planner", &index, error)
                      : wm_json_expected("\"coloured\" or \"packed\"", planner, error),
                  error, "scratchpad");
    }
    module->planner = index == 0 ? WM_PLANNER_COLOURED : WM_PLANNER_PACKED;
    return WM_OK;
}

static wm_status read_details(wm_arena *arena, const json_t *entry, const json_t *object,
                              wm_recipe_variant *variant, wm_error *error) {
    const json_t *list = json_object_get(object, "launches");
    variant->listed = list != NULL;
    variant->launch_count = list == NULL ? 1 : json_array_size(list);
    if (variant->launch_count > WM_LIMIT_LAUNCHES) {
        return WM_FAIL(error, WM_BAD_INPUT, "more than the limit of %d launches",
                       WM_LIMIT_LAUNCHES);
    }
    WM_TRY(wm_value_read(arena, json_object_get(object, "repeat"), &variant->repeat, error));
    WM_TRY(read_module(arena, entry, object, &variant->module, error));
    WM_NEW(arena, variant->launches, variant->launch_count, error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        WM_TRY_AT(read_launch(arena, json_array_get(list, i), &variant->launches[i], error), error,
                  "launches[%zu]", i);
    }
    return list == NULL ? read_launch(arena, object, variant->launches, error) : WM_OK;
}

/* A benchmark that a run leaves out does not stop it. */
static wm_status defer(wm_arena *arena, wm_status status, const char **flaw, wm_error *error) {
    if (status != WM_BAD_INPUT) {
        return status;
    }
    WM_NEED(*flaw = wm_arena_format(arena, "%s", error->text), error);
    return WM_OK;
}

static wm_status check_launches(json_t *variant, wm_error *error) {
    static const char *const keys[] = {LAUNCH_KEYS, NULL};
    const json_t *launches = json_object_get(variant, "launches");
    if (launches == NULL) {
        return json_object_get(variant, "kernel") != NULL
                   ? WM_OK
                   : WM_FAIL(error, WM_BAD_INPUT, "it needs \"kernel\", or \"launches\"");
    }
    for (const char *const *key = keys; *key != NULL; key++) {
        if (json_object_get(variant, *key) != NULL) {
            return WM_FAIL(error, WM_BAD_INPUT,
                           "it has \"launches\", so \"%s\" belongs inside those", *key);
        }
    }
    if (json_array_size(launches) <= 0) {
        WM_TRY_AT(wm_json_expected("a list of at least one launch", launches, error), error,
                  "launches");
    }
    for (size_t i = 0; i < json_array_size(launches); i++) {
        WM_TRY_AT(wm_json_check_keys(json_array_get(launches, i), keys, error), error,
                  "launches[%zu]", i);
    }
    return WM_OK;
}

static wm_status read_variant(wm_arena *arena, const json_t *entry, json_t *object,
                              wm_recipe *recipe, wm_error *error) {
    static const char *const keys[] = {"name",       "description", "launches",  "repeat",
                                       "scratchpad", BUILD_KEYS,    LAUNCH_KEYS, NULL};
    WM_TRY(wm_json_check_keys(object, keys, error));
    wm_recipe_variant variant = {.name = wm_json_text_at(object, "name"),
                                 .idea = wm_json_text_at(object, "description")};
    if (variant.name == NULL || variant.name[0] == '\0') {
        wm_json_expected("a name", json_object_get(object, "name"), error);
        wm_error_prefix(error, "name");
        return WM_BAD_INPUT;
    }
    for (size_t i = 0; i < recipe->variant_count; i++) {
        if (strcmp(recipe->variants[i].name, variant.name) == 0) {
            return WM_FAIL(error, WM_BAD_INPUT, "an earlier variant is also named \"%s\"",
                           variant.name);
        }
    }
    if (setting(entry, object, "source") == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "neither it nor its benchmark has a \"source\"");
    }
    WM_TRY(check_launches(object, error));
    WM_TRY(defer(arena, read_details(arena, entry, object, &variant, error), &variant.flaw, error));
    WM_PUSH(arena, recipe->variants, recipe->variant_count, error, variant);
    return WM_OK;
}

wm_status wm_recipe_read(wm_arena *arena, json_t *entry, const char *folder, wm_recipe *recipe,
                         wm_error *error) {
    const json_t *list = json_object_get(entry, "variants");
    *recipe = (wm_recipe){.name = wm_json_text_at(entry, "workload"), .folder = folder};
    if (json_array_size(list) < 1 || json_array_size(list) > WM_LIMIT_VARIANTS) {
        WM_TRY_AT(wm_json_expected("a list of 1 to 1,024 variants", list, error), error,
                  "variants");
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        WM_TRY_AT(read_variant(arena, entry, json_array_get(list, i), recipe, error), error,
                  "variants[%zu]", i);
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, value) {
        if (recipe->param_count == WM_LIMIT_PARAMS) {
            return WM_FAIL(error, WM_BAD_INPUT, "params: more than the limit of %d",
                           WM_LIMIT_PARAMS);
        }
        WM_PUSH(arena, recipe->params, recipe->param_count, error, name);
    }
    WM_TRY(wm_value_read(arena, json_object_get(entry, "bytes"), &recipe->bytes, error));
    return defer(arena,
                 wm_recipe_read_buffers(arena, json_object_get(entry, "buffers"), recipe, error),
                 &recipe->flaw, error);
}
