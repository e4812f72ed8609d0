#!/usr/bin/env bash
# Gates the checked-out change in CI, and exits as the gate does. FOLDER gets what `gate --keep`
# leaves, and report.html; GitHub also gets a job summary and annotations.
# Usage: judge.sh PREFIX FOLDER, with BASE, DEVICE and OPTIONS in the environment, and CONFIG, or else
# COMMAND and BUILD_COMMAND.
set -euo pipefail
PATH=$(realpath "$1")/bin:$PATH:$(realpath "$1")/cuda/bin
folder=$2
read -ra options <<<"${OPTIONS:-}"

if [[ -n ${COMMAND:-} ]]; then
    read -ra words <<<"$COMMAND"
    options+=(${BUILD_COMMAND:+--build "$BUILD_COMMAND"} -- "${words[@]}")
else
    options=("${CONFIG:?give a config, or a command}" "${options[@]}")
fi

if [[ ${BASE:-} =~ ^0*$ ]]; then
    echo "warpmark: this event has no revision to compare with; name one as the base" >&2
    exit 2
fi
# A shallow checkout lacks the base.
if ! git rev-parse --quiet --verify --end-of-options "$BASE^{commit}" >/dev/null; then
    git fetch --quiet --depth 1 --end-of-options origin "$BASE" ||
        { echo "warpmark: cannot fetch the base, $BASE" >&2; exit 2; }
    BASE=$(git rev-parse FETCH_HEAD)
fi

mkdir -p "$folder"
rm -rf "$folder"/{base,new,verdicts.*,report.html}
status=0
warpmark gate --base "$BASE" --device "$DEVICE" --keep "$folder" "${options[@]}" || status=$?
if [[ ! -f $folder/verdicts.md ]]; then
    echo "warpmark could not compare this change (exit $status); the job's log says why." >"$folder/verdicts.md"
else
    warpmark report "$folder/base" "$folder/new" --out "$folder/report.html"
    [[ -z ${GITHUB_ACTIONS:-} ]] || cat "$folder/verdicts.github"
fi
[[ -z ${GITHUB_STEP_SUMMARY:-} ]] || cat "$folder/verdicts.md" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
