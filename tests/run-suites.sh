#!/usr/bin/env bash
# Runs Check suites side by side, and sums them up.
# Usage: WARPMARK_BUILD=FOLDER run-suites.sh JOBS SUITE...
set -uo pipefail
jobs=$1
shift
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

run_suite() {
    local log=$logs/${1//\//-}.log start=$SECONDS
    if "$WARPMARK_BUILD/tests/run" "$1" &>"$log"; then
        printf '  ok     %s (%d s)\n' "$1" $((SECONDS - start))
        grep '^skipped' "$log"
        return 0
    fi
    printf '  FAILED %s\n%s\n' "$1" "$(cat "$log")"
    return 1
}
export -f run_suite
export logs

# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\n' "$@" | xargs -r -P "$jobs" -n 1 bash -c 'run_suite "$1"' -
status=$?
cat "$logs"/*.log | awk '/^total:/ { passed += $2; failed += $4; skipped += $6 }
    END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit passed + skipped == 0 }' &&
    exit $((status != 0))
