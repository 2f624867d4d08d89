#!/usr/bin/env bash
# Runs the gate on MATRIX against BASE with its report in OUT, and writes the job's summary and annotations.
set -uo pipefail
export KMATRIX_CACHE=${KMATRIX_CACHE:-$HOME/.cache/kmatrix}

# The output quotes clients and brokers, whose words must not be taken for workflow commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
kmatrix gate "$MATRIX" --base "$BASE" --out "$OUT"
status=$?
echo "::$token::"

if [[ ! -f $OUT/report.json ]]; then
  ((status == 0)) && echo "No Kafka client changed, so nothing was tested." >>"$GITHUB_STEP_SUMMARY"
  exit "$status"
fi

echo "ran=true" >>"$GITHUB_OUTPUT"
cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
jq --raw-output --arg file "$MATRIX" '
  def message: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
  def property: message | gsub(":"; "%3A") | gsub(","; "%2C");
  [.cells[] | select(.expected | not)] | group_by(.summary)[]
  | "\(.[0].client) \(.[0].client_version) on Kafka \(map(.broker) | unique | join(", "))" as $title
  | "\(.[0].summary) (\(map(.scenario) | unique | join(", ")))" as $text
  | "::error file=\($file | property),title=\($title | property)::\($text | message)"
' "$OUT/report.json"
exit "$status"
