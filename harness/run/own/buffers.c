/* The buffers of a user's workload: their sizes, inputs and expected outputs. */
#include "base/hash.h"
#include "base/suggest.h"
#include "run/own/plan.h"
#include "run/verify.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#define F32_RTOL 1e-4
#define F32_ATOL 1e-6
#define F64_RTOL 1e-10
#define F64_ATOL 1e-12

enum {
    RANDOM_INTEGER_MOST = 255,
    POISON_BYTE = 0xa5
};

wm_status wm_own_path(const wm_case *problem, const json_t *given, const char **path) {
    const wm_own_definition *definition = problem->workload->config;
    WM_TRY(wm_value_text(problem->arena, given, problem->params, path, problem->error));
    WM_NEED(*path = wm_path_join(problem->arena, definition->folder, *path), problem->error);
    return WM_OK;
}

static wm_status plan_file(wm_case *problem, const json_t *given, const wm_buffer *buffer,
                           const char **path) {
    uint64_t hash = 0;
    struct stat facts = {0};
    WM_TRY(wm_own_path(problem, given, path));
    if (stat(*path, &facts) == 0 && S_ISREG(facts.st_mode) &&
        (uint64_t)facts.st_size != wm_buffer_bytes(buffer)) {
        return WM_FAIL(problem->error, WM_BAD_INPUT,
                       "%s has %" PRIu64 " bytes, but %" PRIu64 " elements of %s take %" PRIu64,
                       *path, (uint64_t)facts.st_size, buffer->count,
                       wm_element_names[buffer->type], wm_buffer_bytes(buffer));
    }
    WM_TRY(wm_file_hash(*path, &hash, problem->error));
    problem->content_hash = wm_hash_number(problem->content_hash, hash);
    return WM_OK;
}

static wm_status plan_element(const wm_case *problem, const json_t *given, const wm_buffer *buffer,
                              wm_own_buffer *own, long double *value) {
    WM_TRY(wm_value_number(given, problem->params, value, problem->error));
    if (wm_element_is_real(buffer->type)) {
        WM_TRY(wm_value_check_real(problem->arena, given, problem->params, &own->warning,
                                   problem->error));
    }
    return wm_element_holds(buffer->type, *value)
               ? WM_OK
               : WM_FAIL(problem->error, WM_BAD_INPUT, "%s does not hold %.19Lg",
                         wm_element_names[buffer->type], *value);
}

static wm_status plan_normal(const wm_case *problem, const json_t *pair, wm_own_buffer *own) {
    static const wm_buffer real = {.type = WM_F64};
    own->fill = WM_FILL_NORMAL;
    if (json_array_size(pair) != 2) {
        return wm_json_expected("[MEAN, DEVIATION]", pair, problem->error);
    }
    WM_TRY(plan_element(problem, json_array_get(pair, 0), &real, own, &own->low));
    WM_TRY(plan_element(problem, json_array_get(pair, 1), &real, own, &own->high));
    return own->high >= 0 ? WM_OK
                          : WM_FAIL(problem->error, WM_BAD_INPUT, "the deviation is negative");
}

static wm_status plan_range(const wm_case *problem, const json_t *range, const wm_buffer *buffer,
                            wm_own_buffer *own) {
    own->fill = WM_FILL_RANDOM;
    if (json_array_size(range) != 2) {
        return wm_json_expected("[LOW, HIGH]", range, problem->error);
    }
    WM_TRY(plan_element(problem, json_array_get(range, 0), buffer, own, &own->low));
    WM_TRY(plan_element(problem, json_array_get(range, 1), buffer, own, &own->high));
    return own->low <= own->high
               ? WM_OK
               : WM_FAIL(problem->error, WM_BAD_INPUT, "the range's low end is above its high end");
}

