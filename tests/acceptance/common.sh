#!/usr/bin/env bash
# Sourced by each acceptance test, which runs in the repository's root with BUILD set.
set -euo pipefail
build=$(realpath "${BUILD:?}")
export warpmark=$build/warpmark
work=$(mktemp -d "${TMPDIR:-/tmp}/warpmark é XXXXXX")
trap 'rm -rf "$work"' EXIT

fail() {
    echo "$0: $*" >&2
    exit 1
}

# contains FILE TEXT
contains() {
    grep -qF -- "$2" "$1" || { tail -n 30 "$1" >&2; fail "no \"$2\" in $1"; }
}

with_standin() {
    LD_LIBRARY_PATH=$build/tests/standin "$@"
}
