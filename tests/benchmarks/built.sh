#!/usr/bin/env bash
# Built programs beside the same from source, in wall times with a warm cache. Usage: built.sh WARPMARK
set -euo pipefail
export LC_ALL=C TIMEFORMAT=%R
warpmark=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# seconds ARGUMENT...: the least of three runs, after a first.
seconds() {
    for _ in 1 2 3 4; do
        { time "$warpmark" run --device emu:h100 --out out.json "$@" &>log; } 2>&1
    done | tail -n 3 | sort -n | head -n 1
    grep -q ' ok, 0 wrong, 0 faulted, 0 skipped' log || { cat log >&2; exit 1; }
}

cat >many.cu <<'END'
template <int N> __global__ void step(float *data) {
    data[threadIdx.x] = sinf(threadIdx.x + N);
}
template <int N> void launch(int wanted, float *data) {
    if (wanted == N) step<N><<<1, 64>>>(data);
    if constexpr (N > 1) launch<N - 1>(wanted, data);
}
int main(int, char **words) {
    float *data, seen;
    for (int i = atoi(words[1]); i > 0; i--) cudaMalloc(&data, 256);
    launch<100>(7, data);
    return cudaMemcpy(&seen, data, sizeof seen, cudaMemcpyDeviceToHost);
}
END
"${NVCC:-nvcc}" -std=c++17 -O2 -arch=sm_90 -lineinfo -cudart shared many.cu -o many
"${NVCC:-nvcc}" -std=c++17 -O2 -arch=sm_90 -lineinfo -cudart shared "$here/loops.cu" -o loops
echo "20 steps of three stencils, built: $(seconds -- ./loops stencils 20) s" \
    "(at most 1.1 times the $(seconds "$here/loops.cu" --nvcc -O2 -- stencils 20) from source)"
echo "a process that launches one of 100 kernels: $(seconds -- ./many 1) s (at most 0.2)"
echo "50 such processes, two at a time: $(seconds -- sh -c 'seq 50 | xargs -n 1 -P 2 ./many') s"
echo "100,000 live allocations: $(seconds -- ./many 100000) s"
