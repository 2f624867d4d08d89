//! A quick sample of what `scripts/soak faults` tries in full. These tests read `/proc`, so they need Linux.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use kmatrix::model::report::Verdict;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::cleanup::processes_with;

const ENDLESS: &str = "
name: endless
topics: { orders: {} }
within: 10m
steps: [{ join: { member: reader } }, seed, consume, { stall-member: { member: reader, for: 9m } }, seed, consume]";

/// Runs after this command of the shell, with both outputs piped.
fn start(dir: &Path, before: &str, scenarios: &str) -> Child {
    fs::write(dir.join("endless.yaml"), ENDLESS).unwrap();
    let matrix = format!("{{ brokers: [0.10], clients: [rdkafka], scenarios: [{scenarios}] }}");
    fs::write(dir.join("matrix.yaml"), matrix).unwrap();
    let script = format!("{before}; exec \"$0\" run matrix.yaml --out . --runtime process");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_kmatrix")]).current_dir(dir);
    shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
#[ignore = "needs real brokers"]
fn few_open_files_and_closed_outputs_change_no_verdict() {
    let dir = tempfile::tempdir().unwrap();
    let mut run = start(dir.path(), "ulimit -Sn 32", "commit, group-join, produce-consume");
    (run.stdout, run.stderr) = (None, None);
    assert_eq!(run.wait().unwrap().code(), Some(0));
    let cells = kmatrix::report::read(&dir.path().join("report.json")).unwrap().cells;
    assert_eq!(cells.iter().map(|cell| cell.verdict).collect::<Vec<_>>(), [Verdict::Pass; 3]);
}

#[test]
#[ignore = "needs real brokers"]
fn a_broker_that_dies_unasked_leaves_no_answer() {
    let dir = tempfile::tempdir().unwrap();
    let mut run = start(dir.path(), "true", "./endless.yaml");
    let mut progress = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(progress.any(|line| line.starts_with("cluster ") && line.contains("is ready")));
    let parent = format!("PPid:\t{}\n", run.id());
    let is_child = |pid: &i32| fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| it.contains(&parent));
    let broker = processes_with("kafka.Kafka").into_iter().find(is_child).unwrap();
    kill(Pid::from_raw(broker), Signal::SIGKILL).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(3));
    let cells = kmatrix::report::read(&dir.path().join("report.json")).unwrap().cells;
    assert_eq!(cells[0].verdict, Verdict::Error, "{}", cells[0].summary);
}
