//! Faults that a filter plants in the built-in driver: in how it rebalances, and a crash that does not come again.

use kmatrix::model::report::Verdict;

use crate::support::{Run, run_with};

/// Its arguments are the kmatrix binary and the fault.
const FILTER: &str = r#"
import json, os, subprocess, sys, threading, uuid
from pathlib import Path

fault = sys.argv[2]
real = subprocess.Popen([sys.argv[1], "driver"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

def answer() -> None:
    for line in real.stdout:
        message = json.loads(line)
        if fault == "revokes-all" and message.get("event") == "assignment":
            print(json.dumps({**message, "partitions": []}))
        print(line, end="", flush=True)

threading.Thread(target=answer, daemon=True).start()
for line in sys.stdin:
    request = json.loads(line)
    settings = request.get("settings", {})
    if fault == "new-id" and "group.instance.id" in settings:
        settings["group.instance.id"] = uuid.uuid4().hex
    if fault == "no-id":
        settings.pop("group.instance.id", None)
    if fault == "crashes-once" and request["op"] == "send" and not Path("crashed").exists():
        Path("crashed").touch()
        real.kill()
        os.abort()
    print(json.dumps(request), file=real.stdin, flush=True)
"#;

/// Each fault with the scenarios that it plays.
fn run(faults: &[(&str, &str)]) -> Run {
    let kmatrix = env!("CARGO_BIN_EXE_kmatrix");
    let client = |(fault, scenarios): &(&str, &str)| {
        format!("{{ name: {fault}, command: [python3, filter.py, '{kmatrix}', {fault}], scenarios: [{scenarios}] }}")
    };
    let clients = faults.iter().map(client).collect::<Vec<_>>().join(", ");
    run_with(&format!("{{ brokers: [3.9], clients: [{clients}] }}"), &[("filter.py", FILTER)], &[])
}

#[test]
#[ignore = "needs a broker and Python"]
fn the_group_scenarios_check_what_they_are_named_for() {
    let run = run(&[
        ("sound", "static-membership, cooperative-rebalance"),
        ("new-id", "static-membership"),
        ("no-id", "static-membership"),
        ("revokes-all", "cooperative-rebalance"),
    ]);
    run.assert("sound static-membership", Verdict::Pass);
    run.assert("sound cooperative-rebalance", Verdict::Pass);
    run.assert_says("new-id", Verdict::Fail, &["The restart of member second caused a rebalance"]);
    run.assert_says("no-id", Verdict::Degraded, &["joined without it"]);
    run.assert_says("revokes-all", Verdict::Fail, &["Member first gave up orders/"]);
}

#[test]
#[ignore = "needs a broker and Python"]
fn a_pass_alone_does_not_erase_a_crash_in_the_shared_process() {
    let run = run(&[("crashes-once", "produce-consume")]);
    run.assert_says("produce-consume", Verdict::Fail, &["process ended", "SIGABRT", "in the middle of a call"]);
    let attempts = &run.cell("produce-consume").detail.attempts;
    assert_eq!((attempts[0].set_aside.as_ref(), attempts.last().unwrap().verdict), (None, Verdict::Pass));
    assert_eq!(run.exit, Some(1));
}
