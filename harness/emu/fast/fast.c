/* When a kernel is translated. */
#include "emu/fast/fast.h"

#include "emu/fast/translation.h"

/* In unwatched steps: what it takes to find a translation in the cache, and to compile one. */
#define RECALL_STEPS 2e5
#define RECALL_STEPS_PER_OP 1e3
#define COMPILE_STEPS 1e7
#define COMPILE_STEPS_PER_OP 1e5

enum {
    MOST_OPS = 20000
};

static wm_translation *analyse(wm_emu *emu, const wm_emu_kernel *kernel) {
    wm_translation *made = wm_arena_claim(&emu->arena, 1, sizeof *made);
    *made = (wm_translation){.next = emu->translations, .kernel = kernel};
    emu->translations = made;
    wm_translation_find_variables(made);
    wm_translation_find_forms(made);
    made->source = wm_translation_emit(made);
    wm_native_recall(made->source, emu->wide, &made->library);
    return made;
}

wm_status wm_fast_prepare(wm_launch_state *launch, wm_emu_kernel *kernel, double steps) {
    wm_emu *emu = launch->emu;
    const bool forced = emu->options.translating == WM_TRANSLATE_ALL;
    const double worth = forced ? HUGE_VAL : steps + (double)kernel->unwatched_steps;
    if (emu->options.translating == WM_TRANSLATE_NOTHING || kernel->op_count > MOST_OPS ||
        worth < RECALL_STEPS + RECALL_STEPS_PER_OP * kernel->op_count) {
        return WM_OK;
    }
    wm_translation *made = kernel->translation =
        kernel->translation != NULL ? kernel->translation : analyse(emu, kernel);
    if (made->library.entry == NULL && !made->failed &&
        worth >= COMPILE_STEPS + COMPILE_STEPS_PER_OP * kernel->op_count) {
        const wm_status status =
            wm_native_compile(made->source, emu->wide, &made->library, launch->error);
        made->failed = status != WM_OK;
        WM_TRY(forced ? status : WM_OK);
    }
    made->code = (wm_native_code *)made->library.entry;
    launch->terms = made->code == NULL ? NULL : wm_translation_evaluate(made, launch);
    return WM_OK;
}

void wm_translations_free(wm_emu *emu) {
    for (wm_translation *made = emu->translations; made != NULL; made = made->next) {
        wm_native_close(&made->library);
        wm_arena_free(&made->arena);
    }
}
