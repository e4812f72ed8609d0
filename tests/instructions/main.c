/* Runs the instruction cases on a GPU and on the emulator, and compares both with the manual. */
#include "device/discovery.h"
#include "tests/instructions/runner.h"

#include <inttypes.h>
#include <stdio.h>

static wm_status compare(wm_arena *arena, const char *name, wm_error *error) {
    wm_device_list devices;
    instruction_run real;
    instruction_run emulated;
    WM_TRY(wm_select_devices(arena, name, &devices, error));
    const wm_device_info twin = wm_emu_device_info(&devices.items[0].card);
    WM_TRY(instructions_run(arena, &devices.items[0], &(wm_case_settings){0}, &real, error));
    WM_TRY(instructions_run(arena, &twin, &(wm_case_settings){0}, &emulated, error));
    size_t differing = 0;
    for (size_t i = 0; i < real.count; i++) {
        const instruction_case *tested = real.cases[i];
        if (!instruction_result_is_near(tested, real.results[i], tested->expected) ||
            !instruction_result_is_near(tested, real.results[i], emulated.results[i])) {
            differing++;
            printf("%s with %" PRIx64 ", %" PRIx64 ", %" PRIx64 ": card %" PRIx64
                   ", emulator %" PRIx64 ", manual %" PRIx64 "\n",
                   tested->code, tested->in[0], tested->in[1], tested->in[2], real.results[i],
                   emulated.results[i], tested->expected);
        }
    }
    printf("%zu of %zu cases agree between %s, the emulator and the manual.\n",
           real.count - differing, real.count, devices.items[0].card.name);
    return differing == 0 ? WM_OK : WM_FAIL(error, WM_WRONG, "%zu cases differ", differing);
}

int main(int count, char **arguments) {
    wm_arena arena = {0};
    wm_error error;
    const wm_status status = compare(&arena, count > 1 ? arguments[1] : "cuda:0", &error);
    wm_arena_free(&arena);
    if (status != WM_OK) {
        fprintf(stderr, "instructions: %s\n", error.text);
    }
    return status == WM_OK ? 0 : status == WM_WRONG ? 3 : 5;
}
