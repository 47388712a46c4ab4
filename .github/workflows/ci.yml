name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # MPI's ranks share memory, and strace and the leak checker trace processes.
      options: --init --shm-size=1g --cap-add=SYS_PTRACE
    steps:
      # Without git the checkout would be a plain archive, in which ./dev can't list the sources.
      # ./dev installs everything else.
      - name: Install git
        run: |
          apt-get -qq update
          apt-get -qq install --no-install-recommends ca-certificates git zstd
          git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Most of a cold run goes to compiling kernels. A saved cache can't be changed, so each run
      # saves its own and starts from the latest. A change to a kernel starts afresh, which keeps
      # programs that are no longer built from piling up.
      - name: Restore the drivers' caches
        id: caches
        uses: actions/cache/restore@v4
        with:
          path: build/cache
          key: kernels-${{ hashFiles('src/**/*.cl') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kernels-${{ hashFiles('src/**/*.cl') }}-

      - run: .ci/run

      - name: Save the drivers' caches
        if: ${{ !cancelled() && steps.caches.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: build/cache
          key: ${{ steps.caches.outputs.cache-primary-key }}
