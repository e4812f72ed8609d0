#!/usr/bin/env bash
# Removing the padding from the transpose tile fails `make gate`, which names bank conflicts.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh

# A copy that keeps its times needs only the one kernel built again. Make cannot take the spaces in
# the usual scratch folder's name.
copy=$(mktemp -d)
trap 'rm -rf "$work" "$copy"' EXIT
cp -a Makefile ci configs harness kernels make suites tests "$copy"
mkdir "$copy/build"
cp -a "$build"/{obj,kernels,tools,dependencies.ok} "$copy/build"
[[ ! -d .toolkit ]] || ln -s "$PWD/.toolkit" "$copy/.toolkit"
# The committed baseline may be of another compiler.
export FILTER=coalescing/transpose
"$warpmark" run --filter "$FILTER" --device emu:h100 --out "$copy/results/baseline.json" &>/dev/null

sed -i 's/TRANSPOSE_TILE + 1/TRANSPOSE_TILE/' "$copy/kernels/coalescing/transpose.cu"
! make -s -C "$copy" BUILD=build gate &>"$work/log" || fail "the gate passed"
contains "$work/log" 'shared_bank_conflicts 0 -> 253952 (more bank conflicts)'
contains "$work/log" 'Try: pad the shared rows'
contains "$work/log" 'Result: regression (1 regressed,'
