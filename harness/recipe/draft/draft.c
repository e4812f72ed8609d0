#include "recipe/draft/draft.h"

#include "card/tensor.h"
#include "ptx/analysis/reach.h"
#include "ptx/symbol.h"
#include "recipe/draft/pointers.h"
#include "recipe/draft/signatures.h"
#include "recipe/values/scope.h"

#include <string.h>

#define TO_DO                                                                                      \
    "Fill in: params, each buffer's count, role and fill, the scalar args, and the grid and "      \
    "block. Add \"reference\" or a second variant, so that the outputs are checked."

enum {
    FIRST_SIZE = 1024,
    FIRST_BLOCK = 256,
    FIRST_SHARED = 32768
};

/* A benchmark while its kernel's parameters are gone through. */
typedef struct {
    json_t *params;
    json_t *buffers;
    json_t *arguments;
    const char *size; /* the parameter that counts the elements */
    wm_error notes;
} draft;

static json_t *struct_fields(const wm_ptx_variable *variable) {
    const uint32_t size = (uint32_t)wm_min(wm_max(variable->alignment, 1), sizeof(uint64_t));
    json_t *fields = json_array();
    for (uint64_t i = 0; i < variable->bytes / size; i++) {
        wm_json_add(&fields,
                    json_pack("{si}", wm_element_names[2 * (size_t)__builtin_ctz(size)], 0));
    }
    return fields;
}

static bool is_whole(const wm_declared *param) {
    return !param->pointer && !param->unused && param->element >= WM_U32 &&
           param->element <= WM_I64;
}

static void add_tensor_map(draft *own, const char *name) {
    wm_json_put(&own->buffers, name,
                json_pack("{ssssss}", "type", "f16", "count", "64*64", "role", "inout"));
    wm_json_add(&own->arguments, json_pack("{s{sss[ii]s[ii]si}}", "tensor_map", "buffer", name,
                                           "size", 64, 64, "box", 64, 64, "swizzle", 0));
    wm_error_append(&own->notes, " %s is a tensor map: give its type, size, box and swizzle.",
                    name);
}

/* `variable` may be NULL. */
static void add_argument(draft *own, const wm_declared *param, const wm_ptx_variable *variable) {
    const bool plain = param->element != WM_ELEMENT_COUNT;
    if (param->pointer) {
        const wm_element type = plain ? param->element : WM_F32;
        wm_json_put(&own->buffers, param->name,
                    json_pack("{ssssssss}", "type", wm_element_names[type], "count", own->size,
                              "role", param->constant ? "in" : "inout", "fill",
                              wm_element_is_real(type) ? "normal" : "random"));
        wm_json_add(&own->arguments, json_string(param->name));
    } else if (param->unused) {
        wm_json_add(&own->arguments, json_null());
    } else if (variable != NULL && variable->bytes == sizeof(wm_tensor_map) &&
               variable->alignment >= alignof(wm_tensor_map)) {
        add_tensor_map(own, param->name);
    } else if (variable != NULL && variable->array && !plain) {
        wm_json_add(&own->arguments, struct_fields(variable));
        wm_error_append(&own->notes, " %s is a struct: list its fields.", param->name);
    } else {
        const bool real = plain && wm_element_is_real(param->element);
        wm_json_put(&own->params, param->name,
                    real ? json_real(0.5) : json_integer(is_whole(param) ? FIRST_SIZE : 1));
        wm_json_add(&own->arguments, json_string(param->name));
    }
    if (param->pointer && !plain) {
        wm_error_append(&own->notes, " The type of %s is a guess.", param->name);
    }
}

static bool has_param(const wm_signature *kernel, const char *name) {
    bool found = false;
    for (size_t i = 0; i < kernel->param_count; i++) {
        found |= strcmp(kernel->params[i].name, name) == 0;
    }
    return found;
}

json_t *wm_draft_workload(wm_arena *arena, const char *path, const char *kernel) {
    const char *file = wm_path_name(path);
    return wm_json_text(wm_arena_format(arena, "%.*s/%s", (int)strcspn(file, "."), file, kernel));
}

