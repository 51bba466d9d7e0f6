# Agents change weekly, and CI runs only the pinned versions. A failure here says which preset to update.
name: Newest agents

on:
  schedule:
    - cron: '23 5 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-24.04
    outputs:
      presets: ${{ steps.presets.outputs.names }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: presets
        working-directory: presets
        run: echo "names=$(node --print 'JSON.stringify(fs.readdirSync("."))')" >>"$GITHUB_OUTPUT"

  test:
    needs: list
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        preset: ${{ fromJSON(needs.list.outputs.presets) }}
    env:
      PRESET: ${{ matrix.preset }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: Let the test lab make its namespaces
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap iproute2 tmux
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci --no-audit --no-fund
      - run: scripts/sbx install "$PRESET" --agent-version latest
      - run: scripts/sbx preset test "$PRESET" --provider all
