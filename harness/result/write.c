#include "result/write.h"

#include <glib.h>
#include <stdlib.h>

static char *dump(const json_t *value, size_t indent) {
    return json_dumps(value, JSON_INDENT(indent) | JSON_REAL_PRECISION(15));
}

char *wm_json_line(wm_arena *arena, json_t *value) {
    g_autofree char *text = dump(value, 0);
    json_decref(value);
    return text == NULL ? NULL : wm_arena_copy(arena, text, strlen(text));
}

wm_status wm_results_print(wm_arena *arena, const json_t *run, const json_t *devices,
                           const char *const *groups, size_t group_count, wm_bytes *text,
                           wm_error *error) {
    g_autofree char *run_text = dump(run, 1);
    g_autofree char *devices_text = dump(devices, 1);
    g_autoptr(GString) file = g_string_new("");
    WM_NEED(run_text, error);
    WM_NEED(devices_text, error);
    g_string_printf(
        file,
        "{\n\"format\": \"%s\",\n\"version\": %d,\n\"run\": %s,\n\"devices\": %s,\n\"results\": [",
        WM_RESULT_FORMAT, WM_RESULT_VERSION, run_text, devices_text);
    const char *separator = "\n";
    for (size_t i = 0; i < group_count; i++) {
        for (const char *line = groups[i]; *line != '\0'; line = strchr(line, '\n') + 1) {
            g_string_append_len(g_string_append(file, separator), line,
                                (gssize)strcspn(line, "\n"));
            separator = ",\n";
        }
    }
    g_string_append(file, "\n]\n}\n");
    *text = (wm_bytes){wm_arena_copy(arena, file->str, file->len), file->len};
    return WM_OK;
}
