#include "card/occupancy.h"

#include "base/sizes.h"

#include <ctype.h>
#include <cuda_occupancy.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

wm_resources wm_resources_unknown(void) {
    return (wm_resources){NAN, NAN, NAN, NAN, NAN, 0};
}

uint32_t wm_resources_registers(const wm_resources *resources) {
    return resources->registers >= 1 ? (uint32_t)resources->registers : 1;
}

static double number_after(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found == NULL ? (double)NAN : (double)strtoul(found + strlen(label), NULL, 10);
}

void wm_resources_read_log(wm_resources *resources, const char *log, const char *kernel) {
    static const char heading[] = "Compiling entry function '";
    const size_t length = strlen(kernel);
    while (log != NULL && (log = strstr(log, heading)) != NULL) {
        log += strlen(heading);
        if (strncmp(log, kernel, length) == 0 && log[length] == '\'') {
            resources->registers = number_after(log, ": Used ");
            resources->barriers = (uint32_t)fmax(number_after(log, "registers, used "), 0);
            const char *frame = strstr(log, " bytes stack frame");
            while (frame != NULL && isdigit((unsigned char)frame[-1])) {
                frame--;
            }
            resources->stack_bytes = frame == NULL ? 0 : (uint32_t)strtoul(frame, NULL, 10);
            resources->spill_bytes = number_after(log, "bytes stack frame, ");
            return;
        }
    }
}

static uint32_t blocks_that_fit(const wm_card *card, uint32_t block_threads, uint32_t registers,
                                uint32_t shared_bytes, uint32_t barriers, uint32_t carveout) {
    const cudaOccDeviceProp device = {
        .computeMajor = (int)card->arch / 10,
        .computeMinor = (int)card->arch % 10,
        .maxThreadsPerBlock = WM_BLOCK_THREADS,
        .maxThreadsPerMultiprocessor = (int)card->threads_per_sm,
        .regsPerBlock = WM_SM_REGISTERS,
        .regsPerMultiprocessor = WM_SM_REGISTERS,
        .warpSize = WM_WARP_SIZE,
        .sharedMemPerBlock = WM_STATIC_SHARED_BYTES,
        .sharedMemPerMultiprocessor = card->shared_bytes,
        .numSms = (int)card->sms,
        .sharedMemPerBlockOptin = wm_card_block_shared_bytes(card),
        .reservedSharedMemPerBlock = card->reserved_bytes,
    };
    const cudaOccFuncAttributes kernel = {
        .maxThreadsPerBlock = WM_BLOCK_THREADS,
        .numRegs = (int)registers,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = shared_bytes,
        .numBlockBarriers = (int)barriers,
    };
    const cudaOccDeviceState state = {.cacheConfig = CACHE_PREFER_NONE,
                                      .carveoutConfig = (int)carveout - 1};
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state,
                                                (int)block_threads,
                                                shared_bytes) != CUDA_OCC_SUCCESS) {
        return 0;
    }
    return (uint32_t)wm_min((uint64_t)result.activeBlocksPerMultiprocessor, card->blocks_per_sm);
}

uint32_t wm_occupancy_blocks(const wm_card *card, uint32_t block_threads, uint32_t registers,
                             uint32_t shared_bytes) {
    return blocks_that_fit(card, block_threads, registers, shared_bytes, 1, 0);
}

void wm_resources_place(wm_resources *resources, const wm_card *card, uint32_t block_threads) {
    if (isnan(resources->registers)) {
        return;
    }
    const uint32_t blocks = blocks_that_fit(card, block_threads, (uint32_t)resources->registers,
                                            (uint32_t)resources->shared_bytes, resources->barriers,
                                            resources->carveout);
    resources->blocks_per_sm = blocks;
    resources->occupancy =
        (double)(blocks * wm_round_up(block_threads, WM_WARP_SIZE)) / card->threads_per_sm;
}

uint64_t wm_occupancy_l1_bytes(const wm_card *card, uint64_t blocks, uint64_t shared_bytes) {
    const uint64_t carved =
        wm_min(blocks * (shared_bytes + card->reserved_bytes), card->shared_bytes);
    /* A driver does not tell the size of L1. On the cards we know, it is 28 to 32 KiB more. */
    const uint64_t whole = card->l1_bytes != 0 ? card->l1_bytes : card->shared_bytes + 28 * WM_KIB;
    return whole - wm_min(carved, whole);
}

/* An SM's registers lie in four quarters, each of which holds whole warps. */
uint32_t wm_occupancy_most_threads(uint32_t registers) {
    enum {
        QUARTERS = 4,
        REGISTER_UNIT = 8
    };
    const uint64_t of_warp = wm_round_up(registers, REGISTER_UNIT) * WM_WARP_SIZE;
    return (uint32_t)wm_min(WM_SM_REGISTERS / QUARTERS / of_warp * QUARTERS * WM_WARP_SIZE,
                            WM_BLOCK_THREADS);
}

wm_status wm_occupancy_check_registers(const wm_shape *shape, uint32_t registers, wm_error *error) {
    const uint32_t most = wm_occupancy_most_threads(registers);
    return wm_dim3_volume(shape->block) <= most
               ? WM_OK
               : WM_FAIL(error, WM_SKIPPED,
                         "%" PRIu64 " threads of %u registers do not fit in an SM; %u do",
                         wm_dim3_volume(shape->block), registers, most);
}

wm_status wm_occupancy_check_cooperative(const wm_card *card, const wm_shape *shape,
                                         uint32_t registers, uint64_t static_bytes,
                                         wm_error *error) {
    if (!shape->cooperative) {
        return WM_OK;
    }
    const uint64_t most =
        (uint64_t)card->sms * wm_occupancy_blocks(card, (uint32_t)wm_dim3_volume(shape->block),
                                                  registers,
                                                  (uint32_t)(static_bytes + shape->shared_bytes));
    if (wm_dim3_volume(shape->grid) > most) {
        return WM_FAIL(error, WM_SKIPPED,
                       "a cooperative launch of %" PRIu64 " blocks, and %s holds %" PRIu64
                       " at once",
                       wm_dim3_volume(shape->grid), card->name, most);
    }
    return WM_OK;
}
