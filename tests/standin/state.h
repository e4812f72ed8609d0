/* A stand-in for libcuda.so.1, on top of the emulator. It enforces the driver's documented rules,
 * so that the real cuda device runs in the tests. Its times are made up from counts. */
#ifndef WM_TESTS_STANDIN_STATE_H
#define WM_TESTS_STANDIN_STATE_H

#include "device/cuda/driver.h"
#include "emu/emu.h"
#include "tests/standin/settings.h"

/* Every handle starts with its context, so that one of another device is noticed. */
struct CUctx_st {
    wm_card card;
    wm_emu *emu; /* while it is retained */
    wm_arena arena;
    uint32_t retained;
    double clock;
    void *mapped; /* the one piece of pinned host memory */
    uint64_t mapped_address;
};

struct CUmod_st {
    CUcontext context;
    wm_ptx_module ptx;
    wm_emu_module *loaded;
};

struct CUfunc_st {
    CUcontext context;
    CUmodule module;
    const wm_ptx_function *function;
    wm_emu_kernel *kernel;
    uint64_t static_shared_bytes;
    uint64_t dynamic_limit;
    bool launched;
};

struct CUarray_st {
    CUcontext context;
    wm_texture memory;
};

struct CUevent_st {
    CUcontext context;
    double time;
    bool recorded;
};

struct CUstream_st {
    CUcontext context;
    struct standin_task *tasks;
    size_t task_count;
    bool release_logged;
    bool holding; /* a task waits for the host */
    wm_arena arena;
};

typedef struct {
    bool initialised;
    int visible[STANDIN_CARDS];
    int visible_count;
    struct CUctx_st contexts[STANDIN_CARDS];
    CUcontext current;
    CUresult sticky;
    uint64_t failing_calls;
} standin_state;

extern standin_state standin;

/* Says on standard error which rule the caller broke, and returns `result`. */
CUresult standin_refuse(CUresult result, const char *rule);

/* These start every call: an injected failure, then initialisation; then a current context and no
 * sticky error; then that a handle belongs to that context. */
CUresult standin_enter(const char *call);
CUresult standin_enter_context(const char *call);
CUresult standin_check_handle(const void *handle);

#define STANDIN_TRY(call)                                                                          \
    do {                                                                                           \
        const CUresult result_ = (call);                                                           \
        if (result_ != CUDA_SUCCESS) {                                                             \
            return result_;                                                                        \
        }                                                                                          \
    } while (0)

/* Each function has the type of the toolkit's own typedef. */
#define STANDIN_DECLARE(name, version) __typeof__(*(PFN_cu##name##_v##version)0) standin_##name;
WM_DRIVER_FUNCTIONS(STANDIN_DECLARE)

#endif
