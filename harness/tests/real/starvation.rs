//! A run on a machine that has no processor time to give.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use kmatrix::model::report::Verdict;

use crate::support;

const MATRIX: &str = "
brokers: [2.8, 3.7]
clients: [{ name: deaf, command: [python3, deaf.py, KMATRIX] }]
scenarios: [headers, ./late.yaml]
exclude: [{ broker: 2.8, scenario: headers }, { broker: 3.7, scenario: late }]";

/// The restart earns it a cluster of its own.
const LATE: &str = "{ name: late, topics: { hang: {} }, within: 10s, steps: [produce, restart-node: { node: 1 }] }";

const DEAF_DRIVER: &str = r#"
import subprocess, sys
real = subprocess.Popen([sys.argv[1], "driver"], stdin=subprocess.PIPE)
for line in sys.stdin.buffer:
    if b"-hang" not in line:
        real.stdin.write(line)
        real.stdin.flush()
"#;

/// Kafka 3.7 arrives only when the test says so.
const SLOW_MAVEN: &str = r#"#!/bin/sh
PATH=${PATH#*:} mvn "$@" || exit
if grep -qs '<version>3\.7\.' pom.xml; then until [ -e "$0.go" ]; do sleep 0.2; done; fi
"#;

/// Keeps twenty busy loops on every core, for as long as the result is held.
fn starve() -> Arc<()> {
    let held = Arc::new(());
    for _ in 0..20 * std::thread::available_parallelism().unwrap().get() {
        let held = Arc::downgrade(&held);
        std::thread::spawn(move || while held.strong_count() > 0 {});
    }
    held
}

#[test]
#[ignore = "needs real brokers and Python, and takes every core for minutes"]
fn sweep_a_starved_cell_is_an_error_and_does_not_lock_out_the_cluster_that_it_waits_for() {
    let (dir, kmatrix) = (tempfile::tempdir().unwrap(), env!("CARGO_BIN_EXE_kmatrix"));
    let dir = dir.path();
    let matrix = MATRIX.replace("KMATRIX", &format!("'{kmatrix}'"));
    for (name, text) in [("m.yaml", &*matrix), ("late.yaml", LATE), ("deaf.py", DEAF_DRIVER), ("mvn", SLOW_MAVEN)] {
        fs::write(dir.join(name), text).unwrap();
    }
    fs::set_permissions(dir.join("mvn"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut run = Command::new("timeout");
    run.args(["900", kmatrix, "run", "m.yaml", "--out", "out", "--runtime", "process"]).current_dir(dir);
    // Room for one broker.
    run.args(["--memory", "550MiB"]).env("KMATRIX_CACHE", dir.join("cache"));
    run.env("PATH", format!("{}:{}", dir.display(), std::env::var("PATH").unwrap()));
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();

    let (mut started, mut load) = (Vec::new(), None);
    for line in BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap) {
        let Some(cluster) = line.strip_prefix("cluster ") else { continue };
        started.push(cluster[..3].to_owned());
        load.get_or_insert_with(starve);
        if started.len() == 2 {
            fs::write(dir.join("mvn.go"), "").unwrap();
        }
    }
    drop(load);
    assert_eq!(run.wait().unwrap().code(), Some(3), "started: {started:?}");
    assert_eq!(started, ["2.8", "2.8", "3.7", "2.8"]);
    let cells = kmatrix::report::read(&dir.join("out/report.json")).unwrap().cells;
    assert_eq!(Vec::from_iter(cells.iter().map(|cell| cell.verdict)), [Verdict::Error, Verdict::Pass]);
    assert!(cells[0].summary.starts_with("The machine was starved"), "{}", cells[0].summary);
}

#[test]
#[ignore = "needs a broker and pip's index, and takes every core for minutes"]
fn sweep_a_library_whose_own_timeout_is_short_is_not_blamed_for_a_starved_machine() {
    let entry = |name: &str| format!("{{ name: {name}, library: kafka-python, version: 2.3.3 }}");
    let matrix = format!("{{ brokers: [3.9], clients: [{}] }}", ["a", "b", "c", "d"].map(entry).join(", "));
    assert_eq!(support::run_with(&matrix, &[], &["--scenario", "headers"]).exit, Some(0));
    let _load = starve();
    for cell in support::run_with(&matrix, &[], &["--jobs", "32"]).report.cells {
        assert!(matches!(cell.verdict, Verdict::Pass | Verdict::Error), "{}: {}", cell.id, cell.summary);
    }
}
