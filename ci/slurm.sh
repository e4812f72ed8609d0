#!/usr/bin/env bash
# Runs warpmark once on each GPU type of a Slurm cluster, then writes one report from all of them.
# Usage: slurm.sh FOLDER GPU_TYPE... [-- RUN_ARGUMENT...]
# FOLDER, and the warpmark on PATH or in $WARPMARK, must be visible on every node. sbatch's own
# variables, such as SBATCH_PARTITION, apply. The report job's id is printed last.
set -euo pipefail
(($# >= 2)) || { sed -n 's/^# Usage: /Usage: /p' "$0" >&2; exit 2; }
warpmark=$(realpath "$(command -v "${WARPMARK:-warpmark}")")
mkdir -p "$1"
folder=$(realpath "$1")
shift
types=()
while (($# > 0)) && [[ $1 != -- ]]; do
    types+=("$1")
    shift
done
(($# == 0)) || shift

# submit NAME SBATCH_OPTION COMMAND...
submit() {
    local name=$1 option=$2
    shift 2
    printf '#!/bin/bash\nexec %s\n' "${*@Q}" |
        sbatch --parsable --job-name "warpmark-$name" --output "${folder//%/%%}/$name.log" "$option" | cut -d';' -f1
}

jobs=''
for type in "${types[@]}"; do
    jobs+=:$(submit "$type" "--gres=gpu:$type:1" "$warpmark" run --device cuda --resume --out "$folder/$type.json" "$@")
done
# afterany: one card's failure should not cost the others their report.
submit report "--dependency=afterany$jobs" "$warpmark" report "$folder" --out "$folder/report.html"
