/* Outputs as files. */
#include "base/file.h"
#include "input/npy.h"
#include "run/case/session.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static wm_status dump_output(wm_session *session, const wm_row *row, size_t index) {
    const wm_case *problem = &session->problem;
    const wm_buffer *buffer = &problem->buffers[index];
    char *name =
        wm_arena_format(session->arena, "%.60s.%.90s.%.30s.%.20s.%.30s", row->workload,
                        row->params.count == 0 ? "default" : wm_params_format(&row->params).text,
                        row->variant, row->device, buffer->name);
    for (char *next = name; *next != '\0'; next++) {
        *next = (char)(isalnum((unsigned char)*next) || strchr("=_.", *next) != NULL ? *next : '-');
    }
    /* The case's number keeps apart two cases whose names came out alike. */
    const char *stem = wm_arena_format(session->arena, "%s/%u.%s", session->options->dump_folder,
                                       row->case_index, name);
    if (session->options->dumps_npy) {
        stem = wm_arena_format(session->arena, "%s.npy", stem);
        return wm_npy_write(stem, buffer->type, session->actual[index], buffer->count,
                            session->error);
    }
    if (problem->workload->dump != NULL) {
        return problem->workload->dump(problem, index, session->actual[index], stem);
    }
    const char *path =
        wm_arena_format(session->arena, "%s.%s", stem, wm_element_names[buffer->type]);
    return wm_file_replace(path, session->actual[index], wm_buffer_bytes(buffer), session->error);
}

wm_status wm_session_dump(wm_session *session, const wm_row *row, size_t index,
                          const wm_digest *digest) {
    const wm_case_options *options = session->options;
    if (options->dump_folder != NULL) {
        WM_TRY(dump_output(session, row, index));
    }
    if (options->outputs_folder == NULL || session->problem.workload->reference != NULL) {
        return WM_OK;
    }
    const char *path = wm_path_join(session->arena, options->outputs_folder, digest->hash);
    return access(path, F_OK) == 0
               ? WM_OK
               : wm_file_replace(path, session->actual[index],
                                 wm_buffer_bytes(&session->problem.buffers[index]), session->error);
}
