/* Every run starts from the state that the verified one started from. */
#include "run/case/session.h"

#include <string.h>

wm_status wm_session_note_variables(wm_session *session, wm_attempt *attempt) {
    wm_trial *trial = &attempt->trial;
    for (wm_kept *kept = trial->variables; kept < trial->variables + trial->variable_count;
         kept++) {
        uint8_t *content = NULL;
        WM_NEW(session->arena, content, kept->bytes, session->error);
        WM_TRY(wm_trial_read(trial, content, kept->address, kept->bytes));
        kept->initial = content;
    }
    return WM_OK;
}

/* On a GPU a copy kept there is much quicker than another upload. */
static wm_status put_back(wm_session *session, wm_kept *kept) {
    wm_device *device = session->device;
    if (!wm_session_can(session, WM_CAN_HOLD)) {
        return wm_device_write(device, kept->address, kept->initial, kept->bytes, session->error);
    }
    if (kept->pristine == 0) {
        WM_TRY(
            wm_device_allocate(device, kept->name, kept->bytes, &kept->pristine, session->error));
        WM_TRY(wm_device_write(device, kept->pristine, kept->initial, kept->bytes, session->error));
    }
    return wm_device_copy(device, kept->address, kept->pristine, kept->bytes, session->error);
}

wm_status wm_session_restore(wm_session *session, wm_attempt *attempt) {
    for (wm_kept *input = session->inputs; input < session->inputs + session->problem.buffer_count;
         input++) {
        if (input->stale) {
            WM_TRY(put_back(session, input));
        }
        input->stale = false;
        if (session->problem.buffers[input - session->inputs].unwritten) {
            WM_TRY(wm_device_undefine(session->device, input->address, session->error));
        }
    }
    if (attempt == NULL) {
        return WM_OK;
    }
    wm_trial *trial = &attempt->trial;
    /* A variable that one run changes, each run does, so it stays stale. */
    for (size_t i = 0; i < trial->variable_count; i++) {
        if (trial->variables[i].stale) {
            WM_TRY(put_back(session, &trial->variables[i]));
        }
    }
    return trial->variant->reset == NULL ? WM_OK : trial->variant->reset(trial);
}

void wm_session_spoil(wm_session *session, const bool *changes) {
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        session->inputs[i].stale = session->inputs[i].bytes > 0 && (changes == NULL || changes[i]);
    }
}

static wm_status find_change(wm_session *session, const wm_kept *kept, bool *changed) {
    for (uint64_t done = 0; done < kept->bytes && !*changed; done += WM_SPARE_BYTES) {
        const uint64_t bytes = wm_min(kept->bytes - done, WM_SPARE_BYTES);
        WM_TRY(wm_device_read(session->device, session->spare, kept->address + done, bytes,
                              session->error));
        *changed = memcmp(session->spare, (const uint8_t *)kept->initial + done, bytes) != 0;
    }
    return WM_OK;
}

wm_status wm_session_find_changes(wm_session *session, wm_attempt *attempt) {
    const wm_trial *trial = &attempt->trial;
    attempt->needs_restoring = trial->variant->reset != NULL;
    for (size_t i = 0; i < session->problem.buffer_count; i++) {
        attempt->changes[i] = session->problem.buffers[i].role == WM_ROLE_INOUT;
        WM_TRY(find_change(session, &session->inputs[i], &attempt->changes[i]));
        attempt->needs_restoring |= attempt->changes[i];
    }
    for (wm_kept *kept = trial->variables; kept < trial->variables + trial->variable_count;
         kept++) {
        WM_TRY(find_change(session, kept, &kept->stale));
        attempt->needs_restoring |= kept->stale;
    }
    wm_session_spoil(session, attempt->changes);
    return WM_OK;
}
