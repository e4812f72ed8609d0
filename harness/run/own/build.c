/* A variant's source, compiled for one card. */
#include "base/hash.h"
#include "base/suggest.h"
#include "compile/assemble.h"
#include "compile/nvcc.h"
#include "run/own/plan.h"
#include "scratchpad/pass.h"

#include <ctype.h>
#include <string.h>

/* The variant's own value of a key, or else its benchmark's. */
static json_t *setting(const wm_case *problem, const json_t *written, const char *key) {
    const wm_own_definition *definition = problem->workload->config;
    return json_object_get(json_object_get(written, key) != NULL ? written : definition->entry,
                           key);
}

static wm_status read_flags(const wm_case *problem, const json_t *list, const char *const **flags) {
    const char **texts = NULL;
    WM_TRY(list == NULL || json_is_array(list)
               ? WM_OK
               : wm_json_expected("a list of strings", list, problem->error));
    WM_NEW(problem->arena, texts, json_array_size(list) + 1, problem->error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        WM_TRY(wm_value_text(problem->arena, json_array_get(list, i), problem->params, &texts[i],
                             problem->error));
    }
    *flags = texts;
    return WM_OK;
}

/* A number, an expression, or a parameter of text, such as a type's name. */
static wm_status macro_value(const wm_case *problem, const json_t *given, const char **text) {
    const wm_param *param =
        json_is_string(given) ? wm_params_find(problem->params, json_string_value(given)) : NULL;
    long double number = 0;
    if (param != NULL && param->type == WM_PARAM_TEXT) {
        *text = param->text;
        return strpbrk(*text, "\r\n") == NULL
                   ? WM_OK
                   : WM_FAIL(problem->error, WM_BAD_INPUT, "its value has a line break");
    }
    WM_TRY(wm_value_number(given, problem->params, &number, problem->error));
    WM_NEED(*text = json_is_real(given) ? wm_arena_format(problem->arena, "%#.17Lg", number)
                                        : wm_arena_format(problem->arena, "%.19Lg", number),
            problem->error);
    return WM_OK;
}

static wm_status add_macros(const wm_case *problem, json_t *defines, const json_t *overridden,
                            const char **code) {
    WM_TRY(defines == NULL || json_is_object(defines)
               ? WM_OK
               : wm_json_expected("an object", defines, problem->error));
    const char *name = NULL;
    json_t *given = NULL;
    json_object_foreach (defines, name, given) {
        const char *value = NULL;
        if (name[0] == '\0' || isdigit((unsigned char)name[0]) ||
            name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] !=
                '\0') {
            return WM_FAIL(problem->error, WM_BAD_INPUT, "\"%s\" is not a macro's name", name);
        }
        if (json_object_get(overridden, name) == NULL) {
            WM_TRY_AT(macro_value(problem, given, &value), problem->error, "%s", name);
            WM_NEED(*code =
                        wm_arena_format(problem->arena, "%s#define %s %s\n", *code, name, value),
                    problem->error);
        }
    }
    return WM_OK;
}

static wm_status describe_compilation(const wm_case *problem, const json_t *written,
                                      wm_compilation *job) {
    const wm_own_definition *definition = problem->workload->config;
    wm_error *error = problem->error;
    json_t *own_defines = json_object_get(written, "defines");
    job->folder = definition->folder;
    job->before = "";
    WM_TRY_AT(wm_own_path(problem, setting(problem, written, "source"), &job->path), error,
              "source");
    if (!wm_path_has_suffix(job->path, ".cu") && !wm_path_has_suffix(job->path, ".cuh") &&
        !wm_path_has_suffix(job->path, ".ptx")) {
        return WM_FAIL(error, WM_BAD_INPUT, "source: %s is neither a .cu nor a .ptx file",
                       job->path);
    }
    WM_TRY_AT(read_flags(problem, setting(problem, written, "nvcc_flags"), &job->flags), error,
              "nvcc_flags");
    WM_TRY_AT(add_macros(problem, json_object_get(definition->entry, "defines"), own_defines,
                         &job->before),
              error, "defines");
    WM_TRY_AT(add_macros(problem, own_defines, NULL, &job->before), error, "defines");
    return WM_OK;
}

