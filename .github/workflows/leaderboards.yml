name: Leaderboards

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: leaderboards-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  NOISYBENCH_CACHE: ${{ github.workspace }}/.cache

jobs:
  # This job runs a pull request's code, so it has no write rights and keeps no credentials.
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: .cache/data
          key: data-${{ hashFiles('plugins/noisybench_plugins/datasets/*.py') }}
      - run: pip install -e .
      - name: Keep the records as they were before this change
        run: |
          mkdir "$RUNNER_TEMP/before"
          if git cat-file -e HEAD^:leaderboards; then
            git archive HEAD^:leaderboards | tar -x -C "$RUNNER_TEMP/before"
          fi
      - name: Recompute a sample of the records that the pull request changes
        if: github.event_name == 'pull_request'
        run: noisybench verify --since "$RUNNER_TEMP/before" --sample 5
      - name: Run the missing and stale cells, and write the pages
        run: noisybench run --all
      - name: Show what moved
        if: ${{ !cancelled() }}
        run: noisybench diff "$RUNNER_TEMP/before" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: leaderboards
          path: |
            leaderboards
            !leaderboards/examples

  publish:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    needs: run
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: leaderboards
          path: leaderboards
      - name: Commit the new records and pages
        run: |
          git add leaderboards
          git diff --cached --quiet && exit 0
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit -m "Update the leaderboards"
          git push
