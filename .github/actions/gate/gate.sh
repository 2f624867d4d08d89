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
  echo "The gate ended with status $status and no report. The job's log says why." >>"$GITHUB_STEP_SUMMARY"
  exit "$status"
fi

echo "reported=true" >>"$GITHUB_OUTPUT"
# Where no cell ran, nothing was fetched that is worth a new cache entry.
echo "ran=$(jq '.cells | length > 0' "$OUT/report.json")" >>"$GITHUB_OUTPUT"
cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
jq --raw-output --arg file "$MATRIX" '
  def message: gsub("%"; "%25") | gsub("\r"; "%0D") | gsub("\n"; "%0A");
  def property: message | gsub(":"; "%3A") | gsub(","; "%2C");
  def annotate(title; text): "::error file=\($file | property),title=\(title | property)::\(text | message)";
  ([.cells[] | select(.expected | not)] | group_by(.summary)[] | annotate(
    "\(.[0].client) \(.[0].client_version) on Kafka \(map(.broker) | unique | join(", "))";
    "\(.[0].summary) (\(map(.scenario) | unique | join(", ")))"
  )),
  (.comparison.clients[]? | select(.coverage == "not-tested" and (.accepted | not))
    | annotate("\(.name) was not tested"; .why))
' "$OUT/report.json"
exit "$status"
