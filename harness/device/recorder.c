#include "device/recorder.h"

#include "base/hash.h"
#include "base/sizes.h"
#include "device/ops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ALLOCATIONS = (1 << 16) - 1
};

static wm_recorder *own(wm_device *device) {
    return (wm_recorder *)device;
}

static void close_recorder(wm_device *device) {
    free(device);
}

static wm_status free_bytes(wm_device *device, uint64_t *bytes, wm_error *error) {
    (void)error;
    *bytes = device->info.card.memory_bytes;
    return WM_OK;
}

static wm_status allocate(wm_device *device, const char *name, uint64_t bytes, wm_address *address,
                          wm_error *error) {
    wm_recorder *self = own(device);
    if (bytes >> WM_RECORDER_SHIFT != 0 || self->name_count == MOST_ALLOCATIONS) {
        return WM_FAIL(error, WM_SKIPPED, "too large: no addresses are left for \"%s\"", name);
    }
    const char *copy = wm_arena_format(&device->arena, "%s", name);
    WM_PUSH(&device->arena, self->names, self->name_count, copy);
    *address = (uint64_t)self->name_count << WM_RECORDER_SHIFT;
    return WM_OK;
}

static wm_status drop_write(wm_device *device, wm_address to, const void *from, uint64_t bytes,
                            wm_error *error) {
    (void)device, (void)to, (void)from, (void)bytes, (void)error;
    return WM_OK;
}

static wm_status drop_copy(wm_device *device, wm_address to, wm_address from, uint64_t bytes,
                           wm_error *error) {
    (void)from;
    return drop_write(device, to, NULL, bytes, error);
}

static wm_status drop_fill(wm_device *device, wm_address to, uint8_t value, uint64_t bytes,
                           wm_error *error) {
    return drop_write(device, to, &value, bytes, error);
}

static wm_status refuse_read(wm_device *device, void *to, wm_address from, uint64_t bytes,
                             wm_error *error) {
    (void)to, (void)bytes;
    const char *name = wm_recorder_name(own(device), from);
    own(device)->read_back = true;
    return WM_FAIL(error, WM_SKIPPED,
                   "it reads \"%s\" back from the device, and a static profile has no data",
                   name != NULL ? name : "memory");
}

static bool has_address(const wm_ptx_variable *variable) {
    return variable->space == WM_PTX_GLOBAL || variable->space == WM_PTX_CONST;
}

static wm_status load(wm_device *device, wm_module *module, wm_error *error) {
    wm_address *addresses = NULL;
    WM_NEW(&device->arena, addresses, module->ptx.variable_count + 1, error);
    for (uint32_t i = 0; i < module->ptx.variable_count; i++) {
        const wm_ptx_variable *variable = &module->ptx.variables[i];
        if (has_address(variable)) {
            WM_TRY(allocate(device, variable->name, variable->bytes, &addresses[i], error));
        }
    }
    module->handle = addresses;
    return WM_OK;
}

static wm_status find_variable(wm_device *device, const wm_module *module, const char *name,
                               wm_address *address, wm_error *error) {
    (void)device;
    for (uint32_t i = 0; i < module->ptx.variable_count; i++) {
        const wm_ptx_variable *variable = &module->ptx.variables[i];
        if (has_address(variable) && strcmp(variable->name, name) == 0) {
            *address = ((const wm_address *)module->handle)[i];
            return WM_OK;
        }
    }
    return WM_FAIL(error, WM_BAD_INPUT, "%s has no variable \"%s\"", module->ptx.name, name);
}

static uint64_t param_bytes(const wm_kernel *kernel, uint32_t param) {
    return kernel->module->ptx.variables[kernel->function->params[param]].bytes;
}

/* The earlier launch that this one is counted with, or NULL. */
static wm_recorded_launch *find_repeat(wm_recorder *self, const wm_kernel *kernel, uint64_t hash) {
    wm_recorded_launch *last = NULL;
    for (size_t i = 0; i < self->launch_count; i++) {
        if (self->launches[i].kernel == kernel) {
            last = &self->launches[i];
            if (last->hash == hash) {
                return last;
            }
        }
    }
    last = self->launch_count < WM_RECORDER_LAUNCHES ? NULL : last;
    self->merged |= last != NULL;
    return last;
}

static wm_status launch(wm_device *device, wm_kernel *kernel, const wm_shape *shape,
                        const void *const *arguments, wm_error *error) {
    wm_recorder *self = own(device);
    const uint32_t count = kernel->function->param_count;
    wm_recorded_launch made = {
        .kernel = kernel, .shape = *shape, .hash = wm_shape_hash(0, shape), .repeats = 1};
    WM_TRY(wm_shape_settle_cluster(&made.shape, kernel->function->required_cluster,
                                   kernel->function->needs_cluster, error));
    for (uint32_t i = 0; i < count; i++) {
        made.hash = wm_hash_bytes(made.hash, arguments[i], param_bytes(kernel, i));
    }
    wm_recorded_launch *earlier = find_repeat(self, kernel, made.hash);
    if (earlier != NULL) {
        earlier->repeats++;
        return WM_OK;
    }
    WM_NEW(&device->arena, made.arguments, count + 1, error);
    for (uint32_t i = 0; i < count; i++) {
        WM_NEW(&device->arena, made.arguments[i], param_bytes(kernel, i) + 1, error);
        memcpy(made.arguments[i], arguments[i], param_bytes(kernel, i));
    }
    WM_PUSH(&device->arena, self->launches, self->launch_count, made);
    return WM_OK;
}

static wm_status make_tensor_map(wm_device *device, const wm_tensor *tensor, wm_tensor_map *map,
                                 wm_error *error) {
    (void)device, (void)error;
    wm_tensor_encode(tensor, map);
    return WM_OK;
}

static wm_status measure(wm_device *device, const wm_work *work, wm_sample *sample,
                         wm_error *error) {
    (void)device;
    *sample = (wm_sample){.total.seconds = NAN};
    return work->run(work->context, error);
}

wm_status wm_recorder_open(const wm_device_info *info, wm_recorder **recorder, wm_error *error) {
    static const wm_device_ops ops = {
        .close = close_recorder,
        .free_bytes = free_bytes,
        .allocate = allocate,
        .write = drop_write,
        .read = refuse_read,
        .copy = drop_copy,
        .fill = drop_fill,
        .load = load,
        .find_variable = find_variable,
        .launch = launch,
        .make_tensor_map = make_tensor_map,
        .measure = measure,
    };
    *recorder = calloc(1, sizeof **recorder);
    WM_NEED(*recorder, error);
    (*recorder)->device = (wm_device){.ops = &ops, .info = *info};
    return WM_OK;
}

void wm_recorder_forget_launches(wm_recorder *recorder) {
    recorder->launches = NULL;
    recorder->launch_count = 0;
    recorder->merged = recorder->read_back = false;
}

const char *wm_recorder_name(const wm_recorder *recorder, uint64_t address) {
    const uint64_t index = (address >> WM_RECORDER_SHIFT) - 1;
    return index < recorder->name_count ? recorder->names[index] : NULL;
}

bool wm_recorded_argument(const wm_recorded_launch *launch, uint64_t variable, uint64_t offset,
                          void *to, uint64_t bytes) {
    const wm_ptx_function *function = launch->kernel->function;
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (function->params[i] == variable &&
            wm_size_sum(offset, bytes) <= param_bytes(launch->kernel, i)) {
            memcpy(to, launch->arguments[i] + offset, bytes);
            return true;
        }
    }
    return false;
}
