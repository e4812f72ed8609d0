#!/usr/bin/env bash
# Names everything that the build needs and this machine lacks, in one line.
# Usage: check-dependencies.sh CC NVCC COMPILER_FLAG...
set -u
read -ra cc <<<"$1"
nvcc=$2
shift 2

missing=()
if command -v "${cc[0]}" >/dev/null; then
    for need in glib.h:libglib2.0-dev jansson.h:libjansson-dev hwloc.h:libhwloc-dev nifti2_io.h:libnifti2-dev zlib.h:zlib1g-dev \
        zstd.h:libzstd-dev lz4.h:liblz4-dev; do
        "${cc[@]}" "$@" -E -include "${need%:*}" - </dev/null &>/dev/null || missing+=("${need#*:}")
    done
else
    missing+=("a C compiler (${cc[0]})")
fi
command -v "$nvcc" >/dev/null || missing+=("nvcc (CUDA 12 or 13)")

if ((${#missing[@]} > 0)); then
    list=$(printf '%s, ' "${missing[@]}")
    echo "warpmark: missing ${list%, }; run \`make setup\` to install" >&2
    exit 1
fi
