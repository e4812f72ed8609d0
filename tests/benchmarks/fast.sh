#!/usr/bin/env bash
# Programs at their real size, beside scalar C and an older warpmark. These are wall times, once
# compiled. Usage: fast.sh WARPMARK OLDER
set -euo pipefail
export LC_ALL=C TIMEFORMAT=%R
warpmark=$1
older=$2
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# launch WARPMARK OPTION KIND UNTIMED TIMED [c]: the seconds of one.
launch() {
    rm -f "$work/out.json"
    "$1" run "$here/kinds.cu" --nvcc -O2 --device emu:h100 --out "$work/out.json" "$2" -- "${@:3}" &>"$work/log"
    grep -oh 'seconds [0-9.]\+' "$work/log" "$work/out.json" | awk 'NR == 1 { print $2 }'
}

# The launches that take each kernel past being watched whole, and translate it.
printf '%-10s %8s %8s %8s %8s %9s %9s\n' kind C older watched fast 'x watched' 'x fast'
for kind in stream:46 stencil:38 product:6 tiled:6 strided:44 divergent:33 gather:56 calls:56 barriers:35 atomics:56 \
    shuffles:37 halves:44 tensor:90; do
    name=${kind%:*}
    echo "$name $(launch "$older" --seed=1 "$name" 1 3 c) $(launch "$older" --seed=1 "$name" 1 1)" \
        "$(launch "$warpmark" --watch=all "$name" 1 1) $(launch "$warpmark" --seed=1 "$name" "${kind#*:}" 20)"
done | awk '{ printf "%-10s %8.4f %8.4f %8.4f %8.4f %9.1f %9.1f\n", $1, $2, $3, $4, $5, $3 / $4, $3 / $5
        watched += log($3 / $4); fast += log($3 / $5); if (NR == 1 || $3 / $5 < worst) worst = $3 / $5 }
    END { printf "the fast way: %.1f times (at least 15), and at worst %.1f (4); --watch all: %.1f times (2.5)\n",
        exp(fast / NR), worst, exp(watched / NR) }'

# seconds SOURCE ARGUMENT...: of a second whole run.
seconds() {
    for _ in 1 2; do
        { time "$warpmark" run "$here/$1" --nvcc -O2 --device emu:h100 --out "$work/out.json" -- "${@:2}" &>/dev/null; } 2>&1
    done | tail -n 1
}
echo "a naive 1024^3 product: $(seconds kinds.cu product-1024 0 1) s (under scalar C's $(launch "$older" --seed=1 product-1024 0 1 c))"
echo "500 steps of three stencils on 2048^2: $(seconds loops.cu stencils 500) s (at most 60)"
echo "3,000 equal launches: $(seconds loops.cu repeats 3000) s (at most 3 times one's $(seconds loops.cu repeats 1))"
echo "100 launches beside 160 MB of managed memory: $(seconds loops.cu managed 100) s (at most 0.5; one takes $(seconds loops.cu managed 1))"
