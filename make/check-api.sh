#!/usr/bin/env bash
# Fails if no test names a function of the libraries' fronts. Usage: check-api.sh OBJECT...
set -euo pipefail
untested=$(comm -23 <(nm --defined-only "$@" | sed -n 's/.* T \(cu.*\)/\1/p' | sed 's/_v[0-9]$//' | sort -u) \
    <(grep -rohE '\<cu[a-zA-Z0-9]+' tests/program tests/scenarios | sort -u))
[[ -z $untested ]] || { echo "no test calls: ${untested//$'\n'/ }"; exit 1; }
