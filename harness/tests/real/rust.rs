//! The Rust driver, built against other releases of rdkafka and librdkafka.

use kmatrix::client::driver::process::Driver;
use kmatrix::client::install;
use kmatrix::machine::Machine;
use kmatrix::model::client::{ClientRequest, ClientSource};
use kmatrix::model::report::Verdict;

use crate::support::{Run, run};

fn loaded_librdkafka<'a>(run: &'a Run, client: &str) -> &'a str {
    let client = run.report.clients.iter().find(|report| report.name == client).unwrap();
    let hello = client.loaded.as_ref().unwrap();
    hello.underlying.get("librdkafka").unwrap_or(&hello.version)
}

/// Cheap, because neither client compiles librdkafka and both are the same build of the driver.
#[test]
#[ignore = "needs a real broker, conda-forge and Cargo's registry"]
fn another_crate_release_and_a_librdkafka_from_conda_forge_run() {
    let run = run("
brokers: [2.8]
clients:
  - { library: librdkafka, version: 1.9 }
  - { library: rdkafka, version: 0.34, with: { librdkafka: 1.9.2 } }
configs:
  default: {}
  too-new: { native: { librdkafka: { group.protocol: classic } } }
  bad-value: { native: { librdkafka: { compression.level: x } } }
exclude: [{ client: rdkafka, config: [too-new, bad-value] }]
scenarios: [produce-consume]");
    run.assert("librdkafka@1.9.2 default", Verdict::Pass);
    run.assert("rdkafka@0.34.0", Verdict::Pass);
    run.assert_says("too-new", Verdict::Unsupported, &["group.protocol"]);
    run.assert_says("bad-value", Verdict::Fail, &["compression.level"]);
    assert_eq!(loaded_librdkafka(&run, "librdkafka"), "1.9.2");
    assert_eq!(loaded_librdkafka(&run, "rdkafka"), "1.9.2");
}

#[tokio::test]
#[ignore = "needs conda-forge and Cargo's registry"]
async fn a_driver_that_gets_another_librdkafka_does_not_start() {
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    let source = ClientSource::Release("1.9.2".into());
    let request = ClientRequest { library: "librdkafka".into(), source, ..ClientRequest::default() };
    let mut installed = install::install(&machine, &request).await.unwrap();
    Driver::start(&machine, &installed, &[]).await.unwrap();

    let other = tempfile::NamedTempFile::new().unwrap();
    installed.launch = installed.launch.env("KMATRIX_LIBRDKAFKA", other.path());
    let error = Driver::start(&machine, &installed, &[]).await.err().unwrap();
    assert!(error.to_string().contains("the system loaded"), "{error}");
}

#[test]
#[ignore = "needs a real broker and Cargo's registry, and compiles librdkafka"]
fn sweep_a_pinned_rdkafka_sys_decides_the_librdkafka() {
    let run = run("
brokers: [2.8]
clients: [{ library: rdkafka, version: 0.36.2, with: { rdkafka-sys: 4.7.0 }, api: poll }]
scenarios: [commit]");
    run.assert("commit", Verdict::Pass);
    assert_eq!(loaded_librdkafka(&run, "rdkafka"), "2.3.0");
    assert_eq!(run.report.clients[0].packages["rdkafka-sys"], "4.7.0+2.3.0");
}
