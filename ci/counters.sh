#!/usr/bin/env bash
# Reads each variant's counters with Nsight Compute, and prints how far the emulator and the static
# profile are from them. Run again with the same folder, it goes on where it stopped.
# Usage: counters.sh WARPMARK DEVICE FOLDER FILTER
set -euo pipefail
export LC_ALL=C
warpmark=$1 device=$2 out=$3/counters filter=$4
deadline=$((SECONDS + 400))
mkdir -p "$out"

lsu=l1tex__t_ banks=l1tex__data_pipe_lsu_wavefronts_mem_shared_op_
metrics=(
    "global_load_requests=${lsu}requests_pipe_lsu_mem_global_op_ld.sum"
    "global_store_requests=${lsu}requests_pipe_lsu_mem_global_op_st.sum"
    "global_load_sectors=${lsu}sectors_pipe_lsu_mem_global_op_ld.sum"
    "global_store_sectors=${lsu}sectors_pipe_lsu_mem_global_op_st.sum"
    "shared_load_wavefronts=${banks}ld.sum"
    "shared_store_wavefronts=${banks}st.sum"
    "l1_hit_sectors=${lsu}sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"
    "l2_hit_sectors=lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"
)
names=$(IFS=,; echo "${metrics[*]#*=}")

# The first emulated card of the GPU's compute capability.
card=$("$warpmark" devices --json | awk -F'"' -v wanted="$device" '
    $2 == "id" { id = $4 }
    $2 == "compute_capability" { if (id == wanted) own = $4; else if (id ~ /^emu:/ && $4 == own) { print id; exit } }')
[[ -n $card ]] || { echo "no emulated card has the compute capability of $device" >&2; exit 5; }

# compare_row NCU_CSV EMULATED_CSV LOCALITY_JSON LABEL
compare_row() {
    awk -v pairs="${metrics[*]}" -v label="$4" '
        function off(ours, theirs) { return theirs == 0 ? (ours == 0 ? "0%" : "n/a") : sprintf("%+.1f%%", 100 * (ours / theirs - 1)) }
        FILENAME == ARGV[1] && (n = split($0, f, "\",\"")) > 3 { gsub(/[",]/, "", f[n]); card[f[n - 2]] += f[n] }
        FILENAME == ARGV[2] { n = split($0, f, ","); for (i = 1; i <= n; i++) if (FNR == 1) head[i] = f[i]; else emu[head[i]] = f[i] }
        FILENAME == ARGV[3] && /^      "(sectors_per_request|l1_hit_rate)"/ { gsub(/[":,]/, ""); fixed[$1] = $2 }
        END {
            print label
            for (i = 1; i <= split(pairs, list, " "); i++) {
                split(list[i], p, "="); real[p[1]] = card[p[2]]
                printf "  %-24s card %12d   emulator %12d  %s\n", p[1], card[p[2]], emu[p[1]], off(emu[p[1]], card[p[2]])
            }
            requests = real["global_load_requests"] + real["global_store_requests"]
            sectors = requests ? (real["global_load_sectors"] + real["global_store_sectors"]) / requests : 0
            hits = real["global_load_sectors"] ? real["l1_hit_sectors"] / real["global_load_sectors"] : 0
            printf "  %-24s card %12.2f   static   %12s  %s\n", "sectors_per_request", sectors, substr(fixed["sectors_per_request"], 1, 6), fixed["sectors_per_request"] == "null" ? "" : off(fixed["sectors_per_request"], sectors)
            printf "  %-24s card %12.3f   static   %12s   emulator %.3f\n", "l1_hit_rate", hits, substr(fixed["l1_hit_rate"], 1, 5), emu["l1_hit_rate"]
        }' "$1" "$2" "$3"
}

"$warpmark" run --device "$card" --filter "$filter" --out "$out/emulated.json" &>"$out/emulated.log"
left=0
while IFS=, read -r workload _ variant _ _ _ status _; do
    [[ $status == ok ]] || continue
    stem=$out/${workload/\//-}-$variant
    if [[ ! -f $stem.txt ]] && ((SECONDS > deadline)); then
        left=$((left + 1))
        continue
    fi
    if [[ ! -f $stem.txt ]]; then
        printf '{"benchmarks": [{"workload": "%s", "variants": ["%s"]}]}\n' "$workload" "$variant" >"$stem.config"
        "$warpmark" run "$stem.config" --device "$card" --out "$stem.emulated" &>"$stem.log"
        "$warpmark" show "$stem.emulated" --format csv >"$stem.counts"
        "$warpmark" locality "$stem.config" --device "$card" --json >"$stem.locality"
        timeout 60 ncu --clock-control none --profile-from-start off --target-processes all --csv --print-units base \
            --log-file "$stem.ncu" --metrics "$names" \
            "$warpmark" run "$stem.config" --device "$device" --small --once --out "$stem.measured" </dev/null &>>"$stem.log" || true
        if grep -qs ERR_NVGPUCTRPERM "$stem.ncu" "$stem.log"; then
            echo "this user may not read the GPU's counters (ERR_NVGPUCTRPERM)" >&2
            exit 5
        fi
        if grep -qs "${metrics[0]#*=}" "$stem.ncu"; then
            compare_row "$stem.ncu" "$stem.counts" "$stem.locality" "$workload $variant" >"$stem.txt"
        else
            echo "$workload $variant: ncu gave no counters; see $stem.log" >"$stem.txt"
        fi
    fi
    cat "$stem.txt"
done < <("$warpmark" show "$out/emulated.json" --format csv)
((left == 0)) || echo "$left variants are left; run this part again to go on."
grep -qs ' card ' "$out"/*.txt
