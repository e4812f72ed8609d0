#!/usr/bin/env bash
# With only a conda-forge toolkit's headers in view, warpmark builds and runs a program; and the
# oldest ptxas assembles the kernels. Some machines link every CUDA header into /usr/local/include.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh
toolkit=$PWD/.toolkits/conda
# Make cannot take the spaces in the usual scratch folder's name.
temp=$(mktemp -d)
trap 'rm -rf "$work" "$temp"' EXIT

mkdir "$temp/bin"
folders_of() {
    gcc -x "$1" -E -v /dev/null 2>&1 | sed -n '/^#include </,/^End/{/^ \/usr\/local/d; s/^ / -idirafter /p}' | tr -d '\n'
}
for compiler in gcc g++; do
    cat >"$temp/bin/$compiler" <<END
#!/bin/sh
case \$* in *'-x c++'*) exec $(command -v $compiler) "\$@" -nostdinc $(folders_of c++) ;; esac
exec $(command -v $compiler) "\$@" -nostdinc $(folders_of c)
END
done
chmod +x "$temp"/bin/*
export PATH=$temp/bin:$toolkit/bin:$PATH NVCC=$toolkit/bin/nvcc WARPMARK_CACHE=$temp/cache
unset CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH
! gcc -E -include cuda.h - </dev/null &>/dev/null || { echo "skipped: the system's own headers hold CUDA's"; exit 0; }

make -s "$temp/build/warpmark" BUILD="$temp/build" CC=gcc CFLAGS=-O0 IMAGES=common/timing ARCHS=90 &>"$work/log" ||
    { tail -n 30 "$work/log"; fail "it does not build"; }
lu=$PWD/tests/program/lu.cu
(cd "$work" && "$temp/build/warpmark" run "$lu" --nvcc=--pre-include=cuda_profiler_api.h --device emu:h100 &>log) || true
contains "$work/log" '1 row: 1 ok'

oldest=$PWD/.toolkits/oldest/bin/nvcc
make -s "$temp/oldest/kernels/staging/stream.image.o" BUILD="$temp/oldest" NVCC="$oldest" ARCHS=90 &>"$work/log" ||
    { tail -n 30 "$work/log"; fail "CUDA 12.0 does not assemble the kernels"; }
