#!/usr/bin/env bash
# Lints the Go drivers against the libraries that their go.mod pins. Run from the repository root.
set -euo pipefail

cd harness/drivers/go
unformatted=$(gofmt -l .)
if [[ -n $unformatted ]]; then
  printf 'not as gofmt would have it:\n%s\n' "$unformatted" >&2
  exit 1
fi
CGO_ENABLED=0 go vet ./...
