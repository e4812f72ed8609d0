/* The variants of a case of programs, each held to the first that is ok. */
#include "result/match.h"
#include "run/case/programs/programs.h"

#include <string.h>

typedef struct {
    wm_session *session;
    wm_run_order *orders; /* these three by variant */
    wm_served_list *lists;
    wm_served_list *again; /* on another schedule, once that is needed */
} programs;

const wm_served *wm_baseline_among(const wm_served_list *lists, size_t count, const char *name,
                                   size_t *variant) {
    for (size_t i = 0; i < count; i++) {
        const wm_served *served = wm_served_named(&lists[i], name);
        if (served != NULL && served->row.status == WM_ROW_OK) {
            *(variant == NULL ? &(size_t){0} : variant) = i;
            return served;
        }
    }
    return NULL;
}

/* The context lists three processes, of which any may be NULL. */
static wm_status load_kept(const void *context, wm_arena *arena, const wm_digest *output,
                           const void **data, wm_error *error) {
    (void)arena, (void)error;
    const wm_served *const *sides = context;
    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; sides[i] != NULL && k < sides[i]->row.output_count; k++) {
            *data = &sides[i]->row.outputs[k] == output ? sides[i]->contents[k] : *data;
        }
    }
    return WM_OK;
}

static bool has_same_input(const wm_served *a, const wm_served *b) {
    return a->row.input_hash != NULL && strcmp(a->row.input_hash, b->row.input_hash) == 0;
}

static wm_status match(programs *state, size_t first, const wm_served *baseline,
                       const wm_served *own, wm_matches *matches) {
    wm_session *session = state->session;
    const wm_served *kept[] = {baseline, own, NULL};
    wm_match_sides sides = {&baseline->row, NULL, &own->row, "should be", load_kept, kept};
    WM_TRY(wm_match_outputs(session->arena, &sides, matches, session->error));
    if (matches->count == 0 || wm_gravest_match(matches)->kind != WM_MATCH_DIFFERENT ||
        !has_same_input(baseline, own)) {
        return WM_OK;
    }
    if (state->again[first].count == 0) {
        wm_run_order order = state->orders[first];
        order.first = false;
        order.schedule++;
        WM_TRY(wm_run_program(&order, &state->again[first]));
    }
    kept[2] = wm_served_named(&state->again[first], own->name);
    sides.again = kept[2] != NULL && has_same_input(kept[2], baseline) ? &kept[2]->row : NULL;
    return wm_match_outputs(session->arena, &sides, matches, session->error);
}

/* Outputs that only this variant has are no loss. */
static const char *gap_in(wm_arena *arena, const wm_matches *matches, size_t compared) {
    for (const wm_match *own = matches->items; own < matches->items + matches->count; own++) {
        if (own->kind <= WM_MATCH_UNSTABLE && (own->kind != WM_MATCH_NEW || compared == 0)) {
            return wm_arena_format(arena, "the output \"%s\" was not compared: %s%s",
                                   own->output->output.name, own->detail,
                                   own->kind == WM_MATCH_GONE
                                       ? "; \"compare\": \"last\" leaves earlier outputs out"
                                       : "");
        }
    }
    return NULL;
}

/* Other input may be the same in another layout, so outputs that agree still count. */
static void weigh(wm_arena *arena, const wm_served *baseline, wm_served *own,
                  const wm_matches *matches) {
    const wm_match *gravest = wm_gravest_match(matches);
    wm_row *row = &own->row;
    size_t compared = 0;
    bool sorted = false;
    if (gravest != NULL && gravest->kind == WM_MATCH_DIFFERENT && !has_same_input(baseline, own)) {
        row->weakness =
            "its outputs were not compared: it sends other input than the baseline does";
        return;
    }
    for (size_t i = 0; i < row->output_count; i++) {
        row->outputs[i].worst_error = matches->items[i].worst;
        compared += matches->items[i].kind >= WM_MATCH_IN_ANY_ORDER;
        sorted |= matches->items[i].kind == WM_MATCH_IN_ANY_ORDER;
    }
    if (gravest != NULL && gravest->kind == WM_MATCH_DIFFERENT) {
        own->ending.status =
            WM_FAIL(&own->ending.reason, WM_WRONG,
                    "what it copies back after %s as \"%s\" differs from the baseline's: %s",
                    gravest->output->kernel, gravest->output->output.name, gravest->detail);
    }
    const char *gap = row->output_count == 0 ? NULL : gap_in(arena, matches, compared);
    row->weakness = gap != NULL ? gap : row->weakness;
    if (compared > 0) {
        row->checked =
            wm_arena_format(arena, "its exit status, and %zu of %zu outputs against %s%s", compared,
                            row->output_count, baseline->row.variant,
                            sorted ? ", in any order where that differs from run to run" : "");
    }
}

