#!/usr/bin/env bash
# Makes PREFIX hold warpmark, and a toolkit if the machine has no nvcc. CI caches PREFIX.
# Usage: install.sh PREFIX CUDA_VERSION
#        install.sh --key CUDA_VERSION    prints a digest of all that PREFIX depends on
set -euo pipefail
prefix=$1 cuda=$2
[[ $prefix == --key ]] || prefix=$(realpath -m "$prefix")
cd "$(dirname "$0")/.."

if [[ $prefix == --key ]]; then
    {
        echo "$cuda" && uname -m && cat /etc/os-release
        ! command -v nvcc >/dev/null || nvcc --version
        find Makefile ci configs harness kernels make suites -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c1-32
    exit
fi

ci/setup.sh --packages
[[ ! -f $prefix/installed ]] || exit 0
if ! command -v nvcc >/dev/null; then
    client=$(command -v micromamba || command -v mamba || command -v conda) ||
        { echo "warpmark: there is no nvcc, and no micromamba or conda to install one" >&2; exit 5; }
    "$client" create -y -q -p "$prefix/cuda" --override-channels -c conda-forge "cuda-version=$cuda" \
        cuda-{nvcc-tools,nvcc-impl,cudart-dev,cudart-static,cccl,nvml-dev,nvdisasm}
    PATH=$PATH:$prefix/cuda/bin
fi
ci/setup.sh
make install PREFIX="$prefix" >/dev/null
touch "$prefix/installed"