static wm_status compile_and_resolve(const wm_case *problem, const wm_compilation *job,
                                     wm_own_variant *variant, bool *compiled) {
    const char *text = NULL;
    WM_TRY(wm_compile(problem->arena, job, &text, problem->error));
    *compiled = true;
    WM_TRY(wm_ptx_parse(problem->arena, job->path, text, &variant->ptx, problem->error));
    return wm_own_resolve(problem, variant);
}

/* A name that is overloaded, mangled or absent spoils the probes; the symbols may still tell. */
static wm_status compile(const wm_case *problem, wm_compilation job, wm_own_variant *variant) {
    bool compiled = false;
    WM_TRY(wm_own_probes(problem, variant, &job.after));
    const wm_status probed = compile_and_resolve(problem, &job, variant, &compiled);
    if (probed != WM_BAD_INPUT || compiled || wm_path_has_suffix(job.path, ".ptx")) {
        return probed;
    }
    const wm_error with_probes = *problem->error;
    job.after = NULL;
    const wm_status status = compile_and_resolve(problem, &job, variant, &compiled);
    if (status == WM_BAD_INPUT && compiled) {
        wm_error_append(problem->error, "\n%s", with_probes.text);
    }
    return status;
}

static wm_status plan_scratchpad(const wm_case *problem, const json_t *planner, const char *name,
                                 const char **text) {
    size_t index = 0;
    WM_TRY(json_is_string(planner)
               ? wm_suggest_choose(json_string_value(planner),
                                   (const char *const[]){"coloured", "packed", NULL}, "planner",
                                   &index, problem->error)
               : wm_json_expected("\"coloured\" or \"packed\"", planner, problem->error));
    return wm_scratchpad_rewrite(problem->arena, name, *text,
                                 index == 0 ? WM_PLANNER_COLOURED : WM_PLANNER_PACKED, text,
                                 problem->error);
}

wm_status wm_own_build(wm_case *problem, const wm_card *card, const json_t *written,
                       wm_own_variant *variant) {
    wm_error *error = problem->error;
    wm_compilation job = {.arch = card->arch};
    const json_t *planner = json_object_get(written, "scratchpad");
    const char *text = NULL;
    wm_assembly assembly = {0};
    wm_image_text *texts = NULL;
    WM_TRY(describe_compilation(problem, written, &job));
    WM_TRY(compile(problem, job, variant));
    WM_TRY(wm_own_strip_probes(problem, &variant->ptx, &text));
    WM_TRY_AT(planner == NULL ? WM_OK : plan_scratchpad(problem, planner, job.path, &text), error,
              "scratchpad");
    WM_TRY(variant->ptx.arch > card->arch
               ? WM_OK
               : wm_assemble(problem->arena, text, card->arch, job.flags, &assembly, error));
    /* Too much shared memory is a matter for the row, which is skipped. */
    if (assembly.refusal != NULL && strstr(assembly.refusal, "too much shared data") == NULL) {
        return WM_FAIL(error, WM_BAD_INPUT, "ptxas refuses the PTX of %s for sm_%u:\n%s", job.path,
                       card->arch, assembly.refusal);
    }
    WM_NEW(problem->arena, texts, 4, error);
    texts[0] = (wm_image_text){(uint32_t)wm_max(variant->ptx.arch, 1), text};
    texts[2] = (wm_image_text){card->arch, assembly.log};
    variant->image = (wm_image){
        .name = job.path, .ptx = &texts[0], .logs = &texts[2], .binary = assembly.binary};
    for (size_t i = 0; i < variant->launch_count; i++) {
        wm_ptx_reach reach;
        WM_TRY(wm_ptx_reach_from(problem->arena, &variant->ptx, variant->launches[i].function,
                                 &reach, error));
        problem->content_hash = wm_hash_number(problem->content_hash, reach.code_hash);
    }
    return WM_OK;
}
