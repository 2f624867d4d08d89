//! `up`, `doctor` and `clean`, as far as they go without a broker.

use std::fs;
use std::path::Path;
use std::process::Command;

use kmatrix::machine::Machine;
use kmatrix::machine::cache::Cache;

const KMATRIX: &str = env!("CARGO_BIN_EXE_kmatrix");

/// The exit code and all output, on a machine that has no engine and only these programs.
fn kmatrix(cache: &Path, path: &str, args: &[&str]) -> (i32, String) {
    let no_engine = format!("unix://{}/none.sock", cache.display());
    let mut command = Command::new(KMATRIX);
    command.args(args).env_clear().env("KMATRIX_CACHE", cache).env("PATH", path).env("DOCKER_HOST", no_engine);
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn up_refuses_bad_input_before_it_starts_anything() {
    let cache = tempfile::tempdir().unwrap();
    for (args, complaint) in [
        ("up 2.12", "Scala"),
        ("up 2.8 --nodes 6", "1 to 5"),
        ("up 2.8 --metadata kraft", "needs ZooKeeper"),
        ("up 2.8 --set listeners=PLAINTEXT://:9092", "`listeners` cannot be set"),
        ("up 2.8 -- no-such-program", "no program `no-such-program`"),
    ] {
        let (code, said) = kmatrix(cache.path(), "", &args.split(' ').collect::<Vec<_>>());
        assert!(code == 2 && said.contains(complaint), "{args}: {code}, {said}");
    }
}

#[test]
fn a_bare_machine_is_told_what_to_install() {
    let cache = tempfile::tempdir().unwrap();
    let (code, said) = kmatrix(cache.path(), "", &["doctor"]);
    assert!(code == 3 && said.contains("install Docker, or Java 17 and Maven"), "{said}");
    let (code, said) = kmatrix(cache.path(), "", &["up", "2.8"]);
    assert!(code == 3 && said.contains("brokers need Docker or Java 17"), "{said}");
}

#[test]
fn clean_empties_only_a_cache_of_its_own_that_no_run_is_using() {
    let empty = |cache: &Path| kmatrix(cache, "/usr/bin:/bin", &["clean", "--cache"]).0;
    let cache = tempfile::tempdir().unwrap();
    let run = Machine::with_cache(KMATRIX.into(), Cache::at(cache.path(), true).unwrap()).unwrap();
    let jars = cache.path().join("maven");
    fs::create_dir(&jars).unwrap();
    assert_eq!((empty(cache.path()), jars.exists(), run.reaper.scratch().exists()), (3, true, true));
    drop(run);
    assert_eq!((empty(cache.path()), jars.exists()), (0, false));

    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("photos")).unwrap();
    assert_eq!((empty(home.path()), home.path().join("photos").exists()), (2, true));
}

#[test]
fn up_and_check_driver_take_the_runtime_from_the_environment() {
    for args in [["up", "2.8"], ["check-driver", "rdkafka"]] {
        let cache = tempfile::tempdir().unwrap();
        let mut command = Command::new(KMATRIX);
        command.args(args).env_clear().env("KMATRIX_CACHE", cache.path()).env("KMATRIX_RUNTIME", "neither");
        let output =
            command.env("DOCKER_HOST", format!("unix://{}/none.sock", cache.path().display())).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains("invalid value 'neither'"), "{said}");
    }
}

#[test]
fn a_folder_that_another_run_is_writing_to_is_refused_at_the_start() {
    let dir = tempfile::tempdir().unwrap();
    let (matrix, out) = (dir.path().join("m.yaml"), dir.path().join("out"));
    fs::write(&matrix, "{ brokers: [3.9], clients: [{ library: java, version: 3.9.1 }] }").unwrap();
    fs::create_dir(&out).unwrap();
    let other_run = fs::File::open(&out).unwrap();
    other_run.lock().unwrap();
    let matrix = matrix.to_str().unwrap();
    for command in [
        &["run", matrix][..],
        &["gate", matrix, "--to", "4.0.0"],
        &["bisect", matrix, "--from", "3.9.1", "--to", "4.0.0"],
        &["repro", "unjoinable-group"],
    ] {
        let args = [command, &["--offline", "--out", out.to_str().unwrap()]].concat();
        let (code, said) = kmatrix(&dir.path().join("cache"), "", &args);
        assert!(code == 2 && said.contains("another kmatrix is writing"), "{command:?}: {code}, {said}");
        assert_eq!(fs::read_dir(&out).unwrap().count(), 0);
    }
}
