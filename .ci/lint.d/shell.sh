#!/usr/bin/env bash
# Lints the shell scripts and the workflows. Run from the repository root.
set -euo pipefail

shellcheck .ci/run .ci/with-engine .ci/lint.d/*.sh scripts/*

tools=$PWD/target/tools/actionlint
if [[ ! -x $tools/actionlint ]]; then
  GOBIN=$tools go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
fi
git ls-files -z '.github/workflows/*.yml' 'docs/ci/github-*.yml' | xargs -0 "$tools/actionlint"
