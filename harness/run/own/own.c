/* The outline of a user's workload: its names, parameters and variants. */
#include "run/own/plan.h"

#include <string.h>

#define BUILD_KEYS "source", "nvcc_flags", "defines"
#define LAUNCH_KEYS "kernel", "grid", "block", "args", "shared"

const char *const wm_own_keys[] = {"workload",    "params",  "emu",   "variants", "tolerate",
                                   "description", "buffers", "bytes", BUILD_KEYS, NULL};

bool wm_own_is_entry(const json_t *entry) {
    return json_object_get(entry, "source") != NULL || json_object_get(entry, "buffers") != NULL ||
           json_is_object(json_array_get(json_object_get(entry, "variants"), 0));
}

static wm_status read_params(wm_arena *arena, json_t *entry, wm_workload *workload,
                             wm_error *error) {
    wm_param_spec *specs = NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(entry, "params"), name, value) {
        if (workload->param_count == WM_LIMIT_PARAMS) {
            return WM_FAIL(error, WM_BAD_INPUT, "params: more than the limit of %d",
                           WM_LIMIT_PARAMS);
        }
        /* A spec of text takes any number or string. */
        WM_PUSH(arena, specs, workload->param_count, error,
                (wm_param_spec){.name = name, .type = WM_PARAM_TEXT, .optional = true});
    }
    workload->params = specs;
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
    WM_TRY_AT(json_array_size(launches) > 0
                  ? WM_OK
                  : wm_json_expected("a list of at least one launch", launches, error),
              error, "launches");
    for (size_t i = 0; i < json_array_size(launches); i++) {
        WM_TRY_AT(wm_json_check_keys(json_array_get(launches, i), keys, error), error,
                  "launches[%zu]", i);
    }
    return WM_OK;
}

/* A variable that kernels write must be set again before each run. */
static bool writes_symbols(json_t *entry) {
    const char *name = NULL;
    json_t *buffer = NULL;
    json_object_foreach (json_object_get(entry, "buffers"), name, buffer) {
        const char *role = wm_json_text_at(buffer, "role");
        if (json_object_get(buffer, "symbol") != NULL && role != NULL && strcmp(role, "in") != 0) {
            return true;
        }
    }
    return false;
}

static wm_status read_variant(json_t *entry, wm_variant *variants, size_t index, wm_error *error) {
    static const char *const keys[] = {"name",       "description", "launches",  "repeat",
                                       "scratchpad", BUILD_KEYS,    LAUNCH_KEYS, NULL};
    json_t *object = json_array_get(json_object_get(entry, "variants"), index);
    WM_TRY(wm_json_check_keys(object, keys, error));
    const char *name = wm_json_text_at(object, "name");
    WM_TRY_AT(name != NULL && name[0] != '\0'
                  ? WM_OK
                  : wm_json_expected("a name", json_object_get(object, "name"), error),
              error, "name");
    for (size_t i = 0; i < index; i++) {
        if (strcmp(variants[i].name, name) == 0) {
            return WM_FAIL(error, WM_BAD_INPUT, "an earlier variant is also named \"%s\"", name);
        }
    }
    if (json_object_get(object, "source") == NULL && json_object_get(entry, "source") == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "neither it nor its benchmark has a \"source\"");
    }
    variants[index] = (wm_variant){.name = name,
                                   .idea = wm_json_text_at(object, "description"),
                                   .config = object,
                                   .setup = wm_own_setup,
                                   .reset = writes_symbols(entry) ? wm_own_load_symbols : NULL,
                                   .run = wm_own_run,
                                   .finish = wm_own_fetch_symbols};
    return check_launches(object, error);
}

wm_status wm_own_workload(wm_arena *arena, json_t *entry, const char *folder, wm_builds *builds,
                          const wm_workload **workload, wm_error *error) {
    const json_t *list = json_object_get(entry, "variants");
    const size_t count = json_array_size(list);
    WM_TRY_AT(count >= 1 && count <= WM_LIMIT_VARIANTS
                  ? WM_OK
                  : wm_json_expected("a list of 1 to 32 variants", list, error),
              error, "variants");
    wm_workload *made = NULL;
    wm_variant *variants = NULL;
    wm_own_definition *definition = NULL;
    WM_NEW(arena, made, 1, error);
    WM_NEW(arena, variants, count, error);
    WM_NEW(arena, definition, 1, error);
    *definition = (wm_own_definition){entry, folder, builds};
    *made = (wm_workload){.name = wm_json_text_at(entry, "workload"),
                          .variants = variants,
                          .variant_count = count,
                          .config = definition,
                          .plan = wm_own_plan_buffers,
                          .fill = wm_own_fill,
                          .foresee = wm_own_foresee,
                          .check = wm_own_check};
    for (size_t i = 0; i < count; i++) {
        WM_TRY_AT(read_variant(entry, variants, i, error), error, "variants[%zu]", i);
    }
    *workload = made;
    return read_params(arena, entry, made, error);
}
