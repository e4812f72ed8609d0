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

/* The parameter that a flag expands, if a shell would take its text for more than words. */
static const wm_param *unsafe_param(const wm_case *problem, const char *flag) {
    for (const wm_param *param = problem->params->items;
         param < problem->params->items + problem->params->count; param++) {
        char mark[160];
        snprintf(mark, sizeof mark, "{%s}", param->name);
        for (const char *next = param->text; next != NULL && *next != '\0'; next++) {
            if (isascii(*next) && !isalnum(*next) && strchr(" _-+=.,/:@%", *next) == NULL &&
                strstr(flag, mark) != NULL) {
                return param;
            }
        }
    }
    return NULL;
}

static wm_status add_macro(const wm_case *problem, const char *name, size_t length,
                           const char *value, const char **code) {
    const size_t size = strlen(value);
    if (strpbrk(value, "\r\n") != NULL || (size > 0 && value[size - 1] == '\\')) {
        return WM_FAIL(problem->error, WM_BAD_INPUT,
                       "its value has a line break, or ends with a backslash");
    }
    WM_NEED(*code = wm_arena_format(problem->arena, "%s#define %.*s %s\n", *code, (int)length, name,
                                    value),
            problem->error);
    return WM_OK;
}

/* nvcc hands its flags to a shell. So a macro with such text goes before the source instead. */
static wm_status read_flags(const wm_case *problem, const json_t *list, wm_compilation *job) {
    const char **texts = NULL;
    size_t count = 0;
    WM_TRY(list == NULL || json_is_array(list)
               ? WM_OK
               : wm_json_expected("a list of strings", list, problem->error));
    WM_NEW(problem->arena, texts, json_array_size(list) + 1, problem->error);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *flag = NULL;
        WM_TRY(wm_value_text(problem->arena, json_array_get(list, i), problem->params, &flag,
                             problem->error));
        const wm_param *unsafe = unsafe_param(problem, json_string_value(json_array_get(list, i)));
        const bool apart = count > 0 && strcmp(texts[count - 1], "-D") == 0;
        const char *macro = apart ? flag : strncmp(flag, "-D", 2) == 0 ? flag + 2 : "";
        const char *equals = strchr(macro, '=');
        if (unsafe == NULL) {
            texts[count++] = flag;
        } else if (equals != NULL) {
            count -= apart;
            WM_TRY_AT(add_macro(problem, macro, (size_t)(equals - macro), equals + 1, &job->before),
                      problem->error, "%s", unsafe->name);
        } else {
            return WM_FAIL(
                problem->error, WM_BAD_INPUT,
                "the parameter \"%s\" holds characters that nvcc's shell would act on; outside "
                "-DNAME=VALUE it may hold letters, digits, spaces and _-+=.,/:@%%",
                unsafe->name);
        }
    }
    texts[count] = NULL;
    job->flags = texts;
    return WM_OK;
}

