/* What nvcc's code registers before main. A module goes to the worker when it is first used. */
#include "runtime/hooks.h"
#include "runtime/state.h"

#include <dlfcn.h>
#include <fatbinary_section.h>
#include <limits.h>
#include <link.h>

/* How a fatbin starts. */
typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t own_bytes;
    uint64_t entry_bytes;
} fatbin_head;

typedef struct wm_rt_module {
    struct wm_rt_module *next;
    const char *image; /* a fatbin, or PTX */
    uint64_t number;   /* 1 + the worker's; 0 until it is loaded */
    bool managed;      /* the host holds pointers into it, so a reset keeps it */
} wm_rt_module;

typedef struct registered_variable {
    struct registered_variable *next;
    wm_rt_module *module;
    const void *shadow; /* the host variable that stands for it */
    void **pointer;     /* by which the host reaches a managed one; otherwise NULL */
    const char *name;
    wm_rt_region *region; /* once it is loaded */
} registered_variable;

static wm_rt_module *all_modules;
static wm_rt_kernel *all_kernels;
static registered_variable *all_variables;

void **__cudaRegisterFatBinary(void *wrapper) {
    WM_RT_ENTER;
    wm_rt_module *module = wm_rt_new(sizeof *module);
    *module = (wm_rt_module){all_modules, (const char *)((__fatBinC_Wrapper_t *)wrapper)->data};
    all_modules = module;
    return (void **)module;
}

void __cudaRegisterFatBinaryEnd(void **module) {
    (void)module;
}

/* Destructors may still launch, and the worker frees everything. */
void __cudaUnregisterFatBinary(void **module) {
    (void)module;
}

void __cudaRegisterFunction(void **module, const char *stub, const char *name) {
    WM_RT_ENTER;
    wm_rt_kernel *kernel = wm_rt_new(sizeof *kernel);
    *kernel = (wm_rt_kernel){all_kernels, (wm_rt_module *)module, stub, name};
    all_kernels = kernel;
}

static void add_variable(registered_variable variable) {
    WM_RT_ENTER;
    variable.next = all_variables;
    all_variables = wm_rt_new(sizeof variable);
    *all_variables = variable;
}

void __cudaRegisterVar(void **module, char *shadow, const char *name, const char *written,
                       int external, size_t bytes) {
    (void)written, (void)external, (void)bytes;
    add_variable((registered_variable){NULL, (wm_rt_module *)module, shadow, NULL, name});
}

void __cudaRegisterManagedVar(void **module, void **pointer, const char *name, const char *written,
                              int external, size_t bytes) {
    (void)written, (void)external, (void)bytes;
    ((wm_rt_module *)module)->managed = true;
    add_variable((registered_variable){NULL, (wm_rt_module *)module, NULL, pointer, name});
}

static size_t image_bytes(const char *image) {
    fatbin_head head;
    if (strncmp(image, "\x50\xed\x55\xba", sizeof head.magic) != 0) {
        return strlen(image);
    }
    memcpy(&head, image, sizeof head);
    return head.own_bytes + head.entry_bytes;
}

static void tell_origin(const wm_rt_module *module) {
    struct link_map *holder = NULL;
    char path[PATH_MAX];
    dladdr1(module->image, &(Dl_info){0}, (void **)&holder, RTLD_DL_LINKMAP);
    if (realpath(holder == NULL || holder->l_name[0] == '\0' ? "/proc/self/exe" : holder->l_name,
                 path) != NULL) {
        wm_rt_tell((wm_wire_request){WM_WIRE_ORIGIN, .payload = strlen(path)}, path);
    }
}

static uint64_t load_module(wm_rt_module *module) {
    static uint64_t loaded;
    if (module->number == 0) {
        tell_origin(module);
        wm_rt_tell((wm_wire_request){WM_WIRE_MODULE, .payload = image_bytes(module->image)},
                   module->image);
        module->number = ++loaded;
    }
    return module->number - 1;
}

wm_rt_module *wm_rt_module_of(const void *image) {
    if (strncmp(image, "\xb1\x43\x62\x46", sizeof(int)) == 0) {
        image = ((const __fatBinC_Wrapper_t *)image)->data;
    }
    const size_t bytes = image_bytes(image);
    const wm_rt_module made = {all_modules, memcpy(wm_rt_new(bytes + 1), image, bytes)};
    return all_modules = wm_rt_clone(&made, sizeof made);
}

