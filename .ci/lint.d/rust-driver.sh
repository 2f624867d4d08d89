#!/usr/bin/env bash
# Lints the Rust driver as a program of its own, against one rdkafka release for each form of the crate's interface.
set -euo pipefail

rustfmt --check --edition 2024 harness/drivers/rust/src/main.rs

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -R harness/drivers/rust/src "$project"
host=$(cargo -vV | sed -n 's/^host: //p')

lint() {
  local version=$1 features=$2
  { cat harness/drivers/rust/manifest.toml; echo "rdkafka = \"=$version\""; } >"$project/Cargo.toml"
  # Naming the library to link keeps rdkafka-sys from compiling librdkafka.
  KMATRIX_RDKAFKA_VERSION=$version cargo clippy --quiet --manifest-path "$project/Cargo.toml" \
    --target-dir target/rust-driver --config "target.$host.rdkafka.rustc-link-lib=['rdkafka']" \
    --features "shared-librdkafka,$features" -- -D warnings
}

lint 0.28.0 before-0-29,before-0-37,before-0-38
lint 0.29.0 before-0-37,before-0-38
lint 0.37.0 before-0-38
lint 0.38.0 ""
