#!/usr/bin/env bash
# A CMake project is gated by its own build and tests, with the tutorial's commands.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
export WARPMARK_CACHE=$work/cache PATH=$build:$PATH

# shellcheck disable=SC2016 # The backquotes are Markdown's, and the inner shell expands the trap.
{
    echo 'trap '\''echo "$?" >&3'\'' ERR'
    sed -n '/^```bash$/,/^```$/{/^```/!p}' docs/tutorial.md
} >"$work/commands"
cp -r tests/acceptance/project "$work"
cd "$work/project"
git init -q && git add . && git commit -qm first
bash ../commands >../log 2>&1 3>../failures || true

[[ $(xargs <../failures) == '3 1' ]] || { cat ../log; fail "the gates exit with $(xargs <../failures), not 3 and 1"; }
for text in '3 rows: 3 ok' '100% tests passed' 'process=build/tests --gtest_filter=Signals.Energy' cublasSdot_v2 \
    'signals.cu:9' 'twice (signals.cu:9) in stream 1 writes, and nothing orders the two'; do
    contains ../log "$text"
done
[[ $(grep -c '<testcase .*Signals\.' gated/verdicts.xml) == 3 ]] || fail "JUnit lacks a case for each test"
