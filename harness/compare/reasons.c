#include "compare/reasons.h"

void wm_reasons_add(wm_reasons *list, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    WM_PUSH(list->arena, list->items, list->count, wm_arena_copy(list->arena, text, strlen(text)));
}

void wm_reasons_add_all(wm_reasons *list, const wm_reasons *more) {
    for (size_t i = 0; i < more->count; i++) {
        wm_reasons_add(list, "%s", more->items[i]);
    }
}

char *wm_reasons_join(const wm_reasons *list) {
    GString *line = g_string_new("");
    for (size_t i = 0; i < list->count; i++) {
        g_string_append_printf(line, "%s%s", i == 0 ? "" : "; ", list->items[i]);
    }
    return g_string_free(line, FALSE);
}
