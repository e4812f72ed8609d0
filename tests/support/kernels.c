#include "tests/support/kernels.h"

#include "compile/image.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

static wm_status launch_on(wm_emu *emu, const test_launch *launch, const char *text,
                           test_outcome *outcome) {
    const size_t words = launch->words == 0 ? 4096 : launch->words;
    wm_error *error = &outcome->error;
    wm_ptx_module *ptx = wm_arena_take(test_arena(), 1, sizeof *ptx);
    uint32_t *in = wm_arena_take(test_arena(), words, sizeof *in);
    outcome->out = wm_arena_take(test_arena(), words, sizeof *in);
    if (ptx == NULL || in == NULL || outcome->out == NULL) {
        return WM_NO_MEMORY(error);
    }
    for (size_t i = 0; i < words; i++) {
        in[i] = launch->in == NULL ? (uint32_t)i : launch->in[i];
    }
    uint64_t addresses[2];
    wm_emu_module *module = NULL;
    wm_emu_kernel *kernel = NULL;
    WM_TRY(wm_emu_map(emu, "out", outcome->out, words * sizeof *in, &addresses[0], error));
    WM_TRY(wm_emu_map(emu, "in", in, words * sizeof *in, &addresses[1], error));
    WM_TRY(wm_ptx_parse(test_arena(), "test.ptx", text, ptx, error));
    const wm_ptx_function *function = wm_ptx_find_kernel(ptx, launch->kernel);
    if (function == NULL || function->param_count != 3 ||
        ptx->variables[function->params[0]].bytes != 8 ||
        ptx->variables[function->params[1]].bytes != 8 ||
        ptx->variables[function->params[2]].bytes != 4) {
        return WM_FAIL(error, WM_BAD_INPUT, "no kernel %s(out, in, n)", launch->kernel);
    }
    WM_TRY(wm_emu_load(emu, ptx, &module, error));
    WM_TRY(wm_emu_prepare(module, function, &kernel, error));
    const void *const arguments[] = {&addresses[0], &addresses[1], &launch->n};
    WM_TRY(launch->unwatched
               ? wm_emu_launch_watching(kernel, &launch->shape, arguments, &(wm_emu_watch){0},
                                        &outcome->counts, &(wm_emu_totals){0}, error)
               : wm_emu_launch(kernel, &launch->shape, arguments, &outcome->counts, error));
    wm_emu_check_output(emu, addresses[0]);
    return WM_OK;
}

void test_assert_found(test_outcome outcome, uint32_t checks) {
    ck_assert_msg(outcome.status == WM_OK, "%s", outcome.error.text);
    ck_assert_msg(outcome.checks == checks, "found: %s", outcome.found);
}

/* One launch runs at a time, and the options' context is the test's own. */
static test_outcome *listener;

static void hear(void *context, const wm_emu_finding *finding) {
    (void)context;
    listener->checks |= 1U << finding->check;
    listener->found = test_format("%s%s\n", listener->found, finding->message);
}

test_outcome test_run_kernel(test_launch launch) {
    test_outcome outcome = {.found = ""};
    listener = &outcome;
    launch.options.report = hear;
    const wm_card *card = NULL;
    wm_emu *emu = NULL;
    ck_assert_int_eq(
        wm_card_find(launch.card == NULL ? "h100" : launch.card, &card, &outcome.error), WM_OK);
    const char *text =
        launch.ptx != NULL ? launch.ptx : wm_image_ptx(wm_image_find(launch.image), card->arch);
    outcome.status = wm_emu_create(card, &launch.options, &emu, &outcome.error);
    outcome.status =
        outcome.status == WM_OK ? launch_on(emu, &launch, text, &outcome) : outcome.status;
    wm_emu_destroy(emu);
    listener = NULL;
    return outcome;
}
