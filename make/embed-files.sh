#!/usr/bin/env bash
# Prints a C file that holds these files' text. Usage: embed-files.sh NAME FOLDER FILE...
set -euo pipefail
name=$1 folder=$2
shift 2

echo '#include "compile/runtime.h"'
echo "const wm_embedded_file ${name}[] = {"
for file in "$@"; do
    echo "{\"${file#"$folder"/}\", (const char[]){"
    od -An -v -td1 "$file" | sed 's/[0-9]\b/&,/g'
    echo '0}},'
done
echo '{0}};'
