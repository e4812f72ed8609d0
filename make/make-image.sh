#!/usr/bin/env bash
# Assembles an image's PTX, packs it as a fatbin, and prints the C that embeds it.
# Usage: make-image.sh CUDA_BIN FOLDER NAME "LEVEL..." "ARCH..."
# It reads FOLDER/NAME.LEVEL.ptx. An architecture that the toolkit lacks is left out.
set -euo pipefail
tools=$1 stem=$2/$3 name=$3
read -ra levels <<<"$4"
read -ra archs <<<"$5"
known=$("$tools/nvcc" --list-gpu-code)

embed() {
    printf '__asm__(".section .rodata; .balign 16; %s: .incbin \\"%s\\"; .byte 0; .previous");\n' "$1" "$2"
    printf 'extern const char %s[] __attribute__((visibility("hidden")));\n' "$1"
}

# The target of a level's PTX: 90a serves that architecture alone.
target() { sed -n 's/^\.target sm_\([0-9]*a\?\).*/\1/p' "$stem.$1.ptx"; }

echo '#include "compile/image.h"'
images=() ptx='' logs=''
for level in "${levels[@]}"; do
    embed "ptx_$level" "$stem.$level.ptx"
    # ptxas 12.0 crashes on some inlined places, and only the PTX's own line numbers are needed of it.
    sed '/^\s*\.loc\s/s/, function_name.*//' "$stem.$level.ptx" >"$stem.$level.ptx.flat"
    ptx+="{$level, ptx_$level}, "
    images+=("--image3=kind=ptx,sm=$(target "$level"),file=$stem.$level.ptx")
done
for arch in "${archs[@]}"; do
    grep -qx "sm_$arch" <<<"$known" || continue
    for level in "${levels[@]}"; do
        if ((level == arch)); then
            source=$stem.$level.ptx sm=$(target "$level")
        elif ((level < arch)) && [[ $(target "$level") != *a ]]; then
            source=$stem.$level.ptx sm=$arch
        fi
    done
    [[ $stem.$arch.cubin -nt $source && $stem.$arch.cubin -nt $0 ]] ||
        "$tools/ptxas" -v -lineinfo -arch="sm_$sm" -o "$stem.$arch.cubin" "$source.flat" 2>"$stem.$arch.log" ||
        { cat "$stem.$arch.log" >&2; exit 1; }
    # The time that ptxas took would make each build's binary differ.
    sed -i '/Compile time/d' "$stem.$arch.log"
    embed "log_$arch" "$stem.$arch.log"
    logs+="{$arch, log_$arch}, "
    images+=("--image3=kind=elf,sm=$sm,file=$stem.$arch.cubin")
done
# Uncompressed, so that the tests' stand-in driver can read the PTX.
"$tools/fatbinary" -64 --compress=false --create="$stem.fatbin" "${images[@]}"
embed binary "$stem.fatbin"
echo "static const wm_image_text ptx[] = {$ptx{0, 0}}, logs[] = {$logs{0, 0}};"
echo "static const wm_image image = {\"$name\", ptx, logs, binary};"
echo 'WM_EMBED_IMAGE(image);'
