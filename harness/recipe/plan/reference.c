/* The expected outputs of a user's workload: from a host function of its source, and in an order
 * that does not matter. */
#include "program/call.h"
#include "recipe/plan/plan.h"

#include <stdlib.h>

/* A pointer becomes whatever the function takes, if its elements have the buffer's size. */
static const char glue[] =
    "#line 1 \"the config's reference\"\n"
    "extern \"C\" int wm_rt_serve_call(void (*)(void *const *, const long double *));\n"
    "template <class T> struct warpmark_size { enum { of = sizeof(T) }; };\n"
    "template <> struct warpmark_size<void> { enum { of = 1 }; };\n"
    "template <> struct warpmark_size<const void> { enum { of = 1 }; };\n"
    "template <int N> struct warpmark_buffer { void *start; template <class T> operator T *() {\n"
    "static_assert(N == 1 || warpmark_size<T>::of == 1 || warpmark_size<T>::of == N ||\n"
    "__is_class(T), \"a buffer's type does not suit its parameter\"); return (T *)start; } };\n"
    "static void warpmark_call(void *const *warpmark_p, const long double *warpmark_n) {\n";

static wm_status plan_argument(const wm_case *problem, const wm_value *given, size_t index,
                               wm_wire_argument *argument, const char **code) {
    wm_own_pointer pointer = {0};
    const wm_buffer *buffer = wm_own_buffer_named(problem, given);
    if (buffer != NULL) {
        WM_TRY(wm_own_plan_pointer(problem, given, &pointer));
        *argument = (wm_wire_argument){1 + pointer.buffer, pointer.offset};
    } else if (given->kind != WM_VALUE_NULL) {
        WM_TRY(wm_value_number(given, wm_own_scope(problem), &argument->number, problem->error));
    }
    wm_arena *arena = problem->arena;
    if (buffer == NULL) {
        *code = given->kind == WM_VALUE_NULL ? "nullptr"
                                             : wm_arena_format(arena, "warpmark_n[%zu]", index);
    } else if (buffer->type == WM_F32 || buffer->type == WM_F64) {
        *code = wm_arena_format(arena, "(%s *)warpmark_p[%zu]",
                                buffer->type == WM_F32 ? "float" : "double", index);
    } else {
        *code = wm_arena_format(arena, "warpmark_buffer<%u>{warpmark_p[%zu]}",
                                wm_element_bytes(buffer->type), index);
    }
    return WM_OK;
}

/* Code to put after the source. It makes the call before main starts, if there is a main. */
static wm_status plan_call(const wm_case *problem, const wm_recipe_reference *written,
                           const char **code) {
    wm_own_plan *plan = problem->state;
    wm_error *error = problem->error;
    const char *name = NULL;
    bool gives = false;
    WM_TRY_AT(wm_value_text(problem->arena, &written->function, plan->scope, &name, error), error,
              "call");
    WM_NEW(problem->arena, plan->reference_arguments, written->arguments.count, error);
    *code = wm_arena_format(problem->arena, "%s%s(", glue, name);
    for (size_t i = 0; i < written->arguments.count; i++) {
        wm_wire_argument *argument = &plan->reference_arguments[i];
        const char *word = NULL;
        WM_TRY_AT(plan_argument(problem, &written->arguments.items[i], i, argument, &word), error,
                  "args[%zu]", i);
        *code = wm_arena_format(problem->arena, "%s%s%s", *code, i == 0 ? "" : ", ", word);
        gives |= argument->buffer != 0 && problem->buffers[argument->buffer - 1].role != WM_ROLE_IN;
    }
    *code = wm_arena_format(problem->arena,
                            "%s); }\nstatic int warpmark_called = wm_rt_serve_call(warpmark_call);",
                            *code);
    return gives
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT,
                         "args: none is an \"out\" or \"inout\" buffer, so it would check nothing");
}

/* The source may need the macros that its variants define, so it is built as the first of those. */
static wm_status plan_module(const wm_case *problem, const wm_recipe_reference *written,
                             wm_compilation *job) {
    const wm_recipe *recipe = wm_recipe_of(problem);
    const wm_own_plan *plan = problem->state;
    const wm_recipe_module *module = &written->module;
    for (size_t i = 0; i < recipe->variant_count && module == &written->module; i++) {
        const wm_recipe_variant *variant = &recipe->variants[i];
        bool wanted = false;
        if (plan->variants[i].usable && module->path.text != NULL &&
            strcmp(variant->module.path.text, module->path.text) == 0) {
            WM_TRY(wm_own_enter(problem, variant, &wanted));
            module = &variant->module;
        }
    }
    WM_TRY_AT(wm_own_path(problem, &module->path, &job->path), problem->error, "source");
    if (!wm_link_takes(job->path) || wm_path_has_suffix(job->path, ".c")) {
        return WM_FAIL(problem->error, WM_BAD_INPUT, "source: it needs a .cu or .cpp file, not %s",
                       job->path);
    }
    return wm_own_describe_flags(problem, module, job);
}

wm_status wm_own_build_reference(wm_case *problem) {
    static const char *const arguments[] = {"reference", NULL};
    const wm_recipe_reference *written = wm_recipe_of(problem)->reference;
    wm_own_plan *plan = problem->state;
    wm_linkage job = {.source_count = 1, .partial = true};
    plan->scope = plan->case_scope;
    WM_TRY(plan_call(problem, written, &job.each.after));
    WM_TRY(plan_module(problem, written, &job.each));
    job.sources = (const char *const[]){job.each.path};
    plan->reference.arguments = arguments;
    return wm_own_link(problem, job, &plan->reference);
}

static wm_status call_reference(wm_case *problem) {
    const wm_own_plan *plan = problem->state;
    const size_t count = wm_recipe_of(problem)->reference->arguments.count;
    wm_call_buffer *buffers = NULL;
    WM_NEW(problem->arena, buffers, problem->buffer_count, problem->error);
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = plan->reference_arguments[i].buffer;
        if (number == 0) {
            continue;
        }
        wm_buffer *buffer = &problem->buffers[number - 1];
        buffers[number - 1] = (wm_call_buffer){wm_buffer_bytes(buffer), buffer->initial};
        /* A file that gives the expected output wins. */
        if (plan->buffers[number - 1].expect_path == NULL) {
            buffers[number - 1].after = buffer->expected;
            buffer->checked_against = "reference";
        }
    }
    return wm_call_make(&(wm_call){&plan->reference, buffers, problem->buffer_count,
                                   plan->reference_arguments, count},
                        problem->error);
}

static void put_in_order(const wm_case *problem, size_t index, void *data) {
    if (wm_recipe_of(problem)->buffers[index].unordered) {
        wm_elements_sort(problem->buffers[index].type, data, problem->buffers[index].count);
    }
}

void wm_own_normalise(const wm_trial *trial, size_t buffer, void *data) {
    put_in_order(trial->problem, buffer, data);
}

wm_status wm_own_expect(wm_case *problem) {
    const wm_recipe_reference *reference = wm_recipe_of(problem)->reference;
    if (reference != NULL) {
        WM_TRY_AT(call_reference(problem), problem->error, "the reference %s",
                  reference->function.text);
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        if (problem->buffers[i].expected != NULL && problem->buffers[i].checked_against != NULL) {
            put_in_order(problem, i, problem->buffers[i].expected);
        }
    }
    return WM_OK;
}
