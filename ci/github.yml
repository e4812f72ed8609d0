# Copy this to .github/workflows/kernels.yml. Put the repository that holds warpmark in place of
# OWNER/warpmark, and your config in place of bench/kernels.json. Delete `times` if you have no GPU.
name: kernels
on: pull_request
permissions:
  contents: read
jobs:
  estimates:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
      - uses: OWNER/warpmark@v0.2.0 # a tag or a commit, never a branch
        with:
          config: bench/kernels.json
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with: {name: estimates, path: warpmark-results}
  times:
    # A fork can edit this file, so also require approval for outside contributors' workflows.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
      - uses: OWNER/warpmark@v0.2.0
        with:
          config: bench/kernels.json
          device: cuda:0
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with: {name: times, path: warpmark-results}
