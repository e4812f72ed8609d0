#include "calibrate/probes.h"

#include <glib.h>
#include <string.h>

static const char curves[] =
    "{'workload': 'machine/latency', 'variants': ['cached'], 'params': {'bytes': [16384, 131072, "
    "524288, 2097152, 8388608, 33554432, 134217728]}},"
    "{'workload': 'machine/bandwidth', 'variants': ['cached'], 'params': {'bytes': [16384, 524288, "
    "2097152, 8388608, 33554432, 134217728]}},"
    "{'workload': 'machine/bandwidth', 'params': {'resident': [1, 2, 3, 4, 6, 8], 'threads': 128, "
    "'rounds': 64}, 'emu': {'bytes': 4096},"
    " 'variants': ['past_l1', 'load_store', 'cp_async']}";

/* The emulator verifies a probe at a small size, which tells its row from the others. */
static void add_probe(GString *text, const wm_card_constant *constant) {
    g_string_append_printf(
        text,
        "{'workload': 'machine/%s', 'variants': ['%s'], 'params': {%s}, 'emu': {'rounds': %td%s}}",
        constant->probe.workload, constant->probe.variant, constant->probe.params,
        constant - wm_card_constants + 1,
        strstr(constant->probe.params, "bytes") != NULL ? ", 'bytes': 4096" : "");
}

const char *wm_probes_config(wm_arena *arena, const wm_card_constant *constant) {
    g_autoptr(GString) text = g_string_new("{'timing': {'max_seconds': 0.3}, 'benchmarks': [");
    if (constant != NULL) {
        add_probe(text, constant);
    }
    for (const wm_card_constant *own = wm_card_constants; constant == NULL && own->name != NULL;
         own++) {
        add_probe(text, own);
        g_string_append(text, ", ");
    }
    return g_strdelimit(wm_arena_format(arena, "%s%s]}", text->str, constant == NULL ? curves : ""),
                        "'", '"');
}
