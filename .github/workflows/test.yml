name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: actions/setup-node@v4
        with: {node-version: 24}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      # It installs Debian's packages only as root.
      - run: sudo --preserve-env env "PATH=$PATH" HOME=/root bash -c 'git config --global safe.directory "*" && .ci/run'

  systems:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --only-binary ":all:" -c requirements.lock . pytest hypothesis freezegun
      - run: python -m pytest @.ci/portable-tests
