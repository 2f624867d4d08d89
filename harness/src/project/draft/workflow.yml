# Fails a pull request whose Kafka client works worse than that of its base.
# Set the repository variable KMATRIX_REPOSITORY to the owner/name of your copy of kmatrix.
name: kmatrix
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - if: vars.KMATRIX_REPOSITORY == ''
        run: echo "::error::Set the repository variable KMATRIX_REPOSITORY" && exit 1
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.KMATRIX_REPOSITORY }}
          path: .kmatrix
      - uses: ./.kmatrix/.github/actions/gate
        with:
          matrix: @MATRIX@
