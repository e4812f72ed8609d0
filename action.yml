name: warpmark gate
description: Fails when a change makes your CUDA kernels slower or wrong, and names the line. Needs no GPU.
inputs:
  config:
    description: The config, or a program's .cu file, from the repository's root.
    default: ""
  command:
    description: In place of a config, a command that runs your tests, split at spaces.
    default: ""
  build:
    description: A shell command that builds what that command runs.
    default: ""
  base:
    description: The revision to compare with.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  device:
    description: An emulated card, or cuda:N on a runner with a GPU.
    default: emu:h100
  options:
    description: Further options for `warpmark gate`, split at spaces, such as --strict.
    default: ""
  cuda:
    description: The CUDA version to take from conda-forge where the runner has no nvcc.
    default: "13.0"
runs:
  using: composite
  steps:
    - name: Keep a fork's code off a self-hosted runner
      shell: bash
      env:
        RUNNER: ${{ runner.environment }}
        EVENT: ${{ github.event_name }}
        ORIGIN: ${{ github.event.pull_request.head.repo.full_name || github.event.workflow_run.head_repository.full_name }}
      run: |
        if [[ $RUNNER != github-hosted && $EVENT =~ ^(pull_request|workflow_run) && $ORIGIN != "$GITHUB_REPOSITORY" ]]; then
          echo "::error title=warpmark::The gate compiles and runs the change, so it refuses a fork's on a self-hosted runner."
          exit 2
        fi
    - name: Name the caches
      id: names
      shell: bash
      env:
        CUDA: ${{ inputs.cuda }}
      run: |
        key=$("$GITHUB_ACTION_PATH/ci/install.sh" --key "$CUDA")
        echo "key=warpmark-$key" >>"$GITHUB_OUTPUT"
    - id: restore
      uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ runner.temp }}/warpmark
        key: ${{ steps.names.outputs.key }}
    - name: Install the toolkit and warpmark
      shell: bash
      env:
        CUDA: ${{ inputs.cuda }}
      run: |
        "$GITHUB_ACTION_PATH/ci/install.sh" "$RUNNER_TEMP/warpmark" "$CUDA"
    # Saved now, because a gate that fails would save nothing afterwards.
    - if: steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ runner.temp }}/warpmark
        key: ${{ steps.names.outputs.key }}
    - uses: actions/cache@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ runner.temp }}/warpmark-builds
        key: builds-${{ steps.names.outputs.key }}-${{ github.sha }}
        restore-keys: builds-${{ steps.names.outputs.key }}-
    - name: Gate
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        COMMAND: ${{ inputs.command }}
        BUILD_COMMAND: ${{ inputs.build }}
        BASE: ${{ inputs.base }}
        DEVICE: ${{ inputs.device }}
        OPTIONS: ${{ inputs.options }}
      run: |
        WARPMARK_CACHE=$RUNNER_TEMP/warpmark-builds "$GITHUB_ACTION_PATH/ci/judge.sh" "$RUNNER_TEMP/warpmark" warpmark-results
