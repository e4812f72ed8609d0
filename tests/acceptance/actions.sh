#!/usr/bin/env bash
# The GitHub Action and the GitLab jobs pass their linters, and their scripts gate a fresh repository.
# shellcheck source=tests/acceptance/common.sh
source tests/acceptance/common.sh
root=$PWD
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
# Make cannot take the spaces in the usual scratch folder's name.
temp=$(mktemp -d)
trap 'rm -rf "$work" "$temp"' EXIT

# yaml FILE PERL: prints what the expression makes of the document, $d.
yaml() {
    perl -MYAML::XS=LoadFile -e 'my $d = LoadFile(shift); print eval(shift) // die $@' "$@"
}
# shellcheck disable=SC2016 # These are Perl.
{
    yaml action.yml 'join "\0", (map { $_->{run} // () } @{$d->{runs}{steps}}), ""' >"$work/steps"
    yaml ci/gitlab.yml 'join "\n", "set -eo pipefail", @{$d->{".gate"}{script}}' >"$work/gitlab.sh"
    yaml ci/gitlab.yml '$d->{times}{rules}[0]{if}' >"$work/rule"
    # actionlint reads a composite action's steps only as a workflow's.
    yaml action.yml '$YAML::XS::Boolean = "JSON::PP"; YAML::XS::Dump({"on" => {workflow_call => {inputs =>
        {map { $_ => {type => "string"} } keys %{$d->{inputs}}}}}, jobs => {steps => {"runs-on" => "ubuntu-24.04",
        steps => $d->{runs}{steps}}}})' >"$work/steps.yml"
}
mapfile -d '' steps <"$work/steps"

mkdir -p "$temp/lint/.github/workflows"
git init -q "$temp/lint"
cp action.yml "$temp/lint"
cp "$work/steps.yml" "$temp/lint/.github/workflows"
sed 's|OWNER/warpmark@v[0-9.]*|./|' ci/github.yml >"$temp/lint/.github/workflows/kernels.yml"
(cd "$temp/lint" && PATH=$PATH:$root/.toolkit/bin actionlint) || fail "actionlint objects"
shellcheck --shell=bash "$work/gitlab.sh" || fail "shellcheck objects to the GitLab script"
contains "$work/rule" "CI_MERGE_REQUEST_SOURCE_PROJECT_ID == \$CI_MERGE_REQUEST_PROJECT_ID"
! grep -h 'uses: actions/' action.yml ci/github.yml | grep -v '@[0-9a-f]\{40\} ' || fail "an action is not pinned"

# A change that loses the tile's padding, in a shallow clone as a runner makes.
git init -q "$work/origin"
mkdir "$work/origin/bench"
cp configs/examples/transpose.cu "$work/origin/bench"
cp configs/examples/transpose.json "$work/origin/bench/kernels.json"
git -C "$work/origin" add . && git -C "$work/origin" commit -qm first
base=$(git -C "$work/origin" rev-parse HEAD)
sed -i 's/PAD 1/PAD 0/' "$work/origin/bench/transpose.cu"
git -C "$work/origin" commit -qam second
git clone -q --depth 1 "file://$work/origin" "$work/clone"
cd "$work/clone"
export CONFIG=bench/kernels.json DEVICE=emu:h100 OPTIONS='--variants padded'

# action RUNNER ORIGIN: runs the steps until one fails, and prints the status.
action() {
    local step status=0
    for step in "${steps[@]}"; do
        RUNNER=$1 ORIGIN=$2 EVENT=pull_request CUDA=13.0 BASE=$base RUNNER_TEMP=$temp GITHUB_ACTIONS=true \
            GITHUB_REPOSITORY=us/kernels GITHUB_ACTION_PATH=$root GITHUB_OUTPUT=$work/output \
            GITHUB_STEP_SUMMARY=$work/summary bash -eo pipefail -c "$step" &>>"$work/log" || { status=$? && break; }
    done
    echo "$status"
}

[[ $(action self-hosted fork/kernels) == 2 && ! -e $temp/warpmark ]] || fail "a fork's code reached a self-hosted runner"
[[ $(action github-hosted fork/kernels) == 1 ]] || { cat "$work/log"; fail "the action found no regression"; }
contains "$work/log" '::error file=bench/transpose.cu,line=19,'
contains "$work/summary" '### Result: regression (1 regressed)'
contains warpmark-results/report.html 'estimate stepped'

# The same kind of change in a program that has a build of its own.
git init -q "$work/built"
printf '%s\n' '__global__ void fill(int *out) { out[blockIdx.x * 256 + threadIdx.x * STEP % 256] = 1; }' \
    'int main() { int *out, last; cudaMalloc(&out, 1 << 22); fill<<<4096, 256>>>(out);' \
    '    cudaMemcpy(&last, out, 4, cudaMemcpyDeviceToHost); cudaFree(out); return last != 1; }' >"$work/built/fill.cu"
(
    cd "$work/built"
    echo 1 >step && git add . && git commit -qm first && echo 9 >step
    # shellcheck disable=SC2016 # The build's own shell expands it.
    export CONFIG='' OPTIONS='' COMMAND=./fill BUILD_COMMAND='nvcc -arch=sm_90 -cudart shared -lineinfo -DSTEP=$(cat step) fill.cu -o fill'
    [[ $(base=HEAD action github-hosted fork/kernels) == 1 ]] || { cat "$work/log"; fail "the action passed a slower program"; }
    contains "$work/log" '::error file=fill.cu,line=1,'
)

# GitLab's job finds warpmark in its cache. What it fetches is this tree, with a tag.
mkdir "$work/warpmark"
cp -r "$root"/{Makefile,ci,configs,harness,kernels,make,suites} "$work/warpmark"
(cd "$work/warpmark" && git init -q && git add -f . && git commit -qm release && git tag v1)
mkdir -p .warpmark/installed
mv "$temp/warpmark" ".warpmark/installed/$(sed -n '1s/^key=warpmark-//p' "$work/output")"
mv "$temp/warpmark-builds" .warpmark/builds
status=0
WARPMARK_REPOSITORY=$work/warpmark WARPMARK_VERSION=v1 CI_MERGE_REQUEST_DIFF_BASE_SHA=$base bash "$work/gitlab.sh" &>"$work/log" || status=$?
((status == 1)) || { cat "$work/log"; fail "the GitLab job gave exit $status"; }
[[ ! -e .warpmark/source/build ]] || fail "the GitLab job built warpmark again"
contains warpmark-results/verdicts.xml 'at transpose.cu:19'
