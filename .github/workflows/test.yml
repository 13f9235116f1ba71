name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - if: runner.os == 'macOS'
        run: brew install libomp
      - run: python -m pip install ".[test,train,cluster,listening,nwb]"
      # Tests that need the real recordings, R or Chromium skip where those are absent.
      - run: python -m pytest -n 2
      # The manual's way to install, without any extra.
      - run: python -m pip install uv
      - run: uv tool install --python 3.14 --compile-bytecode .
      - run: '"$(uv tool dir --bin)/squeakscope" demo'
        shell: bash
