/* A routine's roofline, and its operands on the emulator. */
#include "base/hash.h"
#include "program/blas/blas.h"
#include "program/requests.h"

#include <math.h>

/* Below this many operations a byte, working a routine out is as quick as recognising it. */
#define WORTH_RECOGNISING 16.0

wm_element wm_blas_element(wm_blas_type type) {
    static const wm_element elements[WM_BLAS_TYPES] = {
        [WM_BLAS_F32] = WM_F32, [WM_BLAS_F64] = WM_F64,  [WM_BLAS_F16] = WM_F16,
        [WM_BLAS_I8] = WM_I8,   [WM_BLAS_C32] = WM_F32,  [WM_BLAS_C64] = WM_F64,
        [WM_BLAS_I32] = WM_I32, [WM_BLAS_BF16] = WM_BF16};
    return elements[type];
}

static double operations_of(const wm_blas_reading *call) {
    const bool complex = call->type == WM_BLAS_C32 || call->type == WM_BLAS_C64;
    double count = (complex ? 4 : 1) * (call->routine->work[0] - '0');
    for (const char *letter = call->routine->work + 1; *letter != '\0'; letter++) {
        count *= (double)wm_blas_size(call, *letter);
    }
    return count;
}

/* Tensor cores take narrow types; and doubles, on the cards that are fast at those. */
static wm_prediction roofline_of(const wm_blas_job *job, const wm_card *card) {
    const wm_blas_reading *call = &job->read;
    const wm_element element = wm_blas_element(call->operands[0].type);
    const wm_arch_speeds *speeds = &card->speeds;
    const bool product = call->routine->way >= WM_BLAS_PRODUCT;
    const bool tensor = product && (wm_element_bytes(element) < sizeof(float) ||
                                    (element == WM_F32 && call->reduced && card->arch >= 80));
    const wm_bound pipe = tensor              ? WM_BOUND_TENSOR
                          : element == WM_F64 ? WM_BOUND_FP64
                                              : WM_BOUND_FP32;
    const double sums = call->type == WM_BLAS_F32 ? card->f32_sum_share : 1;
    const double rate = tensor ? sums * card->tensor_rate * 2 / wm_element_bytes(element)
                        : element != WM_F64 ? speeds->fp32_rate
                        : product           ? speeds->fp64_tensor_rate
                                            : speeds->fp64_rate;
    double bytes = 0;
    for (const wm_blas_operand *own = call->operands; own < call->operands + call->operand_count;
         own++) {
        bytes += (double)(own->rows * own->columns) * wm_blas_bytes(own->type) *
                 (own->reads + own->writes);
    }
    wm_prediction made = {.limits[WM_BOUND_LAUNCH] = speeds->launch_seconds};
    made.limits[WM_BOUND_DRAM] = call->of['b'] * bytes / (WM_COPY_OF_PEAK * card->peak_bandwidth);
    made.limits[pipe] = call->of['b'] * job->operations / (2 * rate * card->sms * card->clock);
    made.seconds = speeds->launch_seconds + fmax(made.limits[WM_BOUND_DRAM], made.limits[pipe]);
    wm_prediction_lacks(&made, "a library's code");
    return made;
}

static wm_status view(const wm_blas_job *job, wm_address address, uint64_t bytes, bool writes,
                      void **memory, wm_error *error) {
    static char nothing;
    *memory = &nothing;
    wm_server_touch(job->server, address, bytes, writes);
    return bytes == 0 ? WM_OK : wm_device_view(job->server->device, address, bytes, memory, error);
}

static wm_status find_operand(const wm_blas_job *job, const wm_blas_operand *operand,
                              int64_t member, wm_address *address, wm_error *error) {
    void *entry = NULL;
    *address = job->given.words[operand->word] +
               (uint64_t)member * (uint64_t)operand->stride * wm_blas_bytes(operand->type);
    if (job->read.routine->way == WM_BLAS_LISTED_PRODUCTS) {
        WM_TRY(view(job, *address + (uint64_t)member * sizeof *address, sizeof *address, false,
                    &entry, error));
        memcpy(address, entry, sizeof *address);
    }
    return WM_OK;
}

/* Other work may lie between its columns. */
static wm_status use_operand(const wm_blas_job *job, const wm_blas_operand *operand,
                             wm_address address, void **memory, wm_error *error) {
    const uint64_t size = wm_blas_bytes(operand->type);
    const bool dense = operand->step == operand->rows;
    const uint64_t bytes = dense ? wm_blas_extent(operand) : (uint64_t)operand->rows * size;
    WM_TRY(view(job, address, 0, false, memory, error));
    if (wm_blas_extent(operand) == 0) {
        return WM_OK;
    }
    WM_TRY(wm_device_view(job->server->device, address, wm_blas_extent(operand), memory, error));
    for (uint64_t i = 0; i < (dense ? 1 : (uint64_t)operand->columns); i++) {
        const wm_address column = address + i * (uint64_t)operand->step * size;
        wm_server_touch(job->server, column, bytes, operand->writes);
        WM_TRY(operand->writes ? wm_device_define(job->server->device, column, bytes, error)
                               : WM_OK);
    }
    return WM_OK;
}

