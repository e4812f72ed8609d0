/* A case's buffers, on the host and on the device. */
#include "base/hash.h"
#include "base/memory.h"
#include "run/case/session.h"
#include "workload/verify.h"

#include <string.h>

static double gibibytes(uint64_t bytes) {
    return (double)bytes / (double)WM_GIB;
}

static wm_status check_room(wm_session *session) {
    wm_device *device = session->device;
    const uint64_t reserved = session->problem.reserved_bytes;
    const bool apart = wm_session_can(session, WM_CAN_HOLD);
    const bool in_host = wm_session_can(session, WM_CAN_LAUNCH) && !apart;
    uint64_t on_device = reserved;
    uint64_t on_host = wm_size_sum(session->problem.host_bytes, in_host ? reserved : 0);
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        const uint64_t bytes = wm_buffer_bytes(buffer);
        const uint64_t copies =
            wm_buffer_is_input(buffer) + 2U * wm_buffer_is_output(buffer) + in_host;
        /* A GPU keeps a second copy of what is restored before each run. */
        const bool doubled = apart && (buffer->role == WM_ROLE_INOUT || buffer->workspace);
        on_device = wm_size_sum(on_device, wm_size_product(bytes, 1U + doubled));
        on_host = wm_size_sum(on_host, wm_size_product(bytes, copies));
    }
    uint64_t available = 0;
    WM_TRY(wm_device_free_bytes(device, &available, session->error));
    if (on_device > available) {
        return WM_FAIL(session->error, WM_SKIPPED,
                       "too large: needs %.3g GiB of device memory, and %s has %.3g GiB free",
                       gibibytes(on_device), device->info.id, gibibytes(available));
    }
    const uint64_t limit = wm_memory_limit() / 4 * 3;
    if (on_host > limit) {
        return WM_FAIL(session->error, WM_SKIPPED,
                       "too large: needs %.3g GiB of host memory, and a case may use %.3g GiB",
                       gibibytes(on_host), gibibytes(limit));
    }
    return WM_OK;
}

static wm_status take_memory(wm_session *session, bool wanted, uint64_t bytes, void **memory) {
    *memory = wanted ? wm_arena_take(session->arena, bytes, 1) : NULL;
    return !wanted || *memory != NULL
               ? WM_OK
               : WM_FAIL(session->error, WM_SKIPPED,
                         "too large: the host has no memory for %.3g GiB more", gibibytes(bytes));
}

static wm_status make_data(wm_session *session) {
    wm_case *problem = &session->problem;
    const wm_workload *workload = problem->workload;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        WM_TRY(take_memory(session, wm_buffer_is_input(buffer), wm_buffer_bytes(buffer),
                           &buffer->initial));
        WM_TRY(take_memory(session, wm_buffer_is_output(buffer), wm_buffer_bytes(buffer),
                           &buffer->expected));
        WM_TRY(take_memory(session, wm_buffer_is_output(buffer), wm_buffer_bytes(buffer),
                           &session->actual[i]));
    }
    WM_TRY(take_memory(session, true, WM_SPARE_BYTES, &session->spare));
    if (workload->fill != NULL) {
        WM_TRY(workload->fill(problem));
    }
    if (workload->reference != NULL) {
        WM_TRY(workload->reference(problem));
    }
    if (workload->expect != NULL) {
        WM_TRY(workload->expect(problem));
    }
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        buffer->checked_against =
            workload->reference != NULL ? "reference" : buffer->checked_against;
        if (wm_buffer_is_output(buffer) && buffer->checked_against != NULL) {
            session->outputs[i] = wm_output_of(buffer);
        }
    }
    return WM_OK;
}

static const char *hex(wm_session *session, uint64_t hash) {
    return wm_arena_format(session->arena, "%s", wm_hash_format(hash).text);
}

static void hash_inputs(wm_session *session) {
    const wm_case *problem = &session->problem;
    uint64_t hash = 0;
    for (const wm_buffer *buffer = problem->buffers;
         buffer < problem->buffers + problem->buffer_count; buffer++) {
        if (!wm_buffer_is_input(buffer)) {
            continue;
        }
        hash = wm_hash_bytes(hash, buffer->initial, wm_buffer_bytes(buffer));
        if (problem->workload->reference == NULL && !buffer->workspace) {
            const wm_input input = {
                buffer->name,
                hex(session, wm_hash_bytes(0, buffer->initial, wm_buffer_bytes(buffer)))};
            WM_PUSH(session->arena, session->input_hashes, session->input_count, input);
        }
    }
    session->input_hash = hex(session, hash);
}

wm_status wm_session_stage(wm_session *session) {
    wm_device *device = session->device;
    const size_t count = session->problem.buffer_count;
    WM_NEW(session->arena, session->addresses, count, session->error);
    WM_NEW(session->arena, session->inputs, count, session->error);
    WM_NEW(session->arena, session->outputs, count, session->error);
    WM_NEW(session->arena, session->actual, count, session->error);
    WM_TRY(check_room(session));
    WM_TRY(make_data(session));
    hash_inputs(session);
    WM_TRY(wm_session_time_copy(session));
    session->unspent = session->problem.reserved_bytes;
    for (size_t i = 0; i < session->problem.buffer_count && wm_session_can(session, WM_CAN_LAUNCH);
         i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        const uint64_t bytes = wm_buffer_bytes(buffer);
        WM_TRY(wm_device_allocate(device, buffer->name, bytes, &session->addresses[i],
                                  session->error));
        if (wm_buffer_is_read_only(buffer)) {
            wm_device_protect(device, session->addresses[i]);
        }
        if (wm_buffer_is_input(buffer)) {
            session->inputs[i] =
                (wm_kept){buffer->name, session->addresses[i], bytes, buffer->initial};
            WM_TRY(wm_device_write(device, session->addresses[i], buffer->initial, bytes,
                                   session->error));
        }
    }
    return WM_OK;
}
