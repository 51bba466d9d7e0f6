# Ubuntu's own kernel, and real arm64. This workflow is checked with actionlint, but has never run.
name: Ubuntu

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      # The container tests' root and the old bubblewraps are Debian's.
      DEBIAN_MIRROR: http://ftp.us.debian.org/debian
    steps:
      - uses: actions/checkout@v5
        with:
          # test/released builds the last release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap iproute2
      - run: npm ci

      - name: Follow sbx's advice on AppArmor
        run: .ci/follow-ubuntu-advice scripts/sbx

      # The test lab makes user namespaces of its own, and runs bubblewrap inside bubblewrap.
      - name: Lift AppArmor's limits
        if: ${{ !cancelled() }}
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          profile=/etc/apparmor.d/bwrap-userns-restrict
          if [ -e "$profile" ]; then sudo apparmor_parser --remove "$profile"; fi
      - name: Run the suite
        if: ${{ !cancelled() }}
        run: sudo --preserve-env=DEBIAN_MIRROR env "PATH=$PATH" .ci/run