static uint64_t hash_state(const wm_blas_job *job, void *const *memory, void *const *scalars) {
    uint64_t hash = wm_hash_bytes(0, &job->given, sizeof job->given);
    for (size_t i = 0; i < job->read.operand_count; i++) {
        hash = wm_hash_bytes(hash, memory[i], wm_blas_extent(&job->read.operands[i]));
    }
    for (size_t i = 0; i < 2; i++) {
        hash = wm_hash_bytes(hash, scalars[i], wm_blas_bytes(job->read.type));
    }
    return hash;
}

/* A benchmark's loop makes one product again and again. */
static wm_status work_out_unless_idle(const wm_blas_job *job, void *const *memory,
                                      void *const *scalars, void *result, wm_error *error) {
    wm_server *server = job->server;
    double bytes = 0;
    for (size_t i = 0; i < job->read.operand_count; i++) {
        bytes += (double)wm_blas_extent(&job->read.operands[i]);
    }
    if (job->operations <= WORTH_RECOGNISING * bytes) {
        return wm_blas_work_out(job, memory, scalars, result, error);
    }
    const uint64_t before = hash_state(job, memory, scalars);
    if (wm_map_find_number(&server->blas->idle, before) == NULL) {
        WM_TRY(wm_blas_work_out(job, memory, scalars, result, error));
        if (hash_state(job, memory, scalars) == before) {
            wm_map_insert_number(&server->blas->idle, &server->arena, before);
        }
    }
    return WM_OK;
}

static wm_status compute_member(wm_blas_job *job, int64_t member, wm_error *error) {
    const wm_blas_reading *call = &job->read;
    void *memory[WM_BLAS_OPERANDS] = {0};
    void *scalars[] = {job->given.scalars[0], job->given.scalars[1]};
    void *result = NULL;
    for (size_t i = 0, count = 0; call->letters[i] != '\0'; i++) {
        const uint64_t bytes =
            call->letters[i] == 'i' ? sizeof(int32_t) : wm_blas_bytes(call->type);
        if (call->letters[i] == 'a' && job->given.on_device) {
            WM_TRY_AT(view(job, job->given.words[i], bytes, false, &scalars[count++], error), error,
                      "argument %zu", i + 2);
        } else if (call->letters[i] == 'r' || call->letters[i] == 'i') {
            WM_TRY_AT(view(job, job->given.words[i], bytes, true, &result, error), error,
                      "its result");
            WM_TRY(wm_device_define(job->server->device, job->given.words[i], bytes, error));
        }
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        wm_address address = 0;
        WM_TRY(find_operand(job, &call->operands[i], member, &address, error));
        /* With a factor of 0, a sum's term may be left out. */
        if (call->routine->way != WM_BLAS_SUM || address != 0 || call->operands[i].writes) {
            WM_TRY_AT(use_operand(job, &call->operands[i], address, &memory[i], error), error,
                      "argument %zu", call->operands[i].word + 2);
        }
    }
    return work_out_unless_idle(job, memory, scalars, result, error);
}

wm_status wm_blas_compute(void *context, wm_error *error) {
    wm_blas_job *job = context;
    for (int64_t member = 0; member < job->read.of['b']; member++) {
        WM_TRY_AT(compute_member(job, member, error), error, "%s", job->read.routine->name);
    }
    return WM_OK;
}

static void note_output(const wm_server *server, wm_address address, wm_element type) {
    wm_allocation *memory = wm_server_memory_at(server, address);
    if (memory != NULL) {
        memory->kernel = server->last_kernel;
        memory->type = type;
    }
}

wm_status wm_serve_blas(wm_server *server, const wm_wire_request *request, wm_error *error) {
    wm_blas_job job = {server};
    WM_TRY(wm_server_receive(server, request, error));
    memcpy(&job.given, server->piece, sizeof job.given);
    if (request->payload != sizeof job.given || job.given.routine >= WM_BLAS_ROUTINES) {
        return wm_server_garbled(error);
    }
    job.read = wm_blas_read(&job.given);
    if (job.read.invalid || job.read.unsupported) {
        return wm_server_garbled(error);
    }
    const wm_blas_reading *call = &job.read;
    const size_t last = strlen(call->letters) - 1;
    job.operations = operations_of(call);
    server->blas =
        server->blas != NULL ? server->blas : wm_arena_claim(&server->arena, 1, sizeof(wm_blas));
    server->turn.kernel = server->last_kernel = call->routine->name;
    for (const wm_blas_operand *own = call->operands; own < call->operands + call->operand_count;
         own++) {
        if (own->writes && call->routine->way != WM_BLAS_LISTED_PRODUCTS) {
            note_output(server, job.given.words[own->word], wm_blas_element(own->type));
        }
    }
    if (strchr("ri", call->letters[last]) != NULL) {
        note_output(server, job.given.words[last],
                    call->letters[last] == 'i' ? WM_I32 : wm_blas_element(call->type));
    }
    const bool emulated = wm_device_can(&server->device->info, WM_CAN_COUNT);
    WM_TRY(emulated ? WM_OK : wm_blas_prepare_forwarding(&job, error));
    const wm_library_call made = {call->routine->name, wm_hash_bytes(0, call->of, sizeof call->of),
                                  emulated ? roofline_of(&job, &server->device->info.card)
                                           : (wm_prediction){0},
                                  emulated ? wm_blas_compute : wm_blas_forward, &job};
    return server->call(server->context, &made, error);
}

void wm_server_end_blas(wm_server *server) {
    if (server->blas != NULL && server->blas->handle != NULL && !server->device->lost) {
        wm_blas_end_forwarding(server->blas);
    }
}
