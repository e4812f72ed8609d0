/* A case's buffers, on the host and on the device. */
#include "base/hash.h"
#include "base/memory.h"
#include "run/session.h"

#include <string.h>

static double gibibytes(uint64_t bytes) {
    return (double)bytes / (double)WM_GIB;
}

static wm_status check_room(wm_session *session, uint64_t *largest_input) {
    wm_device *device = session->device;
    uint64_t on_device = 0;
    uint64_t on_host = session->problem.host_bytes;
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        const uint64_t bytes = wm_buffer_bytes(buffer);
        const uint64_t copies = wm_buffer_is_input(buffer) + 2U * wm_buffer_is_output(buffer) +
                                (device->info.kind == WM_DEVICE_EMU);
        on_device = wm_size_sum(on_device, bytes);
        on_host = wm_size_sum(on_host, wm_size_product(bytes, copies));
        *largest_input = wm_max(*largest_input, buffer->role == WM_ROLE_IN ? bytes : 0);
    }
    on_host = wm_size_sum(on_host, *largest_input);
    uint64_t available = UINT64_MAX;
    WM_TRY(device->ops->free_bytes == NULL
               ? WM_OK
               : device->ops->free_bytes(device, &available, session->error));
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

static wm_status make_data(wm_session *session, uint64_t largest_input) {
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
    WM_TRY(take_memory(session, true, largest_input, &session->spare));
    WM_TRY(workload->fill == NULL ? WM_OK : workload->fill(problem));
    WM_TRY(workload->reference == NULL ? WM_OK : workload->reference(problem));
    uint64_t hash = 0;
    for (size_t i = 0; i < problem->buffer_count; i++) {
        wm_buffer *buffer = &problem->buffers[i];
        buffer->checked_against =
            workload->reference != NULL ? "reference" : buffer->checked_against;
        hash = wm_buffer_is_input(buffer)
                   ? wm_hash_bytes(hash, buffer->initial, wm_buffer_bytes(buffer))
                   : hash;
    }
    WM_NEED(session->input_hash = wm_arena_format(session->arena, "%s", wm_hash_format(hash).text),
            session->error);
    return WM_OK;
}

wm_status wm_session_stage(wm_session *session) {
    wm_device *device = session->device;
    uint64_t largest_input = 0;
    WM_TRY(check_room(session, &largest_input));
    WM_TRY(make_data(session, largest_input));
    for (size_t i = 0; i < session->problem.buffer_count && device->ops->allocate != NULL; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        WM_TRY(device->ops->allocate(device, buffer->name, wm_buffer_bytes(buffer),
                                     &session->addresses[i], session->error));
        WM_TRY(wm_buffer_is_input(buffer)
                   ? wm_device_write(device, session->addresses[i], buffer->initial,
                                     wm_buffer_bytes(buffer), session->error)
                   : WM_OK);
    }
    return WM_OK;
}

/* On a GPU a copy kept there is much quicker than another upload. */
static wm_status restore_input(wm_session *session, size_t index) {
    wm_device *device = session->device;
    const wm_buffer *buffer = &session->problem.buffers[index];
    const uint64_t bytes = wm_buffer_bytes(buffer);
    if (device->info.kind != WM_DEVICE_CUDA || bytes == 0) {
        return wm_device_write(device, session->addresses[index], buffer->initial, bytes,
                               session->error);
    }
    if (session->pristine[index] == 0) {
        WM_TRY(device->ops->allocate(device, buffer->name, bytes, &session->pristine[index],
                                     session->error));
        WM_TRY(wm_device_write(device, session->pristine[index], buffer->initial, bytes,
                               session->error));
    }
    return device->ops->copy(device, session->addresses[index], session->pristine[index], bytes,
                             session->error);
}

wm_status wm_session_restore(wm_session *session, wm_entrant *entrant) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const bool stale =
            ((session->dirty >> i) & 1) && wm_buffer_is_input(&session->problem.buffers[i]);
        WM_TRY(stale ? restore_input(session, i) : WM_OK);
    }
    session->dirty = 0;
    return entrant == NULL || entrant->trial.variant->reset == NULL
               ? WM_OK
               : entrant->trial.variant->reset(&entrant->trial);
}

wm_status wm_session_find_changes(wm_session *session, wm_entrant *entrant) {
    entrant->changes = 0;
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        const wm_buffer *buffer = &session->problem.buffers[i];
        bool changed = buffer->role == WM_ROLE_INOUT;
        if (buffer->role == WM_ROLE_IN) {
            WM_TRY(wm_device_read(session->device, session->spare, session->addresses[i],
                                  wm_buffer_bytes(buffer), session->error));
            changed = memcmp(session->spare, buffer->initial, wm_buffer_bytes(buffer)) != 0;
        }
        entrant->changes |= (uint32_t)changed << i;
    }
    session->dirty = entrant->changes;
    return WM_OK;
}
