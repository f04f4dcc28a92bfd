name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: checks-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: tests
            run: bash .ci/run
          # The floor is in scripts/coverage/main.ts.
          - name: coverage
            run: npm run coverage
          - name: package
            run: npm run check:package
    env:
      WRANGLER_SEND_METRICS: "false"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The oldest Node that a user may have. Each script installs the rest.
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          cache: npm
      - run: ${{ matrix.run }}
      - if: ${{ matrix.name == 'coverage' && !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: coverage
          path: coverage
          retention-days: 7
