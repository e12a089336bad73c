name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # A test runs the last release.
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      # The script installs Debian packages and starts a one-node SLURM, so it runs as root.
      - run: sudo env "PATH=$PATH" CI=true .ci/run
