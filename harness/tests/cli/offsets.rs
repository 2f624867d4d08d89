//! What `kmatrix offsets copy` says before it has reached a cluster.

use std::process::Command;

fn expect(args: &str, file: &str, code: i32, words: &str) {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("file"), file).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kmatrix"));
    let output = command.args(["offsets", "copy"]).args(args.split(' ')).current_dir(&dir).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(code) && said.contains(words) && !said.contains("hunter2"), "{said}");
}

#[test]
fn bad_input_exits_2() {
    expect("--from a --to b", "", 2, "no cluster is named");
    expect("--from a --to a", "", 2, "the same group");
    expect("--from-describe file --to b", "Warning: Consumer group 'a' is rebalancing.", 2, "is rebalancing");
    expect("--from a --to b --command-config file", "hunter2\nsasl.pasword=hunter2", 2, "file:2: sasl.pasword");
}

#[test]
fn a_cluster_that_never_answers_exits_3() {
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let file = format!("bootstrap.servers={}", mute.local_addr().unwrap());
    expect("--from a --to b --timeout 1s --command-config file", &file, 3, "cannot reach the cluster");
}
