#include "input/csv.h"

#include <string.h>

static bool is_separator(const wm_csv *state, char letter) {
    return letter != '\0' && strchr(state->separators, letter) != NULL;
}

static bool at_field_end(const wm_csv *state) {
    return strchr("\r\n", *state->next) != NULL || is_separator(state, *state->next);
}

static void skip_blanks(wm_csv *state) {
    while (!at_field_end(state) && (*state->next == ' ' || *state->next == '\t')) {
        state->next++;
    }
}

static wm_status read_quoted(wm_csv *state, wm_error *error) {
    for (state->next++; state->next[0] != '"' || state->next[1] == '"'; state->next++) {
        if (*state->next == '\0') {
            return WM_FAIL(error, WM_BAD_INPUT, "a quotation mark is never closed");
        }
        state->next += *state->next == '"';
        state->line += *state->next == '\n';
        *state->store++ = *state->next;
    }
    state->next++;
    skip_blanks(state);
    return at_field_end(state)
               ? WM_OK
               : WM_FAIL(error, WM_BAD_INPUT, "text follows a closing quotation mark");
}

wm_status wm_csv_field(wm_csv *state, const char **field, bool *last, wm_error *error) {
    const char *start = state->store;
    skip_blanks(state);
    if (*state->next == '"') {
        WM_TRY(read_quoted(state, error));
    }
    while (!at_field_end(state)) {
        *state->store++ = *state->next++;
    }
    while (state->store > start && (state->store[-1] == ' ' || state->store[-1] == '\t')) {
        state->store--;
    }
    *state->store++ = '\0';
    *field = start + strspn(start, " \t");
    *last = !is_separator(state, *state->next);
    if (!*last && state->separators != state->separator && **field != '\0') {
        state->separator[0] = *state->next;
        state->separators = state->separator;
    }
    state->next += state->next[0] == '\r' && state->next[1] == '\n';
    state->next += *state->next != '\0';
    state->line += *last;
    return WM_OK;
}

wm_status wm_csv_open(wm_arena *arena, const char *text, wm_csv *state, wm_error *error) {
    *state = (wm_csv){.next = text, .separators = ",", .line = 1};
    WM_NEW(arena, state->store, strlen(text) + 1, error);
    return WM_OK;
}
