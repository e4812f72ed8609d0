/* A first config from a program's run. A buffer's role is what the launch did with it, and its fill
 * has the range that it held, so that indices stay within bounds. */
#include "base/hash.h"
#include "card/tensor.h"
#include "program/observed.h"
#include "recipe/draft/draft.h"

#include <inttypes.h>
#include <math.h>

#define TO_DO                                                                                      \
    "From the largest of its launches in a run. Check each fill, and write the counts and the "    \
    "grid in terms of params. Add \"reference\" or a second variant, so that the outputs are "     \
    "checked."

typedef struct {
    wm_arena *arena;
    const char *path;
    const char *source;
    wm_server server;
    json_t *benchmarks; /* by kernel */
    wm_map threads;     /* a kernel's name, to those of the launch that it has */
} observer;

typedef struct {
    const char *name;
    const wm_allocation *memory;
    wm_element type;
    json_t *entry; /* borrowed */
} drafted_buffer;

typedef struct {
    observer *run;
    json_t *params;
    json_t *buffers;
    json_t *arguments;
    drafted_buffer *known;
    size_t known_count;
} drafted_launch;

static json_t *number_of(wm_element type, long double value) {
    return wm_element_is_real(type)
               ? json_real(isfinite(value) ? (double)value : 0)
               : json_integer((json_int_t)fminl(value, (long double)INT64_MAX));
}

static json_t *fill_like(wm_element type, const void *data, uint64_t count) {
    long double least = HUGE_VALL;
    long double most = -HUGE_VALL;
    for (uint64_t i = 0; i < count; i++) {
        const long double value = wm_element_get(type, data, i);
        least = isfinite(value) && value < least ? value : least;
        most = isfinite(value) && value > most ? value : most;
    }
    return least < most
               ? json_pack("{s[oo]}", "random", number_of(type, least), number_of(type, most))
               : number_of(type, least);
}

static drafted_buffer add_buffer(drafted_launch *own, const char *name, const wm_allocation *memory,
                                 wm_element type) {
    void *data = NULL;
    type = type != WM_ELEMENT_COUNT ? type : memory->reals;
    type = memory->bytes % wm_element_bytes(type) == 0 ? type : WM_U8;
    const uint64_t count = memory->bytes / wm_element_bytes(type);
    wm_device_view(own->run->server.device, memory->address, memory->bytes, &data, &(wm_error){""});
    const drafted_buffer made = {name, memory, type,
                                 json_pack("{sssIssso}", "type", wm_element_names[type], "count",
                                           (json_int_t)count, "role", "in", "fill",
                                           fill_like(type, data, count))};
    wm_json_put(&own->buffers, name, made.entry);
    WM_PUSH(own->run->arena, own->known, own->known_count, made);
    return made;
}

/* NULL if it points at no allocation. */
static json_t *pointer_to(drafted_launch *own, const char *name, wm_element type,
                          wm_address address) {
    const wm_allocation *memory = wm_server_memory_at(&own->run->server, address);
    size_t index = 0;
    if (memory == NULL) {
        return NULL;
    }
    while (index < own->known_count && own->known[index].memory != memory) {
        index++;
    }
    const drafted_buffer buffer =
        index < own->known_count ? own->known[index] : add_buffer(own, name, memory, type);
    const uint64_t offset = (address - memory->address) / wm_element_bytes(buffer.type);
    return offset == 0 ? json_string(buffer.name)
                       : json_sprintf("%s + %" PRIu64, buffer.name, offset);
}

/* Its members are not known, so it is given as words and pointers. */
static json_t *fields_of(drafted_launch *own, const char *name, wm_arg argument) {
    const wm_element word = argument.bytes % sizeof(uint32_t) == 0 ? WM_U32 : WM_U8;
    json_t *fields = json_array();
    for (size_t at = 0; at < argument.bytes;) {
        json_t *pointer =
            at % sizeof(wm_address) != 0 || at + sizeof(wm_address) > argument.bytes
                ? NULL
                : pointer_to(own, wm_arena_format(own->run->arena, "%s_%zu", name, at),
                             WM_ELEMENT_COUNT,
                             wm_wire_word(argument.data, at / sizeof(wm_address)));
        wm_json_add(&fields,
                    json_pack("{so}", pointer != NULL ? "ptr" : wm_element_names[word],
                              pointer != NULL
                                  ? pointer
                                  : number_of(word, wm_element_get(word, argument.data,
                                                                   at / wm_element_bytes(word)))));
        at += pointer != NULL ? sizeof(wm_address) : wm_element_bytes(word);
    }
    return fields;
}

/* A config's rows lie end to end, so padding becomes part of them. */
static json_t *tensor_map_of(drafted_launch *own, const char *name, const wm_tensor *tensor) {
    static const wm_element types[] = {[1] = WM_U8, [2] = WM_F16, [4] = WM_F32, [8] = WM_F64};
    json_t *size = json_array();
    json_t *box = json_array();
    uint64_t step = tensor->element_bytes;
    for (uint32_t i = 0; i < tensor->rank; i++) {
        const uint64_t side =
            i + 1 < tensor->rank ? wm_max(tensor->strides[i] / step, 1) : tensor->extents[i];
        wm_json_add(&size, json_integer((json_int_t)side));
        wm_json_add(&box, json_integer(tensor->box[i]));
        step *= side;
    }
    return json_pack("{s{sosososi}}", "tensor_map", "buffer",
                     pointer_to(own, name, types[tensor->element_bytes], tensor->address), "size",
                     size, "box", box, "swizzle", (int)tensor->swizzle_bytes);
}

