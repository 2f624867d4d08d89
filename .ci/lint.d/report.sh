#!/usr/bin/env bash
# Lints and type-checks the HTML report's sources, its browser tests and its benchmark. Run from the repository root.
set -euo pipefail

pins=(typescript@7.1.2 @biomejs/biome@2.6.11)
tools=$PWD/target/tools/report
if [[ $(cat "$tools/pins" 2>/dev/null) != "${pins[*]}" ]]; then
  mkdir -p "$tools"
  npm install --prefix "$tools" --silent --no-audit --no-fund --ignore-scripts --save-exact "${pins[@]}"
  echo "${pins[*]}" >"$tools/pins"
fi

html=harness/src/report/html
"$tools/node_modules/.bin/tsc" --project "$html" --checkJs
# With --write, this formats the sources.
"$tools/node_modules/.bin/biome" check --indent-style=space --line-width=120 --css-formatter-enabled=false \
  --error-on-warnings "$@" \
  "$html"/scripts "$html"/*.css harness/tests/browser harness/bench/html-report.mjs
