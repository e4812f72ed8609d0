/* A row's counts by source line, as a tree of inlined calls. */
#include "base/hash.h"
#include "run/case/session.h"

typedef struct {
    wm_session *session;
    wm_row *row;
    wm_arena arena;
    wm_map line_at; /* a path, a line and a caller to 1 + its index in the row */
} recorder;

/* Gives 1 + the index of the location's line, which follows its caller's. */
static wm_status find_line(recorder *state, const wm_ptx_location *location, uint32_t depth,
                           uint32_t *number) {
    wm_session *session = state->session;
    wm_row *row = state->row;
    uint32_t caller = 0;
    if (location->caller != NULL && depth < WM_LIMIT_NESTING) {
        WM_TRY(find_line(state, location->caller, depth + 1, &caller));
    }
    uint64_t *place =
        wm_map_insert_number(&state->line_at, &state->arena,
                             wm_hash_text(wm_hash_number(location->line, caller), location->path));
    if (*place == 0) {
        wm_line line;
        WM_TRY(wm_session_locate(session, location, &line));
        line.caller = caller;
        WM_PUSH(session->arena, row->lines, row->line_count, line);
        *place = row->line_count;
    }
    *number = (uint32_t)*place;
    return WM_OK;
}

static wm_status record(recorder *state) {
    const wm_trace *trace = &state->session->device->trace;
    for (const wm_site_cost *site = trace->sites; site < trace->sites + trace->site_count; site++) {
        uint32_t number = 0;
        WM_TRY(find_line(state, &site->instruction->location, 0, &number));
        wm_counts_add(&state->row->lines[number - 1].counts, &site->counts);
        wm_line *line = &state->row->lines[number - 1];
        line->seconds += site->seconds;
        while (line->caller != 0) {
            line = &state->row->lines[line->caller - 1];
        }
        if (line->kernel == NULL && state->session->job->workload->of_programs) {
            line->kernel = wm_arena_format(state->session->arena, "%s", site->kernel);
        }
    }
    return WM_OK;
}

wm_status wm_session_record_lines(wm_session *session, wm_row *row) {
    recorder state = {.session = session, .row = row};
    row->lines = NULL;
    row->line_count = 0;
    const wm_status status = session->options->without_lines ? WM_OK : record(&state);
    const size_t most = session->options->most_lines;
    row->line_count =
        most > 0 && row->line_count * session->rows->count > most ? 0 : row->line_count;
    wm_arena_free(&state.arena);
    return status;
}
