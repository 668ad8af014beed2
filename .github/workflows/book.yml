name: Book

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          # The weekly run starts from nothing.
          cache: ${{ github.event_name != 'schedule' && 'pip' || '' }}
      - run: bash .ci/run
        env:
          CHROMIUM: google-chrome
      - if: matrix.python == '3.13'
        uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  oldest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make oldest

  # We develop on Linux. These jobs try the commands that a reader would run first.
  portable:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --constraint requirements.txt ".[book]"
      - run: linfuse examples demo
      - run: linfuse compare demo/validation/*.csv --save weights.json
      - run: linfuse blend weights.json demo/new/*.csv -o blend.csv
      - run: linfuse build 3

  # Trains every job again, and compares all of them with the store.
  fresh:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        chapter: ["5", "5a", "5b", "5c", "7", "9", "9a", "9b", "9c", "9d", "9e", "10", "11", "11a", "11b", "12a", "12b"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make verify OPTIONS=${{ matrix.chapter }}

  deploy:
    # The fresh builds are skipped on a push, and must pass whenever they run.
    if: >-
      !cancelled() && github.ref == 'refs/heads/main' && needs.verify.result == 'success'
      && needs.oldest.result == 'success'
      && contains(fromJSON('["success", "skipped"]'), needs.fresh.result)
    needs: [verify, oldest, fresh]
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