static wm_status settle(programs *state, size_t variant, wm_served *own) {
    wm_session *session = state->session;
    size_t first = 0;
    const wm_served *baseline = wm_baseline_among(state->lists, variant, own->name, &first);
    wm_row *row = &own->row;
    if (own->ending.status == WM_OK) {
        row->checked = wm_arena_format(
            session->arena, "its exit status; outputs kept for variants and the gate: %zu",
            row->output_count);
    }
    if (own->ending.status == WM_OK && baseline != NULL) {
        wm_matches matches;
        WM_TRY(match(state, first, baseline, own, &matches));
        weigh(session->arena, baseline, own, &matches);
    }
    if (own->ending.status == WM_OK) {
        wm_session_note_weakness(session, row, row->weakness);
    } else {
        row->weakness = NULL;
    }
    wm_session_settle(session, row, own->ending.status, own->ending.reason.text);
    return WM_OK;
}

/* A variant that fails before it runs has its one row. */
static wm_status attempt(programs *state, size_t variant, wm_status shared) {
    wm_session *session = state->session;
    const wm_exclusion *excluded = session->options->exclusions == NULL
                                       ? &(wm_exclusion){0}
                                       : &session->options->exclusions[variant];
    wm_trial *trial = &session->attempts[variant].trial;
    wm_served_list *list = &state->lists[variant];
    wm_status status = excluded->status != WM_OK ? excluded->status
                       : shared != WM_OK         ? shared
                                                 : trial->variant->setup(trial);
    state->orders[variant] =
        (wm_run_order){session,      variant,
                       trial->state, session->options->seed + session->options->other_schedule,
                       true,         session->rows->count > 1};
    status = status == WM_OK ? wm_run_program(&state->orders[variant], list) : status;
    if (session->device->lost) {
        return status;
    }
    if (status != WM_OK) {
        wm_served *only = wm_arena_claim(session->arena, 1, sizeof *only);
        *only = (wm_served){"", session->rows->items[variant], {status}};
        wm_error_set(&only->ending.reason, "%s",
                     excluded->status != WM_OK ? excluded->reason : session->error->text);
        *list = (wm_served_list){0};
        WM_PUSH(session->arena, list->items, list->count, only);
    }
    for (size_t i = 0; i < list->count; i++) {
        WM_TRY(settle(state, variant, list->items[i]));
    }
    return WM_OK;
}

static void excuse_size(const wm_session *session, wm_row *row) {
    if (row->forecast != NULL &&
        wm_params_hash(&session->job->full) != wm_params_hash(&session->job->params)) {
        wm_forecast *kept = wm_arena_claim(session->arena, 1, sizeof *kept);
        *kept = *row->forecast;
        kept->caveat = "a program is run only at the size that it is given";
        row->forecast = kept;
    }
}

/* Each process's rows lie together, in the order of the variants. */
static wm_status list_rows(const programs *state, wm_case_rows *rows) {
    wm_session *session = state->session;
    const size_t count = session->rows->count;
    wm_map listed = {0};
    for (const wm_served_list *list = state->lists; list < state->lists + count; list++) {
        for (size_t i = 0; i < list->count; i++) {
            const char *name = list->items[i]->name;
            const wm_served *baseline = wm_baseline_among(state->lists, count, name, NULL);
            const bool known = (*wm_map_insert(&listed, session->arena, name, strlen(name)))++ > 0;
            for (size_t variant = 0; variant < count && !known; variant++) {
                const wm_served *served = wm_served_named(&state->lists[variant], name);
                if (served == NULL) {
                    continue;
                }
                wm_row row = served->row;
                row.baseline = baseline != NULL ? baseline->row.variant : row.baseline;
                /* What the flag `fits_in_l2` goes by. */
                session->problem.reserved_bytes = served->ending.most_bytes * count;
                excuse_size(session, &row);
                WM_TRY(wm_session_derive_metrics(session, &row));
                WM_PUSH(session->arena, rows->items, rows->count, row);
            }
        }
    }
    return WM_OK;
}

wm_status wm_session_run_programs(wm_session *session, wm_status shared, wm_case_rows *rows) {
    const size_t count = session->rows->count;
    programs state = {session, wm_arena_claim(session->arena, count, sizeof(wm_run_order)),
                      wm_arena_claim(session->arena, count, sizeof(wm_served_list)),
                      wm_arena_claim(session->arena, count, sizeof(wm_served_list))};
    for (size_t i = 0; i < count; i++) {
        WM_TRY(attempt(&state, i, shared));
    }
    if (wm_session_is_timed(session)) {
        WM_TRY(wm_time_programs(state.orders, state.lists, count));
    }
    return list_rows(&state, rows);
}
