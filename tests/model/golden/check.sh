#!/usr/bin/env bash
# Compares the estimate's working with what is kept for this nvcc, whose machine code it is of.
# Usage: check.sh WARPMARK [--renew]
set -euo pipefail
warpmark=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kept=nvcc-$("${NVCC:-nvcc}" --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p').txt

"$warpmark" run bounds.json --device emu:a100,emu:h100 --out "$work/out.json" >/dev/null 2>"$work/log" ||
    { cat "$work/log"; exit 1; }
{
    echo "model $(grep -o '"model": *[0-9]*' "$work/out.json" | sort -u | tr -dc 0-9), kernels $(cat bounds.{cu,json} | cksum)"
    "$warpmark" show "$work/out.json" --explain | sed -n '/^golden/,/^Legend/p'
    grep -o '"estimate": *{"seconds": *[^,]*' "$work/out.json" | awk -F: '{printf "%.5g\n", $3}'
} >"$work/now"

# The numbers, whatever the words around them.
answers() { tail -n +2 "$1" | grep -oE '[0-9]+(\.[0-9]+)?'; }

if [[ ${2:-} != --renew ]]; then
    [[ -f $kept ]] || { echo "skipped: no working is kept in $kept; \`make golden\` makes it"; exit 0; }
    diff -U1 "$kept" "$work/now" | head -40 >&2 || { echo "If this is meant, run \`make golden\`." >&2; exit 1; }
elif [[ -f $kept && $(head -1 "$kept") == $(head -1 "$work/now") ]] && ! cmp -s <(answers "$kept") <(answers "$work/now"); then
    echo "The model's answers have moved. Raise WM_MODEL_VERSION, so that no gate compares old with new." >&2
    exit 1
else
    cp "$work/now" "$kept"
fi
