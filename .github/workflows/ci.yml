name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # The real applications that the tests drive come from Debian 12's packages.
    container: { image: "debian:12", options: --init }
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: git config --global --add safe.directory "$PWD" && make test

  eval:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container: { image: "debian:12", options: --init }
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: make browser
      - name: Score the scripted policies
        run: .venv/bin/byrote eval --world all --policy oracle,noop,chaos --seeds 0:10 --out reports/scripted
      - name: Score a model, if a key is set
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          MODEL: ${{ vars.BYROTE_MODEL }}
        if: env.ANTHROPIC_API_KEY != '' || env.OPENAI_API_KEY != ''
        run: >-
          .venv/bin/byrote eval --world all --seeds 0 --budget cost=0.50 --out reports/model
          --policy "${MODEL:?Set the repository variable BYROTE_MODEL to PROVIDER:ID}"
      - uses: actions/upload-artifact@v6
        if: always()
        with: { name: reports, path: reports }
