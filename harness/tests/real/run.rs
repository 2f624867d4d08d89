//! The main job, with the built-in client.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use kmatrix::cluster::{Launcher, RuntimeChoice};
use kmatrix::machine::Machine;
use kmatrix::model::report::Verdict;
use kmatrix::plan::{self, Filters};
use kmatrix::run::{Options, RunEvent, Runner};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio_util::sync::CancellationToken;

use crate::support::{kmatrix, run, run_with};

#[test]
#[ignore = "needs real brokers"]
fn a_real_incompatibility_exits_1_and_says_so() {
    let run = run("
brokers: [0.10, 2.8]
clients: [{ library: rdkafka }]
configs: { idempotent: { producer: { enable.idempotence: true } } }
scenarios: [produce-consume, idempotence]");
    assert_eq!(run.exit, Some(1), "{}", run.output);
    run.assert_says("0.10.2.2 produce-consume", Verdict::Fail, &["dempoten"]);
    run.assert("0.10.2.2 idempotence", Verdict::Unsupported);
    run.assert("2.8.2 produce-consume", Verdict::Pass);
    for file in ["index.html", "junit.xml", "summary.md"] {
        assert!(run.dir.path().join("out").join(file).exists(), "{file}");
    }
}

#[test]
#[ignore = "needs real brokers"]
fn a_broker_that_cannot_start_costs_only_its_own_cells() {
    let matrix = "
brokers: [{ version: 2.8, name: broken, properties: { num.io.threads: plenty } }, 2.8]
clients: [{ library: rdkafka }]
scenarios: [commit]";
    let run = run_with(matrix, &[], &["--repeat", "2"]);
    assert_eq!(run.exit, Some(3), "{}", run.output);
    run.assert_says("broken", Verdict::Error, &["num.io.threads"]);
    let repeats = run.assert("2.8.2", Verdict::Pass).repeats.unwrap();
    assert_eq!((repeats.runs, repeats.failed), (2, 0));
}

/// The built-in driver behind a filter, which crashes, hangs or floods its log when a topic's name tells it to.
const MOODY_DRIVER: &str = r#"
import os, subprocess, sys
real = subprocess.Popen([sys.argv[1], "driver"], stdin=subprocess.PIPE)
for line in sys.stdin.buffer:
    if b"-crash" in line:
        real.kill()
        os._exit(7)
    while b"-flood" in line:
        sys.stderr.write("noise " * 1000 + "\n")
    if b"-hang" not in line:
        real.stdin.write(line)
        real.stdin.flush()
"#;

const ONE_WRITE: &str = "
name: one-write
params: { topic: orders }
topics: { $topic: {} }
within: 5s
steps: [produce]";

#[test]
#[ignore = "needs real brokers and Python"]
fn a_client_that_crashes_hangs_or_floods_fails_only_its_own_cell() {
    let matrix = format!(
        "
brokers: [2.8]
clients: [{{ name: moody, command: [python3, moody.py, '{}'] }}]
scenarios:
  - commit
  - rebalance
  - {{ use: ./one.yaml, name: crashes, with: {{ topic: crash }} }}
  - {{ use: ./one.yaml, name: hangs, with: {{ topic: hang }} }}
  - {{ use: ./one.yaml, name: floods, with: {{ topic: flood }} }}",
        env!("CARGO_BIN_EXE_kmatrix")
    );
    let run = run_with(&matrix, &[("moody.py", MOODY_DRIVER), ("one.yaml", ONE_WRITE)], &[]);
    run.assert_says("crashes", Verdict::Fail, &["process ended"]);
    run.assert("hangs", Verdict::Fail);
    run.assert("floods", Verdict::Fail);
    run.assert("commit", Verdict::Pass);
    run.assert("rebalance", Verdict::Pass);
}

#[test]
#[ignore = "needs real brokers"]
fn the_tap_changes_no_verdict() {
    let matrix =
        "{ brokers: [0.10, 4.4], clients: [rdkafka], scenarios: [core, delivery], exclude: [{ scenario: lost-ack }] }";
    let verdicts = |flags| {
        Vec::from_iter(run_with(matrix, &[], flags).report.cells.into_iter().map(|cell| (cell.id, cell.verdict)))
    };
    let tapped = verdicts(&[]);
    assert_eq!(tapped, verdicts(&["--no-tap"]));
    assert!(tapped.iter().all(|(id, verdict)| id.starts_with("0.10") || *verdict == Verdict::Pass), "{tapped:?}");
}

#[test]
#[ignore = "needs real brokers"]
fn an_interrupted_run_writes_its_report_and_can_be_resumed() {
    let dir = tempfile::tempdir().unwrap();
    let matrix = "{ brokers: [2.8], clients: [rdkafka], scenarios: [headers, slow-consumer] }";
    std::fs::write(dir.path().join("m.yaml"), matrix).unwrap();
    let command = || {
        let mut command = kmatrix();
        command.args(["run", "m.yaml", "--out", "out"]).current_dir(&dir).stdout(Stdio::null()).stderr(Stdio::piped());
        command
    };
    let verdicts = || {
        Vec::from_iter(
            kmatrix::report::read(&dir.path().join("out/report.json")).unwrap().cells.iter().map(|cell| cell.verdict),
        )
    };

    let mut child = command().spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let first = lines.by_ref().map(Result::unwrap).find(|line| line.starts_with("[1/2]")).unwrap();
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(verdicts(), [Verdict::Pass, Verdict::Error], "after {first}");

    let resumed = command().arg("--resume").output().unwrap();
    let progress = String::from_utf8_lossy(&resumed.stderr);
    assert!(resumed.status.success() && progress.contains("[1/1]"), "{progress}");
    assert_eq!(verdicts(), [Verdict::Pass, Verdict::Pass]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
#[ignore = "needs real brokers"]
async fn a_cell_that_finishes_as_the_run_is_interrupted_keeps_its_verdict() {
    let dir = tempfile::tempdir().unwrap();
    let matrix = dir.path().join("m.yaml");
    std::fs::write(&matrix, "{ brokers: [2.8], clients: [rdkafka], scenarios: [headers] }").unwrap();
    let plan = plan::load(&matrix, &Filters::default()).unwrap();
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    let launcher = Launcher::choose(machine.clone(), RuntimeChoice::Process).await.unwrap();

    let interrupt = CancellationToken::new();
    let ctrl_c = interrupt.clone();
    let slow_terminal = Arc::new(move |event: RunEvent<'_>| {
        if let RunEvent::Finished(_) = event {
            ctrl_c.cancel();
            tokio::task::block_in_place(|| std::thread::sleep(Duration::from_secs(1)));
        }
    });
    let report = Runner::new(machine, launcher, Options::default(), slow_terminal).run(&plan, &interrupt).await;
    assert!(report.run.interrupted);
    assert_eq!(report.cells[0].verdict, Verdict::Pass, "{}", report.cells[0].summary);
}
