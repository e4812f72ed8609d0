#include "compile/assemble.h"
#include "tests/instructions/runner.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

static instruction_run run_with(const char *name, wm_case_settings settings) {
    wm_error error;
    const wm_card *card = NULL;
    instruction_run run;
    ASSERT_OK(wm_card_find(name, &card, &error));
    const wm_device_info info = wm_emu_device_info(card);
    ASSERT_OK(instructions_run(test_arena(), &info, &settings, &run, &error));
    return run;
}

static instruction_run run_on(const char *name) {
    return run_with(name, (wm_case_settings){0});
}

static const char *const cards[] = {"t4", "rtx4090", "b200", "h100"};

START_TEST(each_case_gives_the_manuals_result) {
    const instruction_run run = run_on(cards[_i]);
    wm_error wrong = {""};
    for (size_t i = 0; i < run.count; i++) {
        if (!instruction_result_is_near(run.cases[i], run.results[i], run.cases[i]->expected)) {
            wm_error_append(&wrong, "\n%s of %lx gives %lx, not %lx", run.cases[i]->code,
                            run.cases[i]->in[0], run.results[i], run.cases[i]->expected);
        }
    }
    ck_assert_msg(wrong.text[0] == '\0', "%s", wrong.text);
}
END_TEST

START_TEST(each_case_gives_the_same_bits_both_ways) {
    const instruction_run watched = run_on(cards[2 + _i]);
    const instruction_run fast =
        run_with(cards[2 + _i],
                 (wm_case_settings){.watching = WM_WATCH_NONE, .translating = WM_TRANSLATE_ALL});
    for (size_t i = 0; i < watched.count; i++) {
        ck_assert_msg(fast.results[i] == watched.results[i], "%s of %lx gives %lx, not %lx",
                      fast.cases[i]->code, fast.cases[i]->in[0], fast.results[i],
                      watched.results[i]);
    }
}
END_TEST

START_TEST(ptxas_accepts_every_case) {
    wm_error error;
    wm_assembly assembly;
    ASSERT_OK(wm_assemble(test_arena(), run_on(cards[_i]).ptx[_i == 3],
                          (const uint32_t[]){75, 89, 100, 90}[_i], NULL, &assembly, &error));
    ck_assert_msg(assembly.log != NULL, "%.2000s", assembly.refusal);
}
END_TEST

START_TEST(every_arithmetic_and_collective_opcode_has_a_case) {
    wm_error error;
    wm_ptx_module module;
    bool used[WM_PTX_OPCODE_COUNT] = {false};
    const instruction_run run = run_on("h100");
    for (size_t batch = 0; batch < WM_COUNT(run.ptx); batch++) {
        ASSERT_OK(wm_ptx_parse(test_arena(), "cases", run.ptx[batch], &module, &error));
        const wm_ptx_function *kernel = wm_ptx_find_kernel(&module, "cases");
        for (uint32_t i = 0; i < kernel->instruction_count; i++) {
            used[kernel->instructions[i].opcode] = true;
        }
    }
    for (size_t opcode = 0; opcode < WM_PTX_OPCODE_COUNT; opcode++) {
        const wm_ptx_class class = wm_ptx_opcodes[opcode].class;
        ck_assert_msg(used[opcode] || wm_ptx_opcodes[opcode].unit == WM_PTX_UNIT_NONE ||
                          (class != WM_PTX_CLASS_ARITHMETIC && class != WM_PTX_CLASS_COLLECTIVE &&
                           wm_ptx_opcodes[opcode].unit != WM_PTX_UNIT_MATRIX_ACCESS),
                      "no case of %s", wm_ptx_opcodes[opcode].text);
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(each_case_gives_the_manuals_result, WM_COUNT(cards)),
           TEST_LOOP(each_case_gives_the_same_bits_both_ways, 2),
           TEST_LOOP(ptxas_accepts_every_case, WM_COUNT(cards)),
           TEST(every_arithmetic_and_collective_opcode_has_a_case));
