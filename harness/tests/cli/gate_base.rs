//! `kmatrix gate --base`, where it starts no broker.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::init::{expect, project};

const MATRIX: &str = "brokers: [2.8.2, 3.9.1]\nclients: [{ library: kafka-python, from: requirements.txt }]\n";
const GATE: [&str; 4] = ["gate", "--base", "main", "--offline"];

fn sh(dir: &TempDir, script: &str) {
    let identity = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
    let ran =
        Command::new("sh").args(["-c", script]).envs(identity.map(|name| (name, "test"))).current_dir(dir).output();
    assert!(ran.as_ref().unwrap().status.success(), "{script}: {ran:?}");
}

fn branch() -> TempDir {
    let dir = project(&[("kmatrix.yaml", MATRIX), ("requirements.txt", "kafka-python==2.3.3\npykafka==2.7.0\n")]);
    sh(&dir, "git init -qb main && git add . && git commit -qm base && git checkout -qb change");
    dir
}

#[test]
fn a_branch_is_compared_with_where_it_began() {
    let dir = branch();
    sh(&dir, "git checkout -q main && echo kafka-python==2.0.2 >requirements.txt && git commit -qam older");
    sh(&dir, "git checkout -q change && echo Hello >README.md && git add . && git commit -qm readme");
    expect(&dir, &GATE, 0, &["kafka-python", "unchanged", "2.3.3"]);
    let report = kmatrix::report::read(&dir.path().join("reports/latest/report.json")).unwrap();
    assert!(report.cells.is_empty() && report.clusters.is_empty());
}

#[test]
fn a_removed_broker_is_listed_and_does_not_block() {
    let dir = branch();
    fs::write(dir.path().join("kmatrix.yaml"), MATRIX.replace("2.8.2, ", "")).unwrap();
    expect(&dir, &GATE, 0, &["broker 2.8.2"]);
}

#[test]
fn a_client_without_a_driver_is_not_tested_until_that_is_accepted() {
    let dir = branch();
    fs::write(dir.path().join("requirements.txt"), "kafka-python==2.3.3\npykafka==2.8.0\n").unwrap();
    expect(&dir, &GATE, 3, &["pykafka", "not tested", "2.7.0 → 2.8.0", "no driver"]);
    let accepted = format!("{MATRIX}accept: [{{ untested: pykafka, reason: only a script uses it }}]");
    fs::write(dir.path().join("kmatrix.yaml"), accepted).unwrap();
    expect(&dir, &GATE, 0, &["pykafka", "only a script uses it"]);
}

#[test]
fn a_base_that_cannot_be_found_is_bad_input() {
    let dir = branch();
    expect(&dir, &["gate", "--base", "trunk"], 2, &["no revision `trunk`"]);
    expect(&dir, &["gate", "--base=--all"], 2, &["no revision `--all`"]);
    sh(
        &dir,
        "git commit -q --allow-empty -m more && git clone -q --depth 1 --no-single-branch \"file://$PWD\" shallow",
    );
    expect(
        &dir,
        &["gate", "shallow/kmatrix.yaml", "--base", "origin/main"],
        2,
        &["no commit in common", "--unshallow"],
    );
    sh(&dir, "rm -rf .git");
    expect(&dir, &GATE, 2, &["git repository"]);
    expect(&dir, &["gate", "--to", "./fork"], 2, &["--to: cannot find `./fork`"]);
}
