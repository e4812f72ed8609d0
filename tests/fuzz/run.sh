#!/usr/bin/env bash
# Fuzzes each parser in turn, from seeds that the tests and the build supply.
# Usage: run.sh FUZZER KERNEL_BUILD SECONDS TARGET...
set -euo pipefail
fuzzer=$1 kernels=$2 seconds=$3
shift 3
work=$(dirname "$fuzzer")
mkdir -p "$work"/corpus/{ptx,rle,csv,expression,config,results}

# One small module for each test kernel, so that a mutation lands in code that runs.
for ptx in "$kernels"/tests/{language,faults,async,readings,races}.90.ptx; do
    grep -vE '^\s*(\.loc|\.file|//|$)' "$ptx" | awk -v stem="$work/corpus/ptx/$(basename "$ptx")" '
        /\.section/ { exit }
        /\.entry/ { file = stem "." NR; printf "%s", head >file }
        file { print >file; if ($0 == "}") { close(file); file = "" }; next }
        { head = head $0 "\n" }'
done
cp tests/samples/formats.ptx "$work/corpus/ptx"
printf '#C glider\nx = 3, y = 3, rule = B3/S23\nbo%s2bo%s3o!\n' '$' '$' >"$work/corpus/rle/glider"
printf 'id,lower,upper,size\n"a",0,2,8\nb,1,3,4\n' >"$work/corpus/csv/plan"
printf -- '-(n + 31)/m %% 0x10*{n}' >"$work/corpus/expression/sum"
cp configs/examples/*.json tests/samples/config-1.json "$work/corpus/config"
cp tests/samples/results-1.json "$work/corpus/results"

for target in "$@"; do
    echo "Fuzzing $target for $seconds s"
    WARPMARK_FUZZ=$target "$fuzzer" "$work/corpus/$target" -max_total_time="$seconds" -max_len=40000 -timeout=20 \
        -artifact_prefix="$work/$target-" 2>"$work/$target.log" || { tail -n 60 "$work/$target.log"; exit 1; }
    # NULL + 0 is the end of an empty array.
    ! grep -P 'runtime error: (?!applying zero offset to null pointer)' "$work/$target.log" || exit 1
    tail -n 1 "$work/$target.log"
done