/* Without loading it. A template that several files instantiate has one stub, and any will do. */
cudaError_t __cudaGetKernel(void **handle, const void *stub) {
    WM_RT_ENTER;
    wm_rt_kernel *kernel = all_kernels;
    while (kernel != NULL && kernel->stub != stub && kernel != stub) {
        kernel = kernel->next;
    }
    *handle = kernel;
    return kernel == NULL ? cudaErrorInvalidDeviceFunction : cudaSuccess;
}

wm_rt_kernel *wm_rt_kernel_of(const void *function) {
    wm_rt_kernel *kernel = NULL;
    __cudaGetKernel((void **)&kernel, function);
    if (kernel != NULL && kernel->facts == NULL) {
        const uint64_t module = load_module(kernel->module);
        kernel->facts = wm_rt_new(sizeof *kernel->facts);
        wm_rt_tell((wm_wire_request){WM_WIRE_KERNEL, module, .payload = strlen(kernel->name)},
                   kernel->name);
        wm_rt_hear(kernel->facts, sizeof *kernel->facts);
        kernel->allowed_shared_bytes = WM_RT_PLAIN_SHARED_BYTES - kernel->facts->shared_bytes;
        kernel->carveout = cudaSharedmemCarveoutDefault;
        kernel->admitted = (wm_wire_shape){0};
    }
    return kernel != NULL && kernel->facts->arch != 0 ? kernel : NULL;
}

wm_rt_kernel *wm_rt_kernel_named(wm_rt_module *module, const char *name) {
    wm_rt_kernel *kernel = all_kernels;
    while (kernel != NULL && (kernel->module != module || strcmp(kernel->name, name) != 0)) {
        kernel = kernel->next;
    }
    if (kernel == NULL) {
        __cudaRegisterFunction((void **)module, NULL, wm_rt_clone(name, strlen(name) + 1));
        kernel = all_kernels;
        kernel->stub = kernel;
    }
    return wm_rt_kernel_of(kernel);
}

static wm_rt_region *load_variable(registered_variable *variable) {
    if (variable->region != NULL) {
        return variable->region;
    }
    wm_wire_run place;
    wm_rt_tell((wm_wire_request){WM_WIRE_VARIABLE, load_module(variable->module),
                                 .payload = strlen(variable->name)},
               variable->name);
    wm_rt_hear(&place, sizeof place);
    wm_rt_region region = {.kind =
                               variable->pointer == NULL ? WM_RT_VARIABLE : WM_RT_MANAGED_VARIABLE,
                           .bytes = place.bytes,
                           .device = place.offset};
    if (region.device == 0) {
        return NULL;
    }
    const bool mirrored = variable->pointer != NULL && wm_rt_mirror_map(&region, false);
    variable->region = wm_rt_region_add(region);
    if (mirrored) {
        wm_rt_mirror_begin(variable->region, false);
        variable->shadow = *variable->pointer = region.host;
    }
    return variable->region;
}

wm_rt_region *wm_rt_variable_named(wm_rt_module *module, const char *name) {
    registered_variable *found = all_variables;
    while (found != NULL && (found->module != module || strcmp(found->name, name) != 0)) {
        found = found->next;
    }
    if (found == NULL) {
        add_variable(
            (registered_variable){.module = module, .name = wm_rt_clone(name, strlen(name) + 1)});
        found = all_variables;
    }
    return load_variable(found);
}

/* Called before the host first touches a managed variable. */
char __cudaInitModule(void **module) {
    WM_RT_ENTER;
    for (registered_variable *next = all_variables; next != NULL; next = next->next) {
        if (next->module == (wm_rt_module *)module && next->pointer != NULL) {
            load_variable(next);
        }
    }
    return 1;
}

wm_rt_region *wm_rt_symbol(const void *symbol) {
    for (registered_variable *next = all_variables; next != NULL; next = next->next) {
        if (next->shadow == symbol && symbol != NULL) {
            return load_variable(next);
        }
    }
    return NULL;
}

/* A module that is loaded again has its variables' first values. */
void wm_rt_reset_modules(void) {
    for (wm_rt_module *module = all_modules; module != NULL; module = module->next) {
        module->number = module->managed ? module->number : 0;
    }
    for (wm_rt_kernel *kernel = all_kernels; kernel != NULL; kernel = kernel->next) {
        free(kernel->facts);
        kernel->facts = NULL;
    }
    for (registered_variable *next = all_variables; next != NULL; next = next->next) {
        if (next->region != NULL && !next->module->managed) {
            wm_rt_region_release(next->region);
            next->region = NULL;
        }
    }
}
