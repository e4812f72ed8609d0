#!/usr/bin/env bash
# Prints the manual page, from the program's help. Usage: make-manual.sh WARPMARK
set -euo pipefail
warpmark=$1

cat <<END
.TH WARPMARK 1 "" "$("$warpmark" --version | cut -d' ' -f1,2)"
.SH NAME
warpmark \\- benchmark and verify GPU memory techniques
.SH SYNOPSIS
.B warpmark
.I command
.RI [ options ]
.SH DESCRIPTION
warpmark runs naive against optimised GPU kernels, verifies each, and records times from a GPU or
exact counts from its emulator. A config with a source runs the compiler, and must be trusted like a
makefile.
.SH COMMANDS
END
for command in $("$warpmark" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    "$warpmark" "$command" --help | sed -E 's/-/\\-/g; /^(Options:)?$/d; s/^Usage: (.*)/.SS \1/
        s/^  ([^ ]+( [A-Z][^ ]*)?) +(.*)/.TP\n.B \1\n\3/'
done
cat <<'END'
.SH EXIT STATUS
0 success; 1 a regression; 2 bad usage or input; 3 a wrong or faulting kernel; 4 not comparable;
5 the environment failed.
.SH ENVIRONMENT
.TP
.B NVCC
the compiler for users' own kernels
.TP
.B WARPMARK_CACHE
where compiled kernels are kept; by default warpmark/ in the user's cache folder
END
