#!/usr/bin/env bash
# Compares this tree with the committed baseline, or with a revision. `make gate` runs it.
# Usage: gate.sh WARPMARK [COMPARE_OPTION...], with BASE, DEVICE, CONFIG, FILTER and RUNS in the environment.
set -euo pipefail
warpmark=$(realpath "$1")
shift
baseline=results/baseline.json
base=${BASE:-} device=${DEVICE:-emu:h100} config=${CONFIG:-}
work=$(dirname "$warpmark")/gate
rm -rf "$work/base" "$work/new"
mkdir -p "$work/base" "$work/new"

# A wrong kernel is left to the comparison.
measure() {
    local status=0
    "$1" run ${config:+"$config"} ${FILTER:+--filter "$FILTER"} --device "$device" --out "$2" >/dev/null 2>"$work/log" || status=$?
    if ((status != 0 && status != 3)); then
        tail -n 20 "$work/log" >&2
        exit "$status"
    fi
}

not_comparable() {
    echo "warpmark: $*" >&2
    exit 4
}

if [[ -z $base ]]; then
    compiler=$("$warpmark" --version | sed 's/.*nvcc \(.*\))/\1/')
    if [[ $device == emu:h100 && -z $config ]] && grep -qsF "\"nvcc\": \"$compiler\"" "$baseline"; then
        measure "$warpmark" "$work/new/1.json"
        exec "$warpmark" compare "$baseline" "$work/new" ${FILTER:+--filter "$FILTER"} "$@"
    fi
    base=$(git log -1 --format=%H -- "$baseline" 2>/dev/null) || true
    [[ -n $base ]] || not_comparable "$baseline does not fit this compiler, device or config, and git knows no commit of it to rebuild"
    # In a shallow clone the oldest commit seems to add every file, and may be this very one.
    if grep -qsx "$base" "$(git rev-parse --git-path shallow)"; then
        not_comparable "the commit of $baseline must be rebuilt, and this clone is shallow; run git fetch --unshallow"
    fi
    echo "$baseline is of another compiler, device or config, so its commit is rebuilt." >&2
fi

commit=$(git rev-parse --quiet --verify "$base^{commit}") || { echo "warpmark: no revision \"$base\"" >&2; exit 2; }
tree=$work/$commit
if [[ ! -f $tree/Makefile ]]; then
    mkdir -p "$tree"
    git archive "$commit" | tar -x -C "$tree"
    [[ ! -d .toolkit ]] || ln -s "$PWD/.toolkit" "$tree/.toolkit"
fi
echo "Building ${commit:0:12}" >&2
env -u MAKEFLAGS make -C "$tree" BUILD=build COMMIT="${commit:0:12}" >/dev/null || exit 5

runs=${RUNS:-1}
[[ -n ${RUNS:-} || ! $device =~ cuda|host ]] || runs=5
for ((run = 1; run <= runs; run++)); do
    echo "[$run/$runs] ${commit:0:12}, then this tree" >&2
    measure "$tree/build/warpmark" "$work/base/$run.json"
    measure "$warpmark" "$work/new/$run.json"
done
exec "$warpmark" compare "$work/base" "$work/new" "$@"