static wm_status plan_fill(wm_case *problem, json_t *fill, const wm_buffer *buffer,
                           wm_own_buffer *own) {
    static const char *const words[] = {"zero", "iota", "random", "normal", "poison", NULL};
    static const wm_fill_kind kinds[] = {WM_FILL_ZERO, WM_FILL_IOTA, WM_FILL_RANDOM, WM_FILL_NORMAL,
                                         WM_FILL_POISON};
    if (json_is_object(fill)) {
        WM_TRY(wm_json_check_keys(fill, (const char *const[]){"random", "normal", "file", NULL},
                                  problem->error));
        WM_TRY(json_object_size(fill) == 1
                   ? WM_OK
                   : wm_json_expected("one of \"random\", \"normal\" and \"file\"", fill,
                                      problem->error));
        if (json_object_get(fill, "normal") != NULL) {
            return plan_normal(problem, json_object_get(fill, "normal"), own);
        }
        own->fill = WM_FILL_FILE;
        return json_object_get(fill, "file") != NULL
                   ? plan_file(problem, json_object_get(fill, "file"), buffer, &own->fill_path)
                   : plan_range(problem, json_object_get(fill, "random"), buffer, own);
    }
    size_t word = 0;
    if (json_is_string(fill) &&
        wm_suggest_choose(json_string_value(fill), words, "fill", &word, problem->error) == WM_OK &&
        /* Configs may have a parameter named as one of the later words. */
        (kinds[word] < WM_FILL_NORMAL || wm_params_find(problem->params, words[word]) == NULL)) {
        own->fill = kinds[word];
        own->high = wm_element_is_real(buffer->type) || own->fill == WM_FILL_NORMAL ? 1
                    : buffer->type == WM_I8                                         ? INT8_MAX
                                            : RANDOM_INTEGER_MOST;
        return WM_OK;
    }
    own->fill = WM_FILL_CONSTANT;
    const wm_status status = plan_element(problem, fill, buffer, own, &own->low);
    return status != WM_OK && json_is_string(fill)
               ? wm_suggest_choose(json_string_value(fill), words, "fill", NULL, problem->error)
               : status;
}

static wm_status read_word(const json_t *object, const char *key, const char *const *words,
                           size_t *index, wm_error *error) {
    const char *word = wm_json_text_at(object, key);
    WM_TRY_AT(word != NULL ? wm_suggest_choose(word, words, key, index, error)
                           : wm_json_expected("a string", json_object_get(object, key), error),
              error, "%s", key);
    return WM_OK;
}

static wm_status read_tolerance(const json_t *object, const char *key, double *tolerance,
                                wm_error *error) {
    const json_t *given = json_object_get(object, key);
    WM_TRY_AT(given == NULL || (json_is_number(given) && json_number_value(given) >= 0)
                  ? WM_OK
                  : wm_json_expected("a number from 0 up", given, error),
              error, "%s", key);
    *tolerance = given == NULL ? *tolerance : json_number_value(given);
    return WM_OK;
}

static wm_status plan_buffer(wm_case *problem, const char *name, json_t *object,
                             wm_own_buffer *own) {
    /* A user's scratch buffer is filled and restored like an input, and like one never compared. */
    static const wm_role roles[] = {WM_ROLE_IN, WM_ROLE_OUT, WM_ROLE_INOUT, WM_ROLE_IN};
    wm_error *error = problem->error;
    size_t type = 0;
    size_t role = 0;
    uint64_t count = 0;
    WM_TRY(wm_json_check_keys(object,
                              (const char *const[]){"type", "count", "role", "fill", "symbol",
                                                    "expect", "rtol", "atol", NULL},
                              error));
    WM_TRY(wm_params_find(problem->params, name) == NULL
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "a parameter has the same name"));
    WM_TRY(read_word(object, "type", wm_element_names, &type, error));
    WM_TRY(json_object_get(object, "role") == NULL
               ? WM_OK
               : read_word(object, "role",
                           (const char *const[]){"in", "out", "inout", "scratch", NULL}, &role,
                           error));
    WM_TRY_AT(wm_value_whole(json_object_get(object, "count"), problem->params, 1, INT64_MAX,
                             &count, error),
              error, "count");
    wm_buffer *buffer = wm_case_add_buffer(problem, name, (wm_element)type, count, roles[role]);
    buffer->rtol = type == WM_F32 ? F32_RTOL : F64_RTOL;
    buffer->atol = type == WM_F32 ? F32_ATOL : F64_ATOL;
    buffer->workspace = roles[role] == WM_ROLE_IN && role != 0;
    buffer->scaling = json_object_get(object, "atol") != NULL   ? WM_SCALING_NONE
                      : json_object_get(object, "rtol") != NULL ? WM_SCALING_CAP
                                                                : WM_SCALING_FLOOR;
    WM_TRY(read_tolerance(object, "rtol", &buffer->rtol, error));
    WM_TRY(read_tolerance(object, "atol", &buffer->atol, error));
    json_t *fill = json_object_get(object, "fill");
    const json_t *symbol = json_object_get(object, "symbol");
    const json_t *expect = json_object_get(object, "expect");
    WM_TRY_AT(fill == NULL ? WM_OK : plan_fill(problem, fill, buffer, own), error, "fill");
    WM_TRY_AT(symbol == NULL
                  ? WM_OK
                  : wm_value_text(problem->arena, symbol, problem->params, &own->symbol, error),
              error, "symbol");
    if (expect != NULL && buffer->role == WM_ROLE_IN) {
        return WM_FAIL(error, WM_BAD_INPUT, "\"expect\" needs the role \"out\" or \"inout\"");
    }
    WM_TRY_AT(expect == NULL ? WM_OK : plan_file(problem, expect, buffer, &own->expect_path), error,
              "expect");
    return WM_OK;
}

