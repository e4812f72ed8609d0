#!/usr/bin/env bash
# The tutorial's commands run as printed, and say what it says that they do.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid

# shellcheck disable=SC2016 # The backquotes are Markdown's, and the inner shell expands the trap.
{
    echo 'trap '\''echo "$? from $BASH_COMMAND" >&3'\'' ERR'
    sed -n '/^```sh$/,/^```$/{/^```/!p}' docs/tutorial.md
} >"$work/commands"
(cd "$work" && PATH=$build:$PATH bash commands >log 2>errors 3>failures) || true

[[ $(cat "$work/failures") == '1 from warpmark gate blend.json --base HEAD --device emu:h100' ]] ||
    fail "other than the gate alone failed: $(cat "$work/failures" "$work/errors")"
[[ $(sed -n '/^Why$/,$p' "$work/log" | grep -m 1 -o 'blend\.cu:[0-9]*') == blend.cu:6 ]] ||
    fail "the gate does not name the changed line first"
for text in 'blend.cu:5  out[x * n + y]' '32 sectors a request' '4 -> 32 sectors a request' 'Try: move fewer bytes' \
    '1 row: 1 ok, 0 wrong'; do
    contains "$work/log" "$text"
    contains docs/tutorial.md "$text"
done
contains "$work/log" '(Coalesce the accesses)'
contains "$work/blend/report.html" 'id="history"'
! grep -q 'id="papers"' "$work/blend/report.html" || fail "the report on a user's kernel shows the papers"
