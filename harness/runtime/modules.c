/* What nvcc's code registers before main. A module goes to the worker when it is first used. */
#include "runtime/hooks.h"
#include "runtime/state.h"

#include <fatbinary_section.h>

/* How a fatbin starts, and each of the entries that follow. */
typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t own_bytes;
    uint64_t entry_bytes;
} fatbin_head;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t own_bytes;
    uint64_t code_bytes;
    uint32_t unused[3];
    uint32_t arch;
} fatbin_entry;

enum {
    FATBIN_PTX = 1
};

typedef struct wm_rt_module {
    struct wm_rt_module *next;
    const char *fatbin;
    uint64_t number; /* 1 + the worker's; 0 until it is loaded */
    bool managed;    /* the host holds pointers into it, so a reset keeps it */
} wm_rt_module;

typedef struct registered_variable {
    struct registered_variable *next;
    wm_rt_module *module;
    const void *shadow; /* the host variable that stands for it */
    void **pointer;     /* by which the host reaches a managed one; otherwise NULL */
    const char *name;
    size_t bytes;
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
    (void)written, (void)external;
    add_variable((registered_variable){NULL, (wm_rt_module *)module, shadow, NULL, name, bytes});
}

void __cudaRegisterManagedVar(void **module, void **pointer, const char *name, const char *written,
                              int external, size_t bytes) {
    (void)written, (void)external;
    ((wm_rt_module *)module)->managed = true;
    add_variable((registered_variable){NULL, (wm_rt_module *)module, NULL, pointer, name, bytes});
}

/* The highest PTX that the card can take; NULL if there is none that is plain text. */
static const char *find_ptx(const char *fatbin, size_t *bytes) {
    fatbin_head head;
    fatbin_entry entry;
    const char *best = NULL;
    uint32_t level = 0;
    memcpy(&head, fatbin, sizeof head);
    for (const char *next = fatbin + head.own_bytes;
         next < fatbin + head.own_bytes + head.entry_bytes;
         next += entry.own_bytes + entry.code_bytes) {
        memcpy(&entry, next, sizeof entry);
        const char *code = next + entry.own_bytes;
        const size_t length = strnlen(code, entry.code_bytes);
        if (entry.kind == FATBIN_PTX && entry.arch > level && entry.arch <= wm_rt_card()->arch &&
            memmem(code, length, ".address_size", strlen(".address_size")) != NULL) {
            best = code;
            level = entry.arch;
            *bytes = length;
        }
    }
    return best;
}

static uint64_t load_module(wm_rt_module *module) {
    static uint64_t loaded;
    if (module->number == 0) {
        size_t bytes = 0;
        const char *ptx = find_ptx(module->fatbin, &bytes);
        if (ptx == NULL) {
            wm_rt_lack("kernels that come without PTX for this card");
        }
        wm_rt_tell((wm_wire_request){WM_WIRE_MODULE, .payload = bytes}, ptx);
        module->number = ++loaded;
    }
    return module->number - 1;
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
    return kernel;
}

static wm_rt_region *load_variable(registered_variable *variable) {
    if (variable->region != NULL) {
        return variable->region;
    }
    const wm_wire_request request = {WM_WIRE_VARIABLE, load_module(variable->module),
                                     .bytes = variable->bytes, .payload = strlen(variable->name)};
    wm_rt_region region = {.kind =
                               variable->pointer == NULL ? WM_RT_VARIABLE : WM_RT_MANAGED_VARIABLE,
                           .bytes = variable->bytes,
                           .device = wm_rt_ask(request, variable->name)};
    if (region.device == 0) {
        return NULL;
    }
    variable->region = wm_rt_region_add(region);
    if (variable->pointer != NULL && wm_rt_mirror_map(variable->region, false)) {
        wm_rt_mirror_begin(variable->region, false);
        variable->shadow = *variable->pointer = variable->region->host;
    }
    return variable->region;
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
