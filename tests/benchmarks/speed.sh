#!/usr/bin/env bash
# The harness's own speed: the emulator beside cachegrind, `compare`, `locality`, programs and tuning.
# Each figure is the least CPU time of three whole runs. Usage: speed.sh WARPMARK
set -euo pipefail
export LC_ALL=C TIMEFORMAT='%U %S'
warpmark=$1
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

seconds() {
    for _ in 1 2 3; do
        { time "$@" &>"$work/log" || { cat "$work/log" >&3; exit 1; }; } 3>&2 2>&1
    done | awk '{ sum = $1 + $2; if (NR == 1 || sum < least) least = sum } END { printf "%.3f", least }'
}

# judge TEXT VALUE OVER LIMIT
judge() {
    awk -v text="$1" -v value="$2" -v over="$3" -v limit="$4" \
        'BEGIN { printf "%s: %.2f (at most %s: %s)\n", text, value / over, limit, value <= limit * over ? "met" : "MISSED" }'
}

cat >"$work/stencil.json" <<END
{"benchmarks": [{"workload": "benchmark/stencil", "source": "$here/stencil.cu", "params": {"n": 1},
  "buffers": {"in": {"type": "f32", "count": "n + 2"}, "out": {"type": "f32", "count": "n", "role": "out"}},
  "variants": [{"name": "stencil", "kernel": "stencil", "grid": "(n + 255)/256", "block": 256, "args": ["out", "in", "n"]}]}]}
END
emulate() {
    "$warpmark" run "$work/stencil.json" --device emu:h100 --set "n=$1" --out "$work/out.json"
}
cc -O2 -fno-tree-vectorize -o "$work/stencil" "$here/stencil.c"
emulated=$(seconds emulate 16777216)
simulated=$(seconds valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=/dev/null "$work/stencil" 16777216)
tenth=$(seconds emulate 1677722)
judge "emulator $emulated s over cachegrind $simulated s, 2^24 elements" "$emulated" "$simulated" 1
judge "emulator at 2^24 elements over a tenth of them, $tenth s" "$emulated" "$tenth" 12
command time -o "$work/memory" -f %M "$warpmark" run "$work/stencil.json" --device emu:h100 --set n=16777216 \
    --out "$work/out.json" &>/dev/null
judge "its peak memory over its buffers' 128 MiB" "$(<"$work/memory")" 131072 4

# kernel NAME [OPTION]: the seconds of one of paths.json.
kernel() {
    seconds "$warpmark" run "$here/paths.json" --filter "benchmark/$1" --device emu:h100 --out "$work/out.json" "${@:2}"
}
for name in histogram-global histogram-shared convolve; do
    counted=$(kernel "$name" --no-estimate)
    estimated=$(kernel "$name")
    instructions=$(grep -o '"thread_instructions": [0-9]*' "$work/out.json" | awk 'NR == 1 { print $2 / 3e8 }')
    judge "$name, seconds for 3e8 thread instructions" "$counted" "$instructions" 1
    judge "the same with an estimate" "$estimated" "$instructions" 1
done
single=$(kernel iterate-f32)
for type in f16 bf16; do
    judge "pairs of $type over f32, $single s" "$(kernel "iterate-$type")" "$single" 5
done
judge "a 512^3 product by wmma, seconds" "$(kernel product)" 1 3
spin() {
    "$warpmark" run "$here/paths.json" --filter benchmark/spin --device emu:h100 --out "$work/out.json" || grep -q 'it spins' "$work/out.json"
}
judge "naming a spin in 8,192 blocks, seconds" "$(seconds spin)" 1 2

# A real row, with its parameter renumbered.
for rows in 1000 10000; do
    awk -v rows="$rows" '/^{"workload"/ { if (row == "" && /"variant": "reference"/) row = $0; next }
        /^\]$/ && row != "" { sub(/,$/, "", row); for (i = 1; i <= rows; i++) { line = row; sub(/"size": [0-9]*/, "\"size\": " i, line); print line (i < rows ? "," : "") } }
        { print }' "$here/../samples/results-1.json" >"$work/$rows.json"
done
small=$(seconds "$warpmark" compare "$work/1000.json" "$work/1000.json")
large=$(seconds "$warpmark" compare "$work/10000.json" "$work/10000.json")
judge "compare of 10,000 rows a side, seconds" "$large" 1 5
judge "the same over 1,000 rows, $small s" "$large" "$small" 15
judge "locality of 2^30 threads, seconds" "$(seconds "$warpmark" locality --filter coalescing/transpose --set size=32768)" 1 1

# launches COUNT ELEMENTS VARIANT
launches() {
    cat >"$work/launches.json" <<END
{"benchmarks": [{"workload": "benchmark/launches", "source": "$here/programs.cu", "params": {"n": $2},
  "buffers": {"x": {"type": "f32", "count": "n", "role": "inout"}},
  "variants": [{"name": "v", "kernel": "step", "args": ["x", "n"], "repeat": $1, $3}]}]}
END
    "$warpmark" run "$work/launches.json" --device emu:h100 --out "$work/out.json"
}
program() {
    "$warpmark" run "$here/programs.cu" --device emu:h100 --out "$work/out.json" -- "$2" "$1"
}
for size in '100 1048576' '10000 256'; do
    read -r count elements <<<"$size"
    whole=$(seconds program "$count" "$elements")
    listed=$(seconds launches "$count" "$elements" '"grid": "ceil_div(n, 256)", "block": 256')
    judge "a program's $count launches of $elements threads, $whole s, over a config's, $listed s" "$whole" "$listed" 1.2
done
judge "a program's 10,000 small launches, seconds" "$whole" 1 10
space="\"tune\": {\"threads\": [$(seq -s , 32 32 800)], \"spare\": [$(seq -s , 0 7)]}"
judge "200 tuning points of 2^18 elements, seconds" \
    "$(seconds launches 1 262144 "$space, \"grid\": \"ceil_div(n, threads) + spare\", \"block\": \"threads\"")" 1 60

# A default run, as a history with a step and a drift in it.
mkdir "$work/runs" "$work/few"
"$warpmark" run --device emu:h100 --out "$work/default.json" &>/dev/null
awk -v folder="$work/runs" -v runs=1000 -f "$here/history.awk" "$work/default.json"
ln "$work"/runs/{701..1000}.json "$work/few"
megabytes() {
    command time -f %M -o "$work/memory" "$@" >"$work/log"
    echo $(($(cat "$work/memory") / 1000))
}
judge "history of 1,000 runs, seconds" "$(seconds "$warpmark" history "$work/runs")" 1 10
judge "the same, MB" "$(megabytes "$warpmark" history "$work/runs")" 1 500
tail -n 3 "$work/log"
judge "compare of 300 files a side, MB" "$(megabytes "$warpmark" compare "$work/few" "$work/few" --threshold 100)" 1 300
