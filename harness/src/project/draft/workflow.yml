# Fails a pull request whose Kafka client works worse than that of its base.
name: kmatrix
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/kmatrix
            ~/.local/kmatrix
          key: kmatrix-@VERSION@-${{ runner.arch }}-${{ github.run_id }}
          restore-keys: kmatrix-@VERSION@-${{ runner.arch }}-
      - run: cargo install kmatrix --version @VERSION@ --locked --root ~/.local/kmatrix
      - run: ~/.local/kmatrix/bin/kmatrix gate "$MATRIX" --base "$BASE" --out kmatrix-report
        env:
          MATRIX: @MATRIX@
          BASE: ${{ github.event.pull_request.base.sha }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: kmatrix-report
          path: kmatrix-report
          if-no-files-found: ignore
