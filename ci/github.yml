# A GitHub workflow that gates your own kernels. Copy it to .github/workflows/, and set the two
# variables. The first job needs nvcc and no GPU; the second needs a runner with one.
name: kernels
on: pull_request
env:
  WARPMARK_REPOSITORY: your-organisation/warpmark
  CONFIG: bench/kernels.json
  BASE: ${{ github.event.pull_request.base.sha }}
defaults:
  run:
    shell: bash
jobs:
  counts:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/checkout@v4
        with: {repository: '${{ env.WARPMARK_REPOSITORY }}', path: .warpmark}
      - run: make -C .warpmark setup all
      - run: >
          .warpmark/build/warpmark gate "$CONFIG" --base "$BASE" --device emu:h100
          --keep runs --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - if: always()
        run: .warpmark/build/warpmark compare runs/base runs/new --format junit >junit.xml || true
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: counts, path: "junit.xml\nruns"}
  times:
    runs-on: [self-hosted, gpu] # with warpmark installed
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - run: >
          warpmark gate "$CONFIG" --base "$BASE" --device cuda:0 --runs 5
          --keep runs --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
      - if: always()
        run: warpmark compare runs/base runs/new --format junit >junit.xml || true
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: times, path: "junit.xml\nruns"}