wm_status wm_own_plan_buffers(wm_case *problem) {
    const wm_own_definition *definition = problem->workload->config;
    wm_error *error = problem->error;
    json_t *buffers = json_object_get(definition->entry, "buffers");
    wm_own_plan *plan = NULL;
    WM_NEW(problem->arena, plan, 1, error);
    problem->state = plan;
    WM_TRY_AT(buffers == NULL ||
                      (json_is_object(buffers) && json_object_size(buffers) <= WM_LIMIT_BUFFERS)
                  ? WM_OK
                  : wm_json_expected("an object of at most 32 buffers", buffers, error),
              error, "buffers");
    const char *name = NULL;
    json_t *object = NULL;
    json_object_foreach (buffers, name, object) {
        WM_TRY_AT(plan_buffer(problem, name, object, &plan->buffers[problem->buffer_count]), error,
                  "buffers.%s", name);
    }
    const json_t *traffic = json_object_get(definition->entry, "bytes");
    uint64_t bytes = 0;
    WM_TRY_AT(traffic == NULL
                  ? WM_OK
                  : wm_value_whole(traffic, problem->params, 0, INT64_MAX, &bytes, error),
              error, "bytes");
    problem->bytes = (double)bytes;
    return WM_OK;
}

static wm_status load(const wm_case *problem, const char *path, const wm_buffer *buffer,
                      void *into) {
    wm_arena arena = {0};
    wm_bytes content;
    wm_status status = wm_file_read(&arena, path, WM_LIMIT_DATA_BYTES, &content, problem->error);
    if (status == WM_OK && content.size != wm_buffer_bytes(buffer)) {
        status =
            WM_FAIL(problem->error, WM_ENVIRONMENT, "%s has changed since the run began", path);
    } else if (status == WM_OK) {
        memcpy(into, content.data, content.size);
    }
    wm_arena_free(&arena);
    return status;
}

wm_status wm_own_fill(wm_case *problem) {
    const wm_own_plan *plan = problem->state;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        const wm_own_buffer *own = &plan->buffers[i];
        const wm_fill_kind fill = buffer->role == WM_ROLE_OUT ? WM_FILL_ZERO : own->fill;
        WM_TRY(fill == WM_FILL_FILE ? load(problem, own->fill_path, buffer, buffer->initial)
                                    : WM_OK);
        if (fill == WM_FILL_RANDOM) {
            wm_case_fill_random(problem, i, own->low, own->high);
        } else if (fill == WM_FILL_NORMAL) {
            wm_case_fill_normal(problem, i, (double)own->low, (double)own->high);
        } else if (fill == WM_FILL_POISON) {
            wm_poison(buffer, POISON_BYTE, buffer->initial);
        }
        for (uint64_t index = 0;
             index < buffer->count && (fill == WM_FILL_IOTA || fill == WM_FILL_CONSTANT); index++) {
            wm_element_set(buffer->type, buffer->initial, index,
                           fill == WM_FILL_IOTA ? (long double)index : own->low);
        }
        if (own->expect_path != NULL) {
            WM_TRY(load(problem, own->expect_path, buffer, buffer->expected));
            buffer->checked_against = "file";
        }
    }
    return WM_OK;
}
