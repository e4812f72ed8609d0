# GitLab jobs that gate your own kernels. Both expect an image or runner with warpmark and nvcc on
# PATH; only the second needs a GPU.
.gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    CONFIG: bench/kernels.json
  script:
    - set -o pipefail
    - warpmark gate "$CONFIG" --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --device "$DEVICE"
      --keep runs --format markdown | tee summary.md
  after_script:
    - warpmark compare runs/base runs/new --format junit >junit.xml || true
  artifacts:
    when: always
    paths: [summary.md, runs]
    reports:
      junit: junit.xml

counts:
  extends: .gate
  variables:
    DEVICE: emu:h100

times:
  extends: .gate
  tags: [gpu]
  variables:
    DEVICE: cuda:0
