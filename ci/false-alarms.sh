#!/usr/bin/env bash
# Measures the gate on real timings: how often it fails a build against itself, and how often it
# catches the same times made 25% slower. The row is a copy that is larger than the caches.
# Usage: false-alarms.sh WARPMARK DEVICE [COMPARISONS [RUNS [ELEMENTS [SECONDS]]]]
# It starts no comparison that would end after SECONDS.
set -euo pipefail
warpmark=$1 device=$2 comparisons=${3:-40} runs=${4:-20} elements=${5:-8388608} limit=${6:-86400}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cat >"$work/config.json" <<END
{"timing": {"max_seconds": 0.02},
 "benchmarks": [{"workload": "coalescing/copy", "params": {"size": $elements}, "variants": ["vector"]}]}
END

# Readers work every summary out from the raw samples, so only those need scaling.
slow_down() {
    awk 'match($0, /"rounds": \[\[[^"]*\]\]/) {
        head = substr($0, 1, RSTART - 1); rest = substr($0, RSTART, RLENGTH); tail = substr($0, RSTART + RLENGTH)
        while (match(rest, /[0-9][0-9.e+-]*/)) {
            head = head substr(rest, 1, RSTART - 1) sprintf("%.12g", 1.25 * substr(rest, RSTART, RLENGTH))
            rest = substr(rest, RSTART + RLENGTH)
        }
        $0 = head rest tail
    } { print }' "$1"
}

# Prints 1 for a regression and 0 for none.
regresses() {
    local status=0
    "$warpmark" compare "$work/base" "$1" >/dev/null || status=$?
    ((status <= 1)) && echo "$status"
}

export LC_ALL=C
mkdir "$work"/{base,new,slow}
alarms=0 caught=0
for ((comparison = 1; comparison <= comparisons; comparison++)); do
    for ((run = 1; run <= runs; run++)); do
        for side in base new; do
            "$warpmark" run "$work/config.json" --device "$device" --out "$work/$side/$run.json" &>"$work/log" ||
                { cat "$work/log" >&2; exit 1; }
        done
        slow_down "$work/new/$run.json" >"$work/slow/$run.json"
    done
    alarm=$(regresses "$work/new")
    catch=$(regresses "$work/slow")
    alarms=$((alarms + alarm)) caught=$((caught + catch))
    echo "[$comparison/$comparisons] $alarms false alarms, $caught caught" >&2
    ((SECONDS + SECONDS / comparison <= limit)) || comparisons=$comparison
done
echo "$device, $runs alternating runs a side: $alarms false alarms in $comparisons comparisons; 25% slower was caught in $caught."
