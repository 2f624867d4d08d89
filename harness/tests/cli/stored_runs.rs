//! `kmatrix diff` and `kmatrix report`.

use std::fs;
use std::path::Path;
use std::process::Command;

use kmatrix::model::report::{CellDetail, CellReport, FORMAT, LogLine, Report, Shard, Verdict};
use kmatrix::report::{read, write, write_evidence};

/// Stores a run of one cell in `root/name`. Its broker's log holds `name`.
fn store(root: &Path, name: &str, broker: &str, version: &str, verdict: Verdict, shard: Option<u32>) {
    let (out, id) = (root.join(name), format!("{broker}-py-commit"));
    let detail =
        CellDetail { broker_log: vec![LogLine { text: name.into(), ..Default::default() }], ..Default::default() };
    let cell = CellReport {
        evidence: Some(write_evidence(&out, &id, &detail).unwrap()),
        id,
        broker: broker.into(),
        broker_version: broker.into(),
        client: "py".into(),
        client_version: version.into(),
        scenario: "commit".into(),
        verdict,
        summary: format!("The sentence of {name}."),
        ..Default::default()
    };
    let mut report = Report { format: FORMAT, cells: vec![cell], ..Default::default() };
    report.run.shard = shard.map(|index| Shard { index, count: 2, plan: "plan".into() });
    report.settle();
    write(&out, &report).unwrap();
}

/// Checks the exit code, and returns standard output followed by standard error.
#[track_caller]
fn kmatrix(root: &Path, args: &str, exit: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kmatrix"));
    let output = command.args(args.split(' ')).current_dir(root).env_remove("CLICOLOR_FORCE").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(exit), "{text}");
    text
}

fn broker_logs(out: &Path) -> Vec<String> {
    let cells = read(&out.join("report.json")).unwrap().cells;
    let log = |cell: CellReport| fs::read_to_string(out.join(cell.evidence.unwrap()).join("broker.log")).unwrap();
    cells.into_iter().map(|cell| log(cell).split_whitespace().last().unwrap().to_owned()).collect()
}

#[test]
fn diff_blocks_a_regression_and_keeps_the_evidence_of_both_sides() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    store(root, "before", "2.6.3", "2.5.3", Verdict::Pass, None);
    store(root, "after", "2.6.3", "2.6.0", Verdict::Fail, None);

    let text = kmatrix(root, "diff before/report.json after/report.json --out both", 1);
    assert!(text.contains("pass → fail: The sentence of after.") && !text.contains('\x1b'), "{text}");
    assert_eq!(broker_logs(&root.join("both")), ["before", "after"]);
    assert!(kmatrix(root, "report both --out again", 1).contains("Worse from py 2.5.3 to py 2.6.0: 1 cell regressed."));
    assert!(kmatrix(root, "diff after before", 0).contains("fail → pass"));

    assert!(kmatrix(root, "diff before both", 2).contains("is a comparison already"));
    assert!(kmatrix(root, "diff before after --out after", 2).contains("would be overwritten"));
    assert!(kmatrix(root, "diff before absent.json", 2).contains("absent.json: cannot read it"));
}

#[test]
fn diff_varies_the_broker_and_has_no_answer_after_an_error() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    store(root, "now", "2.8.2", "2.5.3", Verdict::Pass, None);
    store(root, "next", "4.0.0", "2.5.3", Verdict::Pass, None);
    store(root, "broken", "4.0.0", "2.5.3", Verdict::Error, None);
    assert!(kmatrix(root, "diff now next --vary broker", 0).contains("Nothing got worse from broker 2.8.2 to 4.0.0"));
    assert!(kmatrix(root, "diff now broken --vary broker", 3).contains("No answer"));
}

#[test]
fn report_merges_shards_with_their_evidence() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    store(root, "one", "2.6.3", "2.6.0", Verdict::Fail, Some(1));
    store(root, "two", "3.9.1", "2.6.0", Verdict::Pass, Some(2));

    assert!(kmatrix(root, "report one/report.json --out all", 2).contains("shard 2/2 is missing"));
    assert!(!root.join("all").exists());
    kmatrix(root, "report two/report.json one/report.json --out all", 1);
    assert_eq!(broker_logs(&root.join("all")), ["one", "two"]);
    assert!(kmatrix(root, "diff one all", 2).contains("merge the shards"));
}

#[test]
fn report_renders_a_run_again_in_place() {
    let root = tempfile::tempdir().unwrap();
    store(root.path(), "run", "2.6.3", "2.6.0", Verdict::Pass, None);
    let out = root.path().join("run");
    let files =
        || ["report.json", "index.html", "junit.xml", "summary.md"].map(|name| fs::read(out.join(name)).unwrap());
    let before = files();
    fs::remove_file(out.join("index.html")).unwrap();
    kmatrix(&out, "report report.json --out .", 0);
    assert!(files() == before);
    assert_eq!(broker_logs(&out), ["run"]);
}