static json_t *argument_of(drafted_launch *own, const wm_declared *param, wm_arg argument) {
    wm_tensor tensor;
    if (argument.bytes == sizeof(wm_tensor_map) && wm_tensor_decode(argument.data, &tensor) &&
        wm_server_memory_at(&own->run->server, tensor.address) != NULL) {
        return tensor_map_of(own, param->name, &tensor);
    }
    if (param->pointer) {
        json_t *pointer =
            pointer_to(own, param->name, param->element, wm_wire_word(argument.data, 0));
        return pointer != NULL ? pointer : json_null();
    }
    if (param->element == WM_ELEMENT_COUNT || wm_element_bytes(param->element) != argument.bytes) {
        return fields_of(own, param->name, argument);
    }
    json_t *value = number_of(param->element, wm_element_get(param->element, argument.data, 0));
    if (json_object_size(own->params) == WM_LIMIT_PARAMS) {
        return value;
    }
    wm_json_put(&own->params, param->name, value);
    return json_string(param->name);
}

static void give_role(const drafted_buffer *buffer, const wm_touches *touches) {
    const wm_address start = buffer->memory->address;
    const wm_address end = start + buffer->memory->bytes;
    wm_address written[] = {end, start};
    bool keeps = false;
    for (const wm_touched *span = touches->spans; span < touches->spans + touches->span_count;
         span++) {
        if (span->start >= end || span->end <= start) {
            continue;
        }
        keeps |= span->kind % WM_TOUCHED_AWAITED != WM_TOUCHED_WRITES || span->pattern != 0;
        if (span->kind & WM_TOUCHED_WRITES) {
            written[0] = wm_min(written[0], span->start);
            written[1] = wm_max(written[1], span->end);
        }
    }
    if (written[0] < written[1]) {
        keeps |= written[0] != start || written[1] != end;
        json_object_set_new(buffer->entry, "role", json_string(keeps ? "inout" : "out"));
        json_object_del(buffer->entry, keeps ? "" : "fill");
    }
}

static wm_status draft_launch(observer *run, const wm_signature *kernel,
                              const wm_program_launch *launch, wm_error *error) {
    drafted_launch own = {run, json_object(), json_object(), json_array()};
    const wm_shape *shape = &launch->shape;
    for (size_t i = 0; i < launch->argument_count; i++) {
        wm_json_add(&own.arguments, argument_of(&own, &kernel->params[i], launch->arguments[i]));
    }
    const wm_status status = wm_program_launch_on(run->server.device, launch, error);
    for (size_t i = 0; i < own.known_count && own.buffers != NULL; i++) {
        give_role(&own.known[i], &run->server.device->trace.touches);
    }
    json_t *variant =
        json_pack("{sssssososo*so*so*so}", "name", "first", "kernel", kernel->name, "grid",
                  wm_draft_extent(shape->grid), "block", wm_draft_extent(shape->block), "cluster",
                  wm_draft_extent(shape->cluster), "shared",
                  shape->shared_bytes == 0 ? NULL : json_integer(shape->shared_bytes),
                  "cooperative", shape->cooperative ? json_true() : NULL, "args", own.arguments);
    wm_json_put(&run->benchmarks, kernel->name,
                json_pack("{sosssososos[o]}", "workload",
                          wm_draft_workload(run->arena, run->path, kernel->name), "description",
                          TO_DO, "source", wm_json_text(run->path), "params", own.params, "buffers",
                          own.buffers, "variants", variant));
    return status;
}

static wm_status hear_launch(void *context, const wm_program_launch *launch, wm_error *error) {
    observer *run = context;
    const wm_ptx_function *function = launch->kernel->kernel->function;
    const uint64_t threads =
        wm_size_product(wm_dim3_volume(launch->shape.grid), wm_dim3_volume(launch->shape.block));
    uint64_t *most =
        wm_map_insert_number(&run->threads, run->arena, wm_hash_text(0, function->name));
    wm_signature kernel = {0};
    if (threads > *most) {
        *most = threads;
        WM_TRY(wm_draft_signature(run->arena, run->source, function, &kernel, error));
    }
    return kernel.name == NULL ? wm_program_launch_on(run->server.device, launch, error)
                               : draft_launch(run, &kernel, launch, error);
}

wm_status wm_draft_from_run(wm_arena *arena, const char *path, const char *source,
                            const wm_program *program, const wm_card *card,
                            const wm_input_log *input, json_t **config, wm_error *error) {
    observer run = {
        arena, path, source, {program, .launch = hear_launch, .context = &run}, json_object()};
    wm_status status = wm_observe_program(&run.server, card, 1, input, error);
    json_t *list = json_array();
    for (void *next = json_object_iter(run.benchmarks); next != NULL;
         next = json_object_iter_next(run.benchmarks, next)) {
        wm_json_add(&list, json_incref(json_object_iter_value(next)));
    }
    if (status == WM_OK && json_array_size(list) == 0) {
        status = WM_FAIL(error, WM_BAD_INPUT, "%s launched no kernel of its own", path);
    }
    *config = status == WM_OK ? json_pack("{sO}", "benchmarks", list) : NULL;
    json_decref(list);
    json_decref(run.benchmarks);
    return status;
}
