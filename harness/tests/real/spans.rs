//! `KMATRIX_LOG` shows where the time of a run goes.

use crate::support::kmatrix;

#[test]
#[ignore = "needs real brokers"]
fn each_span_is_logged_with_its_time_inside_its_parent() {
    let dir = tempfile::tempdir().unwrap();
    let matrix = "{ brokers: [3.9], clients: [{ library: rdkafka }], scenarios: [commit] }";
    std::fs::write(dir.path().join("matrix.yaml"), matrix).unwrap();
    let environment = [("KMATRIX_LOG", "kmatrix=info"), ("NO_COLOR", "1")];
    let ran = kmatrix().args(["run", "matrix.yaml"]).envs(environment).current_dir(&dir).output().unwrap();
    let log = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success(), "{log}");
    let nested = ["cluster", "cell", "attempt", "step"];
    for path in (1..=nested.len()).map(|depth| &nested[..depth]).chain([&["install"][..]]) {
        let spans: String = path.iter().map(|name| format!(r"{name}\{{[^}}]*\}}:")).collect();
        let closed = regex::Regex::new(&format!(r"{spans} \S+ close time.busy=\S+ time.idle=")).unwrap();
        assert!(closed.is_match(&log), "{path:?} in\n{log}");
    }
}