json_t *wm_draft_extent(wm_dim3 size) {
    return size.z > 1
               ? json_pack("[III]", (json_int_t)size.x, (json_int_t)size.y, (json_int_t)size.z)
           : size.y > 1 ? json_pack("[II]", (json_int_t)size.x, (json_int_t)size.y)
           : size.x > 0 ? json_integer(size.x)
                        : NULL;
}

static bool has_dynamic_memory(wm_arena *arena, const wm_ptx_module *ptx,
                               const wm_ptx_function *function) {
    wm_ptx_reach reach;
    bool found = false;
    const bool known = function->defined &&
                       wm_ptx_reach_from(arena, ptx, function, &reach, &(wm_error){""}) == WM_OK;
    for (uint32_t i = 0; known && i < ptx->variable_count; i++) {
        found |= reach.variables[i] && ptx->variables[i].space == WM_PTX_SHARED &&
                 ptx->variables[i].external;
    }
    return found;
}

static json_t *draft_variant(wm_arena *arena, draft *own, const char *name,
                             const wm_ptx_module *ptx, const wm_ptx_function *function) {
    const uint32_t *required = function->required_block;
    const uint64_t most = function->most_threads;
    const wm_dim3 block =
        required[0] != 0
            ? (wm_dim3){required[0], required[1], required[2]}
            : (wm_dim3){most > 0 && most < FIRST_BLOCK ? (uint32_t)most : FIRST_BLOCK, 1, 1};
    const bool dynamic = has_dynamic_memory(arena, ptx, function);
    wm_error_append(&own->notes, "%s",
                    dynamic ? " Give \"shared\" the bytes of dynamic shared memory." : "");
    return json_pack("{sssssososo*so}", "name", "first", "kernel", name, "grid",
                     wm_json_text(wm_arena_format(arena, "ceil_div(%s, %u)", own->size, block.x)),
                     "block", wm_draft_extent(block), "shared",
                     dynamic ? json_integer(FIRST_SHARED) : NULL, "args", own->arguments);
}

/* `function` may be NULL. */
static json_t *draft_benchmark(wm_arena *arena, const char *path, const char *name,
                               const wm_signature *kernel, const wm_ptx_module *ptx,
                               const wm_ptx_function *function) {
    draft own = {json_object(), json_object(), json_array(), NULL, {TO_DO}};
    for (size_t i = kernel->param_count; i-- > 0;) {
        own.size = is_whole(&kernel->params[i]) ? kernel->params[i].name : own.size;
    }
    if (own.size == NULL) {
        own.size = has_param(kernel, "n") ? "elements" : "n";
        wm_json_put(&own.params, own.size, json_integer(FIRST_SIZE));
    }
    for (size_t i = 0; i < kernel->param_count; i++) {
        add_argument(&own, &kernel->params[i],
                     function == NULL ? NULL : &ptx->variables[function->params[i]]);
    }
    if (function == NULL) {
        wm_error_append(&own.notes, " The template's arguments are a guess.");
    }
    json_t *variant =
        draft_variant(arena, &own, name, ptx, function != NULL ? function : &(wm_ptx_function){0});
    return json_pack("{sososososos[o]}", "workload", wm_draft_workload(arena, path, name),
                     "description", wm_json_text(own.notes.text), "source", wm_json_text(path),
                     "params", own.params, "buffers", own.buffers, "variants", variant);
}

static void name_params(wm_arena *arena, wm_signature *kernel) {
    for (size_t i = 0; i < kernel->param_count; i++) {
        wm_declared *param = &kernel->params[i];
        if (param->name == NULL || param->name[wm_name_length(param->name)] != '\0') {
            param->name = wm_arena_format(arena, "arg%zu", i + 1);
        }
    }
}

