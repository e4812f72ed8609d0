#include "ptx/symbol.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The C++ runtime's demangler, which has C linkage. */
char *wm_demangle(const char *mangled, char *buffer, size_t *size,
                  int *status) __asm__("__cxa_demangle");

/* Walks back from `end` to the nearest of `marks` that no brackets enclose; NULL if there is none.
 */
static char *outermost_before(const char *text, char *end, const char *marks) {
    for (int depth = 0; end-- > text;) {
        if (depth == 0 && strchr(marks, *end) != NULL) {
            return end;
        }
        depth += (strchr(")>]", *end) != NULL) - (strchr("(<[", *end) != NULL);
    }
    return NULL;
}

static wm_status split_params(wm_arena *arena, char *list, wm_symbol *symbol, wm_error *error) {
    const size_t most = strlen(list) / 2 + 1;
    WM_NEW(arena, symbol->params, most, error);
    symbol->params += most;
    symbol->typed = true;
    for (char *end = list + strlen(list); end > list; symbol->param_count++) {
        char *comma = outermost_before(list, end, ",");
        *end = '\0';
        *--symbol->params = comma == NULL ? list : comma + 2;
        end = comma == NULL ? list : comma;
    }
    return WM_OK;
}

wm_status wm_symbol_read(wm_arena *arena, const char *mangled, wm_symbol *symbol, wm_error *error) {
    *symbol = (wm_symbol){.name = mangled};
    int status = 0;
    char *readable =
        strncmp(mangled, "_Z", 2) == 0 ? wm_demangle(mangled, NULL, NULL, &status) : NULL;
    if (readable == NULL) {
        return WM_OK;
    }
    char *text = wm_arena_copy(arena, readable, strlen(readable));
    free(readable);
    WM_NEED(text, error);
    char *close = text + strlen(text) - 1;
    char *open = *close == ')' ? outermost_before(text, close, "(") : NULL;
    if (open != NULL) {
        *open = *close = '\0';
        WM_TRY(split_params(arena, open + 1, symbol, error));
    }
    /* A template's name comes with its return type. */
    symbol->name = text + (strncmp(text, "void ", 5) == 0 ? 5 : 0);
    return WM_OK;
}

wm_status wm_symbol_read_variable(wm_arena *arena, const char *mangled, const char **name,
                                  wm_error *error) {
    wm_symbol symbol;
    WM_TRY(wm_symbol_read(arena, mangled, &symbol, error));
    char *whole = wm_arena_copy(arena, symbol.name, strlen(symbol.name));
    WM_NEED(whole, error);
    const char *colon = outermost_before(whole, whole + strlen(whole), ":");
    *name = colon == NULL ? whole : colon + 1;
    return WM_OK;
}

/* Drops spaces, and the u and l after a number. */
static void normalise(const char *text, char *plain, size_t size) {
    size_t used = 0;
    bool in_number = false;
    for (char previous = ' '; *text != '\0' && used + 1 < size; previous = *text++) {
        const bool suffix = in_number && strchr("uUlL", *text) != NULL;
        in_number =
            suffix || (isdigit((unsigned char)*text) &&
                       (in_number || (!isalnum((unsigned char)previous) && previous != '_')));
        if (*text != ' ' && !suffix) {
            plain[used++] = *text;
        }
    }
    plain[used] = '\0';
}

bool wm_symbol_is_called(const wm_symbol *symbol, const char *written) {
    char full[1024];
    char wanted[1024];
    normalise(symbol->name, full, sizeof full);
    normalise(written + strspn(written, ":"), wanted, sizeof wanted);
    const size_t length = strlen(full);
    const size_t start = length - strlen(wanted);
    return strlen(wanted) <= length && strcmp(full + start, wanted) == 0 &&
           (start == 0 || full[start - 1] == ':');
}
