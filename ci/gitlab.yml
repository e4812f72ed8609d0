# Copy this to .gitlab-ci.yml, and set the first three variables. Delete `times` if you have no GPU.
variables:
  WARPMARK_REPOSITORY: https://example.invalid/OWNER/warpmark.git
  WARPMARK_VERSION: v0.2.0 # a tag or a commit, never a branch
  CONFIG: bench/kernels.json
  COMMAND: "" # in place of CONFIG, such as ctest --test-dir build
  BUILD_COMMAND: "" # builds what that runs
  OPTIONS: ""

.gate:
  image: nvidia/cuda:13.0.0-devel-ubuntu24.04
  cache:
    key: warpmark-$WARPMARK_VERSION-$CI_JOB_NAME
    when: always
    paths: [.warpmark/installed, .warpmark/builds]
  script:
    - command -v git >/dev/null || { apt-get update -qq && apt-get install -qqy git ca-certificates >/dev/null; }
    - git init --quiet .warpmark/source
    - git -C .warpmark/source fetch --quiet --depth 1 "$WARPMARK_REPOSITORY" "$WARPMARK_VERSION"
    - git -C .warpmark/source checkout --quiet FETCH_HEAD
    - prefix=.warpmark/installed/$(.warpmark/source/ci/install.sh --key 13.0)
    - .warpmark/source/ci/install.sh "$prefix" 13.0
    - export BASE="$CI_MERGE_REQUEST_DIFF_BASE_SHA" WARPMARK_CACHE="$PWD/.warpmark/builds"
    - .warpmark/source/ci/judge.sh "$prefix" warpmark-results
  artifacts:
    when: always
    expose_as: warpmark
    paths: [warpmark-results/]
    reports:
      junit: warpmark-results/verdicts.xml

estimates:
  extends: .gate
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    DEVICE: emu:h100

times:
  extends: .gate
  tags: [gpu]
  # A fork's merge request never reaches this runner.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  variables:
    DEVICE: cuda:0
