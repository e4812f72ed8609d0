#include "ptx/symbol.h"

#include "base/sizes.h"

#include <ctype.h>
#include <fnmatch.h>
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

static const char *shorten(wm_arena *arena, const char *full) {
    enum {
        LONGEST_NAME = 80
    };
    if (strlen(full) <= LONGEST_NAME) {
        return full;
    }
    const size_t end = strcspn(full, "<");
    const char *colon = memrchr(full, ':', end);
    const char *start = colon == NULL ? full : colon + 1;
    return wm_arena_format(arena, "%.*s%s", (int)(full + end - start), start,
                           full[end] == '\0' ? "" : "<...>");
}

/* The demangler gives up past about 1,000 characters, which CUTLASS's kernels have. Such a symbol
 * starts with its scopes and its name, each after its length. */
static const char *shorten_mangled(wm_arena *arena, const char *mangled) {
    const char *brief = mangled;
    for (const char *next = mangled + strspn(mangled, "_ZN"); isdigit((unsigned char)*next);) {
        char *name = NULL;
        const size_t length = strtoul(next, &name, 10);
        next = name + strnlen(name, length);
        brief = wm_arena_format(arena, "%.*s<...>", (int)(next - name), name);
    }
    return brief;
}

wm_status wm_symbol_read(wm_arena *arena, const char *mangled, wm_symbol *symbol, wm_error *error) {
    *symbol = (wm_symbol){.name = mangled, .brief = mangled};
    int status = 0;
    char *readable =
        strncmp(mangled, "_Z", 2) == 0 ? wm_demangle(mangled, NULL, NULL, &status) : NULL;
    if (readable == NULL) {
        symbol->brief = status == 0 ? mangled : shorten_mangled(arena, mangled);
        return WM_OK;
    }
    char *text = wm_arena_copy(arena, readable, strlen(readable));
    free(readable);
    char *close = text + strlen(text) - 1;
    char *open = *close == ')' ? outermost_before(text, close, "(") : NULL;
    if (open != NULL) {
        *open = *close = '\0';
        WM_TRY(split_params(arena, open + 1, symbol, error));
    }
    /* A template's name comes with its return type. */
    symbol->name = text + (strncmp(text, "void ", 5) == 0 ? 5 : 0);
    symbol->brief = shorten(arena, symbol->name);
    return WM_OK;
}

wm_status wm_symbol_read_variable(wm_arena *arena, const char *mangled, const char **name,
                                  wm_error *error) {
    wm_symbol symbol;
    WM_TRY(wm_symbol_read(arena, mangled, &symbol, error));
    char *whole = wm_arena_copy(arena, symbol.name, strlen(symbol.name));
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

wm_element wm_symbol_element(const char *spelling) {
    static const struct {
        const char *name;
        wm_element element;
    } types[] = {
        {"unsigned long long", WM_U64},
        {"unsigned long", WM_U64},
        {"unsigned int", WM_U32},
        {"unsigned short", WM_U16},
        {"unsigned char", WM_U8},
        {"long long", WM_I64},
        {"long", WM_I64},
        {"int", WM_I32},
        {"short", WM_I16},
        {"signed char", WM_I8},
        {"char", WM_I8},
        {"bool", WM_U8},
        {"float", WM_F32},
        {"double", WM_F64},
        {"__half", WM_F16},
        {"__nv_bfloat16", WM_BF16},
        {"__nv_fp8_e4m3", WM_E4M3},
        {"__nv_fp8_e5m2", WM_E5M2},
    };
    for (size_t i = 0; i < WM_COUNT(types); i++) {
        const size_t length = strlen(types[i].name);
        if (strncmp(spelling, types[i].name, length) == 0 &&
            strchr(" *", spelling[length]) != NULL &&
            strchr(spelling, '*') == strrchr(spelling, '*')) {
            return types[i].element;
        }
    }
    return WM_ELEMENT_COUNT;
}

wm_element wm_symbol_lane_element(const char *spelling) {
    static const struct {
        const char *pattern;
        wm_element element;
    } vectors[] = {{"float[1-4][ *]*", WM_F32}, {"double[1-4][ *_]*", WM_F64},
                   {"int[1-4][ *]*", WM_I32},   {"uint[1-4][ *]*", WM_U32},
                   {"__half2[ *]*", WM_F16},    {"__nv_bfloat162[ *]*", WM_BF16}};
    for (size_t i = 0; i < WM_COUNT(vectors); i++) {
        if (fnmatch(vectors[i].pattern, spelling, 0) == 0 &&
            strchr(spelling, '*') == strrchr(spelling, '*')) {
            return vectors[i].element;
        }
    }
    return wm_symbol_element(spelling);
}
