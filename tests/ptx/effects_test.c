// What the instruction table says that an instruction does to memory.
#include "ptx/module.h"
#include "tests/support/files.h"
#include "tests/support/suite.h"

static const struct {
    const char *text;
    wm_access_kind kind;
} forms[] = {
    {"ld.global.u32 %r1, [%rd1]", WM_ACCESS_LOAD},
    {"red.global.add.u32 [%rd1], 1", WM_ACCESS_ATOMIC},
    {"cp.async.ca.shared.global [%r1], [%rd1], 4", WM_ACCESS_LOAD},
    {"wmma.store.d.sync.aligned.row.m16n16k16.global.f16 [%rd1], {%r1, %r1, %r1, %r1}, %r1",
     WM_ACCESS_STORE},
    {"st.shared.u32 [%r1], 1", WM_ACCESS_NONE}};

START_TEST(each_form_has_its_effect_on_global_memory) {
    wm_error error;
    wm_ptx_module module;
    const char *text = test_format(".version 8.0\n.target sm_80\n.address_size 64\n.entry k() "
                                   "{\n.reg .b32 %%r<2>;\n.reg .b64 %%rd<2>;\n%s;\n}",
                                   forms[_i].text);
    ASSERT_OK(wm_ptx_parse(test_arena(), "k.ptx", text, &module, &error));
    const wm_ptx_access *access = wm_ptx_global_access(module.functions->instructions);
    ck_assert_int_eq(access == NULL ? WM_ACCESS_NONE : access->kind, forms[_i].kind);
}
END_TEST

TEST_SUITE(TEST_LOOP(each_form_has_its_effect_on_global_memory, WM_COUNT(forms)));
