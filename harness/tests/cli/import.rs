//! `kmatrix import` as a command: its inputs, flags and exit codes.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const SETTINGS: &str = "\
bootstrap.servers=mq-4.acme.test:9093
security.protocol=SASL_SSL
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required password=\"hunter2\";
spring.kafka.producer.linger.ms=5
";

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

fn kmatrix(dir: &TempDir, args: &str, input: &[u8]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kmatrix"));
    command.args(args.split(' ')).current_dir(dir).env("KMATRIX_CACHE", dir.path().join("cache"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        ["hunter2", "acme"].iter().all(|word| !stdout.contains(word) && !stderr.contains(word)),
        "{stdout}{stderr}"
    );
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}

#[test]
fn files_and_standard_input_make_one_draft() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("mq-4.acme.test.log"), "12:00:00 INFO AppInfoParser - Kafka version: 3.7.0\n").unwrap();
    fs::write(dir.path().join("ticket.txt"), "Hello,\nwe have Kafka 2.8.2.\n").unwrap();
    let Outcome { code, stdout, .. } = kmatrix(&dir, "import ticket.txt mq-4.acme.test.log -", SETTINGS.as_bytes());
    assert_eq!(code, 0);
    for (fact, place) in [("broker: 2.8.2", "ticket.txt:2"), ("java@3.7.0", "file 2:1"), ("linger.ms: 5", "stdin:5")] {
        assert!(stdout.lines().any(|line| line.contains(fact) && line.ends_with(place)), "{fact}\n{stdout}");
    }
}

#[test]
fn what_is_missing_is_named_and_flags_supply_it() {
    let dir = tempfile::tempdir().unwrap();
    let asked = kmatrix(&dir, "import", SETTINGS.as_bytes());
    for missing in ["missing: the broker's version", "missing: the client's version"] {
        assert!(
            asked.code == 0 && asked.stderr.contains(missing) && asked.stdout.contains(missing),
            "{}",
            asked.stdout
        );
    }
    let written = kmatrix(&dir, "import --broker cp-7.4 --client 3.6.1 --out draft.yaml", SETTINGS.as_bytes());
    assert_eq!((written.code, written.stdout.as_str()), (0, ""));
    let draft = fs::read_to_string(dir.path().join("draft.yaml")).unwrap();
    assert!(draft.contains("broker: cp-7.4") && draft.contains("client: java@3.6.1"), "{draft}");
}

#[test]
fn bad_input_exits_2() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("a.txt"), SETTINGS).unwrap();
    fs::write(dir.path().join("b.txt"), b"\xff\xfeK\0a\0f\0k\0a\0").unwrap();
    for (args, words) in [
        ("import a.txt mq-4.acme.test.log", "cannot read file 2"),
        ("import b.txt", "UTF-16"),
        ("import a.txt --broker 2.13", "Scala"),
        ("import a.txt --client jav@3.6.1", "did you mean `java`?"),
        ("import a.txt --client java@new", "not a version"),
        ("import a.txt --security sasl", "unknown security mode"),
        ("import a.txt --out a.txt", "overwrites nothing"),
    ] {
        let Outcome { code, stdout, stderr } = kmatrix(&dir, args, b"");
        assert!(code == 2 && stdout.is_empty() && stderr.contains(words), "{args}: {stderr}");
    }
    assert_eq!(fs::read_to_string(dir.path().join("a.txt")).unwrap(), SETTINGS);
}
