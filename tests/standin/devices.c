/* The stand-in's devices and contexts. Its cards have the SMs of a T4 and of an H100, with so
 * little memory and L2 that flushing and calibrating them is quick. */
#include "base/sizes.h"
#include "tests/standin/state.h"

enum {
    BUS_BITS = 256,
    SM_KILOHERTZ = 1500000
};

CUresult standin_Init(unsigned int flags) {
    static const char *const models[STANDIN_CARDS] = {"t4", "h100"};
    wm_error error;
    for (int i = 0; i < STANDIN_CARDS && !standin.initialised; i++) {
        const wm_card *model = NULL;
        wm_card *card = &standin.contexts[i].card;
        wm_card_find(models[i], &model, &error);
        *card = *model;
        card->sms = 4;
        card->l2_bytes = 32 * WM_KIB;
        card->memory_bytes = 256 * WM_MIB;
        snprintf(card->name, sizeof card->name, "warpmark stand-in sm_%u%s", card->arch,
                 i == 1 && standin_setting("mig").given ? " MIG 1g.10gb" : "");
    }
    const char *order =
        getenv("CUDA_VISIBLE_DEVICES") == NULL ? "0,1" : getenv("CUDA_VISIBLE_DEVICES");
    for (standin.visible_count = 0;
         standin.visible_count < STANDIN_CARDS && (*order == '0' || *order == '1');
         order += 1 + (order[1] == ',')) {
        standin.visible[standin.visible_count++] = *order - '0';
    }
    standin.initialised = standin.visible_count > 0 && flags == 0;
    return standin.initialised ? standin_enter("cuInit") : CUDA_ERROR_NO_DEVICE;
}

/* A CUdevice is deliberately not its ordinal. */
enum {
    FIRST_HANDLE = 100
};

static CUresult enter_device(const char *call, CUdevice device, CUcontext *context) {
    STANDIN_TRY(standin_enter(call));
    if (device < FIRST_HANDLE || device >= FIRST_HANDLE + STANDIN_CARDS) {
        return standin_refuse(CUDA_ERROR_INVALID_DEVICE, "a CUdevice comes from cuDeviceGet");
    }
    *context = &standin.contexts[device - FIRST_HANDLE];
    return CUDA_SUCCESS;
}

CUresult standin_DeviceGetCount(int *count) {
    *count = standin.visible_count;
    return standin_enter("cuDeviceGetCount");
}

CUresult standin_DeviceGet(CUdevice *device, int ordinal) {
    STANDIN_TRY(standin_enter("cuDeviceGet"));
    STANDIN_TRY(ordinal >= 0 && ordinal < standin.visible_count ? CUDA_SUCCESS
                                                                : CUDA_ERROR_INVALID_DEVICE);
    *device = FIRST_HANDLE + standin.visible[ordinal];
    return CUDA_SUCCESS;
}

CUresult standin_DeviceGetName(char *name, int size, CUdevice device) {
    CUcontext context = NULL;
    STANDIN_TRY(enter_device("cuDeviceGetName", device, &context));
    snprintf(name, (size_t)size, "%s", context->card.name);
    return CUDA_SUCCESS;
}

CUresult standin_DeviceGetUuid(CUuuid *uuid, CUdevice device) {
    CUcontext context = NULL;
    memset(uuid->bytes, (int)standin_uuid_byte(device - FIRST_HANDLE), sizeof uuid->bytes);
    return enter_device("cuDeviceGetUuid", device, &context);
}

CUresult standin_DeviceGetPCIBusId(char *address, int size, CUdevice device) {
    CUcontext context = NULL;
    snprintf(address, (size_t)size, "%s", standin_pci(device - FIRST_HANDLE).text);
    return enter_device("cuDeviceGetPCIBusId", device, &context);
}

CUresult standin_DeviceTotalMem(size_t *bytes, CUdevice device) {
    CUcontext context = NULL;
    STANDIN_TRY(enter_device("cuDeviceTotalMem", device, &context));
    *bytes = context->card.memory_bytes;
    return CUDA_SUCCESS;
}

CUresult standin_DeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    CUcontext context = NULL;
    STANDIN_TRY(enter_device("cuDeviceGetAttribute", device, &context));
    const wm_card *card = &context->card;
    const uint64_t values[][2] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card->arch / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card->arch % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card->sms},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, card->l2_bytes},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, card->shared_bytes},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, card->reserved_bytes},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, card->threads_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, card->blocks_per_sm},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, SM_KILOHERTZ},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE,
         (uint64_t)(card->peak_bandwidth * 8 / BUS_BITS / 2 / 1e3)},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, BUS_BITS},
        {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 1},
        {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, standin_setting("watchdog").given},
    };
    for (size_t i = 0; i < WM_COUNT(values); i++) {
        if (values[i][0] == attribute) {
            *value = (int)values[i][1];
            return CUDA_SUCCESS;
        }
    }
    return standin_refuse(CUDA_ERROR_INVALID_VALUE, "the stand-in lacks this attribute");
}

static void print_text(void *context, const char *text) {
    (void)context;
    fputs(text, stdout);
}

CUresult standin_DevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    CUcontext primary = NULL;
    wm_error error;
    STANDIN_TRY(enter_device("cuDevicePrimaryCtxRetain", device, &primary));
    /* Like hardware, it reports no finding. */
    const wm_emu_options options = {.print = print_text};
    STANDIN_TRY(primary->retained > 0 ||
                        wm_emu_create(&primary->card, &options, &primary->emu, &error) == WM_OK
                    ? CUDA_SUCCESS
                    : CUDA_ERROR_OUT_OF_MEMORY);
    primary->retained++;
    *context = primary;
    return CUDA_SUCCESS;
}

CUresult standin_DevicePrimaryCtxRelease(CUdevice device) {
    CUcontext primary = NULL;
    STANDIN_TRY(enter_device("cuDevicePrimaryCtxRelease", device, &primary));
    STANDIN_TRY(primary->retained > 0
                    ? CUDA_SUCCESS
                    : standin_refuse(CUDA_ERROR_INVALID_CONTEXT,
                                     "a context is released once for each retain"));
    if (--primary->retained == 0) {
        wm_emu_destroy(primary->emu);
        primary->emu = NULL;
        wm_arena_free(&primary->arena);
    }
    return CUDA_SUCCESS;
}

CUresult standin_ProfilerStart(void) {
    return standin_enter_context("cuProfilerStart");
}

CUresult standin_ProfilerStop(void) {
    return standin_enter_context("cuProfilerStop");
}

CUresult standin_CtxSetCurrent(CUcontext context) {
    STANDIN_TRY(standin_enter("cuCtxSetCurrent"));
    standin.current = context;
    return CUDA_SUCCESS;
}