/* The text gives the names. The symbol, where it has types, sees through typedefs and macros. */
static wm_status merge(wm_arena *arena, const wm_symbol *symbol, const wm_ptx_function *function,
                       const wm_signature *declared, wm_signature *kernel, wm_error *error) {
    *kernel = (wm_signature){symbol->name, "", NULL, function->param_count};
    WM_NEW(arena, kernel->params, kernel->param_count, error);
    for (size_t i = 0; i < kernel->param_count; i++) {
        wm_declared *param = &kernel->params[i];
        *param = declared != NULL ? declared->params[i] : (wm_declared){NULL, WM_ELEMENT_COUNT};
        if (symbol->param_count == kernel->param_count) {
            const char *spelling = symbol->params[i];
            param->pointer = strchr(spelling, '*') != NULL;
            param->constant = strstr(spelling, "const*") != NULL;
            param->element =
                param->pointer ? wm_symbol_lane_element(spelling) : wm_symbol_element(spelling);
        }
    }
    return WM_OK;
}

static void add_benchmark(wm_arena *arena, const char *path, wm_signature *kernel,
                          const wm_ptx_module *ptx, const wm_ptx_function *function,
                          json_t **list) {
    const char *name = wm_arena_format(arena, "%s%s", kernel->name, kernel->template_arguments);
    name_params(arena, kernel);
    wm_json_add(list, draft_benchmark(arena, path, name, kernel, ptx, function));
}

/* Marks each declaration that it is an instance of. */
static wm_status find_signature(wm_arena *arena, const wm_signature *declared, size_t count,
                                bool *compiled, const wm_ptx_function *function,
                                wm_signature *kernel, wm_error *error) {
    const wm_signature *own = NULL;
    wm_symbol symbol;
    WM_TRY(wm_symbol_read(arena, function->name, &symbol, error));
    const wm_symbol bare = {wm_arena_copy(arena, symbol.name, strcspn(symbol.name, "<"))};
    *kernel = (wm_signature){0};
    if (!function->kernel || !function->defined || strncmp(bare.name, "cub::", 5) == 0 ||
        strncmp(bare.name, "thrust::", 8) == 0) {
        return WM_OK;
    }
    for (size_t i = 0; i < count; i++) {
        if (declared[i].param_count == function->param_count &&
            wm_symbol_is_called(&bare, declared[i].name)) {
            own = &declared[i];
            compiled[i] = true;
        }
    }
    return merge(arena, &symbol, function, own, kernel, error);
}

wm_status wm_draft_signature(wm_arena *arena, const char *source, const wm_ptx_function *function,
                             wm_signature *kernel, wm_error *error) {
    wm_signature *declared = NULL;
    size_t count = 0;
    wm_signatures_read(arena, source, &declared, &count);
    WM_TRY(find_signature(arena, declared, count, wm_arena_claim(arena, count, sizeof(bool)),
                          function, kernel, error));
    name_params(arena, kernel);
    return WM_OK;
}

static wm_status list_benchmarks(wm_arena *arena, const char *path, const char *source,
                                 const wm_ptx_module *ptx, json_t **list, wm_error *error) {
    wm_signature *declared = NULL;
    size_t count = 0;
    bool *compiled = NULL;
    wm_signatures_read(arena, source, &declared, &count);
    WM_NEW(arena, compiled, count, error);
    for (const wm_ptx_function *function = ptx->functions;
         function < ptx->functions + ptx->function_count; function++) {
        wm_signature kernel;
        WM_TRY(find_signature(arena, declared, count, compiled, function, &kernel, error));
        if (kernel.name != NULL && source[0] == '\0' && strncmp(function->name, "_Z", 2) != 0) {
            wm_guess_params(arena, ptx, function, kernel.params);
        }
        if (kernel.name != NULL) {
            add_benchmark(arena, path, &kernel, ptx, function, list);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!compiled[i] && declared[i].template_arguments[0] != '\0') {
            add_benchmark(arena, path, &declared[i], ptx, NULL, list);
        }
    }
    WM_NEED(*list, error);
    return json_array_size(*list) > 0
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "%s has no %s", path,
                         source[0] == '\0' ? "kernel" : "__global__ function");
}

wm_status wm_draft_config(wm_arena *arena, const char *path, const char *source,
                          const wm_ptx_module *ptx, json_t **config, wm_error *error) {
    json_t *list = json_array();
    const wm_status status = list_benchmarks(arena, path, source, ptx, &list, error);
    *config = status == WM_OK ? json_pack("{sO}", "benchmarks", list) : NULL;
    json_decref(list);
    return status;
}
