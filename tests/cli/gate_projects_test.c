/* The gate passes nothing that it did not check, however the project is laid out. */
#include "tests/support/project.h"

#define WRONG "formula '3 * a'; "
/* The right outputs, from a kernel that reads them before it writes them. */
#define WARNS "sed -i '/void map/s/{ /{ if (o[I] == 7) return; /' k.cu; "

static const struct {
    const char *script;
    int exit_code;
    const char *said;
} scripts[] = {
    {WARNS "gate", 3, "a new finding, unwritten-global: map (k.cu:3)"},
    {WARNS "commit; sed -i '1i // Moves every line.' k.cu; gate", 0,
     "a known finding, unwritten-global: map (k.cu:4)"},
    {WARNS "commit; gate --strict", 3, "a known finding"},
    {WARNS "commit; sed -i '/void map/s/^/__device__ int last;\\n/; /void map/s/}$/\\nlast = I; "
           "}/' k.cu; gate",
     3, "a new finding, global-race"},
    {"run --tolerate unwritten-global; mv ../out.json ../old.json; " WARNS
     "run --tolerate unwritten-global@map; \"$W\" compare ../old.json ../out.json --threshold 900%",
     0, "v: warning: unwritten-global"},
    {"formula 'i % 32 ? -1e9f : 2 * a'; commit; formula 'i % 32 ? -1e9f : 2.01f * a'; gate", 3,
     "elements differ; the first, [0]"},
    {"formula 'i == 77 ? 2.001f * (a + 1) : 2 * (a + 1)'; cp f.h ../new.h; formula '2 * (a + 1)'; "
     "commit; cp ../new.h f.h; gate",
     3, "1 of 65536 elements differ; the first, [77]"},
    {"formula 'i > 9 ? a / 3 : -INFINITY'; commit; formula 'i > 9 ? a * (1.f / 3) : -INFINITY'; "
     "gate --strict --keep ../kept; \"$W\" compare ../kept/base ../kept/new --strict",
     0, "outputs of 1 compared by digest"},
    {"formula 'a * 1e-9f'; commit; formula 0; gate --keep ../kept || [ $? = 3 ] && \"$W\" compare "
     "../kept/base ../kept/new",
     3, "elements differ"},
    {WRONG "sed -i 's/^\"o\"/\"t\": {\"type\": \"u8\", \"count\": 4, \"role\": \"scratch\"}, &/' "
           "c.json; gate",
     3, "changed on the same input"},
    {WRONG "sed -i 's/\"o\"/\"p\"/' c.json; gate", 3, "the output \"p\" changed"},
    {WRONG "sed -i '1s/{/{\"seed\": 2, /' c.json; gate", 3, "changed on the same input"},
    {"sed -i '1s/{/{\"seed\": 2, /' c.json; gate --strict", 0, "Result: passed"},
    {"sed -i '/\"v\"/{p;s/\"v\"/\"w\"/;s/map/refused/;s/^/,/}' c.json; gate --strict", 4,
     "1 not checked: t/map n=65536, w"},
    {"mkdir inc; mv f.h inc; commit; formula '3 * a' inc/f.h; CPATH=$PWD/inc gate 2>&1", 2,
     "inc/f.h\" leads into the work tree"},
    {"sed -i \"s|f.h|$PWD/f.h|\" k.cu; commit; " WRONG "gate 2>&1", 2, "leads into the work tree"},
    {"echo -DX=1 >o.txt; flags \"\\\"--options-file\\\", \\\"$PWD/o.txt\\\"\"; commit; gate 2>&1",
     2, "o.txt\" leads into the work tree"},
    {"sed -i '/\"v\"/{p;s/\"v\"/\"w\"/;s/map/same<1>/;s/^/,/}' c.json; run --variants w; \"$W\" "
     "run --resume ../out.json 2>&1",
     0, "1 of 1 cases are finished"},
    {"mv f.h real.h; ln -s \"$PWD/real.h\" f.h; commit; " WRONG "gate 2>&1", 2,
     "leads into the work tree"},
    {"mkdir inc; mv f.h inc; echo inc >.gitignore; commit; CPATH=$PWD/inc gate 2>&1", 0,
     "files that git ignores"},
    {"mkdir ../lib; mv f.h ../lib; (cd ../lib; git init -q; commit); git submodule -q add ../lib "
     "lib; flags '\"-Ilib\"'; commit; gate; formula '3 * a' lib/f.h; gate",
     3, "Result: passed"},
    {"mkdir sub; mv k.cu f.h c.json sub; commit; printf '#!/bin/sh\\nexec \"$W\" gate sub/c.json "
     "--base HEAD --device emu:h100\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; "
     "git worktree add -q ../linked; cd ../linked; echo >>sub/k.cu; commit 2>&1; formula '3 * a' "
     "sub/f.h; commit 2>&1 || exit 7",
     7, "Result: broken"},
};

START_TEST(each_change_gets_its_verdict) {
    const wm_process_result result = test_in_project(scripts[_i].script);
    ASSERT_EXITS(result, scripts[_i].exit_code);
    ASSERT_CONTAINS(result.output.data, scripts[_i].said);
}
END_TEST

static const char *const signals[] = {"TERM", "HUP", "QUIT"};

/* The compiler waits for ever on a header that is a pipe. */
START_TEST(a_signal_leaves_no_file_or_compiler_behind) {
    const wm_process_result result = test_in_project(test_format(
        "ulimit -c 0; set -m; mkfifo ../pipe.h; mkdir ../tmp; echo \"#include "
        "\\\"$top/pipe.h\\\"\" >>k.cu; %s\n"
        "env --default-signal TMPDIR=$top/tmp \"$W\" %s c.json --device emu:h100 & exec "
        "3>../pipe.h\n"
        "kill -%s $!; wait $! || true; ls -A ../tmp\n"
        "for try in $(seq 100); do grep -qs \"$top/tm[p]\" /proc/[0-9]*/cmdline || exit 0; sleep "
        "0.1; done; exit 1",
        _i == 0 ? "commit" : "", _i == 2 ? "run" : "gate --base HEAD", signals[_i]));
    ASSERT_EXITS(result, 0);
    ck_assert_str_eq(result.output.data, "");
}
END_TEST

START_TEST(a_failed_machine_is_not_called_a_pass) {
    test_use_standin("fail=cuStreamCreate");
    const wm_process_result result = test_in_project("gate --device cuda:0 --runs 1 --set n=128");
    ASSERT_EXITS(result, 5);
    ASSERT_CONTAINS(result.output.data, "Result: the machine failed");
}
END_TEST

TEST_SUITE(TEST_LOOP(each_change_gets_its_verdict, WM_COUNT(scripts)),
           TEST_LOOP(a_signal_leaves_no_file_or_compiler_behind, WM_COUNT(signals)),
           TEST(a_failed_machine_is_not_called_a_pass));
