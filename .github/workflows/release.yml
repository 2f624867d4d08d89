name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tries the binaries, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs the glibc that it was built on or a later one, so Linux builds on 2.28.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "almalinux:8" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "almalinux:8" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, container: "" }
          - { target: aarch64-apple-darwin, runner: macos-15, container: "" }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - if: runner.os == 'Linux'
        run: dnf install --assumeyes diffutils findutils gcc gcc-c++ git make patch perl-core python3 which
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with: { toolchain: 1.95.0 }
      - run: cargo build --locked --release --features vendored
      - name: It needs no library but the system's own
        run: |
          if [[ $RUNNER_OS == Linux ]]; then
            readelf --dynamic target/release/kmatrix | grep NEEDED >needed
            own='\[(libc|libm|libdl|librt|libpthread|libgcc_s|ld-linux[^.]*)\.so'
          else
            otool -L target/release/kmatrix | tail -n +2 >needed
            own='^[[:space:]]*(/usr/lib/|/System/)'
          fi
          if grep -Ev "$own" needed; then exit 1; fi
      - name: The tag is its version
        if: github.ref_type == 'tag'
        run: test "$(target/release/kmatrix --version)" = "kmatrix ${GITHUB_REF_NAME#v}"
      - run: tar -czf "kmatrix-$TARGET.tar.gz" LICENSE README.md -C target/release kmatrix
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: kmatrix-*.tar.gz

  # On another machine than the one that built it, and without a checkout.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/download-artifact@v4
        with: { name: "${{ matrix.target }}" }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17" }
      - run: |
          tar -xzf kmatrix-*.tar.gz
          cat >kmatrix.yaml <<'MATRIX'
          brokers: [2.8, 3.9]
          clients: [rdkafka, java]
          security: [plaintext, sasl-scram-256+tls]
          scenarios: [commit, compression]
          MATRIX
          ./kmatrix run kmatrix.yaml --fail-on unsupported

  publish:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: |
          sha256sum kmatrix-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes kmatrix-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