/* A number, an expression, or a parameter of text, such as a type's name. */
static wm_status macro_value(const wm_case *problem, const json_t *given, const char **text) {
    const wm_param *param =
        json_is_string(given) ? wm_params_find(problem->params, json_string_value(given)) : NULL;
    long double number = 0;
    if (param != NULL && param->type == WM_PARAM_TEXT) {
        *text = param->text;
        return WM_OK;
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
            WM_TRY_AT(add_macro(problem, name, strlen(name), value, code), problem->error, "%s",
                      name);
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
    WM_TRY_AT(read_flags(problem, setting(problem, written, "nvcc_flags"), job), error,
              "nvcc_flags");
    WM_TRY_AT(add_macros(problem, json_object_get(definition->entry, "defines"), own_defines,
                         &job->before),
              error, "defines");
    WM_TRY_AT(add_macros(problem, own_defines, NULL, &job->before), error, "defines");
    return WM_OK;
}

static wm_status compile_and_resolve(const wm_case *problem, const wm_compilation *job,
                                     wm_own_variant *variant, bool *compiled) {
    const wm_own_definition *definition = problem->workload->config;
    const char *text = NULL;
    WM_TRY(wm_builds_compile(definition->builds, *job, &text, problem->error));
    *compiled = true;
    WM_TRY(wm_ptx_parse(problem->arena, job->path, text, &variant->ptx, problem->error));
    return wm_own_resolve(problem, variant);
}

/* A name that is overloaded, mangled or absent spoils the probes; the symbols may still tell. */
static wm_status compile(const wm_case *problem, wm_compilation job, wm_own_variant *variant) {
    bool compiled = false;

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

static wm_status assemble(const wm_case *problem, const wm_compilation *job, const json_t *written,
                          wm_own_variant *variant, wm_assembly *assembly) {
    wm_error *error = problem->error;
    const json_t *planner = json_object_get(written, "scratchpad");
    const char *text = NULL;
    wm_image_text *texts = NULL;
    *assembly = (wm_assembly){0};
    WM_TRY(wm_own_strip_probes(problem, &variant->ptx, &text));
    WM_TRY_AT(planner == NULL ? WM_OK : plan_scratchpad(problem, planner, job->path, &text), error,
              "scratchpad");
    if (variant->ptx.arch <= job->arch) {
        WM_TRY(wm_assemble(problem->arena, text, job->arch, job->flags, assembly, error));
    }
    WM_NEW(problem->arena, texts, 4, error);
    texts[0] = (wm_image_text){(uint32_t)wm_max(variant->ptx.arch, 1), text};
    texts[2] = (wm_image_text){job->arch, assembly->log};
    variant->image = (wm_image){
        .name = job->path, .ptx = &texts[0], .logs = &texts[2], .binary = assembly->binary};
    return WM_OK;
}

/* With the other variants of its source if that works: one of theirs may spoil the build. */
static wm_status make_image(const wm_case *problem, wm_compilation job, const json_t *written,
                            wm_own_variant *variant) {
    const wm_own_definition *definition = problem->workload->config;
    const char **pieces = NULL;
    wm_assembly assembly;
    bool compiled = false;
    WM_TRY(wm_own_probes(problem, written, &pieces));
    job.after = wm_builds_batch(definition->builds, &job, pieces);
    wm_status status = compile_and_resolve(problem, &job, variant, &compiled);
    if (status == WM_OK) {
        status = assemble(problem, &job, written, variant, &assembly);
    }
    if (status == WM_ENVIRONMENT || (status == WM_OK && assembly.refusal == NULL)) {
        return status;
    }
    for (job.after = ""; *pieces != NULL; pieces++) {
        WM_NEED(job.after = wm_arena_format(problem->arena, "%s%s", job.after, *pieces),
                problem->error);
    }
    WM_TRY(compile(problem, job, variant));
    WM_TRY(assemble(problem, &job, written, variant, &assembly));
    /* Too much shared memory is a matter for the row, which is skipped. */
    if (assembly.refusal != NULL && strstr(assembly.refusal, "too much shared data") == NULL) {
        return WM_FAIL(problem->error, WM_BAD_INPUT, "ptxas refuses the PTX of %s for sm_%u:\n%s",
                       job.path, job.arch, assembly.refusal);
    }
    return WM_OK;
}

/* Planning reports whatever fails here. */
void wm_own_foresee(const wm_case *problem) {
    const wm_own_definition *definition = problem->workload->config;
    for (size_t i = 0; i < problem->workload->variant_count; i++) {
        const json_t *written = problem->workload->variants[i].config;
        const char **pieces = NULL;
        wm_compilation job = {0};
        if (describe_compilation(problem, written, &job) == WM_OK &&
            wm_own_probes(problem, written, &pieces) == WM_OK) {
            wm_builds_announce(definition->builds, &job, pieces, problem->error);
        }
    }
}

wm_status wm_own_build(wm_case *problem, const wm_card *card, const json_t *written,
                       wm_own_variant *variant) {
    wm_compilation job = {.arch = card->arch};
    WM_TRY(describe_compilation(problem, written, &job));
    WM_TRY(make_image(problem, job, written, variant));
    for (size_t i = 0; i < variant->launch_count; i++) {
        wm_ptx_reach reach;
        WM_TRY(wm_ptx_reach_from(problem->arena, &variant->ptx, variant->launches[i].function,
                                 &reach, problem->error));
        problem->content_hash = wm_hash_number(problem->content_hash, reach.code_hash);
    }
    return WM_OK;
}
