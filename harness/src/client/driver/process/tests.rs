//! Fake drivers, in shell, that misbehave.

use std::sync::Mutex;

use super::*;
use crate::machine::toolchain::Launch;
use crate::model::client::protocol::{Blob, RecordRecipe};

/// `next` reads the next request that is not a ping, and `ok` answers it.
const PRELUDE: &str = r#"
hello() { echo '{"event":"hello","protocol":1,"library":"fake","version":"v1.2.3"}'; }
ok() { id=${line#*:}; echo "{\"id\":${id%%,*},\"ok\":{}}"; }
next() { while read -r line; do case $line in *'"ping"'*) ok;; *) return;; esac; done; exit; }
"#;
const LOG_EVENT: &str = r#"'{"event":"log","client":"a","message":"again"}'"#;

async fn try_start(script: &str, version: &str, patience: Duration) -> Result<Arc<Driver>> {
    let cache = tempfile::tempdir().unwrap();
    // The reaper must outlive the driver.
    let machine = Box::leak(Box::new(Machine::for_tests(cache.path(), false)));
    let launch = Launch { program: "sh".into(), ..Launch::default() }.args(["-c", &format!("{PRELUDE}{script}")]);
    let installed = Installed { launch, version: Some(version.into()), packages: Default::default() };
    let driver = Driver::start_with_patience(machine, &installed, &[], patience).await;
    let _ = std::fs::remove_dir_all(machine.reaper.scratch());
    driver
}

async fn start(script: &str) -> Arc<Driver> {
    try_start(&format!("hello; {script}"), "1.2.3", PING_PATIENCE).await.unwrap()
}

async fn retired_during(driver: &Driver, request: Request) -> Retired {
    match driver.call("a", request).await {
        Err(CallError::Retired(reason)) => reason,
        other => panic!("not retired: {other:?}"),
    }
}

fn send(bytes: usize) -> Request {
    let record = RecordRecipe { value: Some(Blob::text("x".repeat(bytes))), ..RecordRecipe::default() };
    Request::send("t".into(), vec![record])
}

fn count_events(driver: &Driver) -> Arc<Mutex<usize>> {
    let count = Arc::new(Mutex::new(0));
    let counter = count.clone();
    driver.listen("a", Box::new(move |_| *counter.lock().unwrap() += 1));
    count
}

#[tokio::test]
async fn events_come_before_the_reply_and_stray_lines_are_logged() {
    let began = Instant::now();
    let driver = start(&format!("next; echo chatter; echo {LOG_EVENT}; ok; next")).await;
    let events = count_events(&driver);
    driver.call("a", Request::Begin).await.unwrap();
    assert_eq!(*events.lock().unwrap(), 1);
    assert_eq!(driver.log_since(began)[0].1, "chatter");
    assert_eq!(driver.alive().await, Ok(()));
}

#[tokio::test]
async fn a_failed_start_says_why() {
    for (script, version, cause) in [
        ("echo 'No module named kafka' >&2; exit 3", "1.2.3", "exit status: 3)\nNo module named kafka"),
        ("hello; next", "1.2.4", "loaded fake v1.2.3, not 1.2.4"),
        (r#"echo '{"event":"hello","protocol":2}'; next"#, "1.2.3", "speaks protocol 2"),
        (r#"echo '{"id":1,"ok":{}}'; next"#, "1.2.3", "not the hello"),
    ] {
        let error = try_start(script, version, PING_PATIENCE).await.err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_crash_in_the_middle_of_a_line_is_a_crash_and_earlier_events_count() {
    let driver = start(&format!(r#"sleep 60 & next; echo {LOG_EVENT}; printf '{{"id":1,'; kill -9 $$"#)).await;
    let events = count_events(&driver);
    let reason = retired_during(&driver, Request::Begin).await;
    assert!(matches!(&reason, Retired::Exited(status) if status.contains("SIGKILL")), "{reason}");
    assert_eq!(*events.lock().unwrap(), 1);
    assert_eq!(retired_during(&driver, Request::Close).await, reason);
}

#[tokio::test]
async fn a_driver_that_reads_nothing_is_retired_however_full_its_pipe() {
    let driver = try_start("hello; sleep 600", "1.2.3", Duration::from_millis(50)).await.unwrap();
    assert_eq!(retired_during(&driver, send(1 << 20)).await, Retired::Unresponsive);
}

#[tokio::test]
async fn a_frozen_driver_is_left_alone_until_it_is_thawed() {
    let driver = try_start("hello; sleep 600", "1.2.3", Duration::from_millis(20)).await.unwrap();
    driver.freeze(true).await.unwrap();
    assert!(tokio::time::timeout(Duration::from_millis(1500), driver.retirement()).await.is_err());
    driver.freeze(false).await.unwrap();
    assert_eq!(driver.retirement().await, Retired::Unresponsive);
}

#[tokio::test]
async fn each_kind_of_flood_retires_it() {
    let long_event = r#"yes "{\"event\":\"log\",\"client\":\"a\",\"message\":\"$(printf %9000s)\"}""#;
    for flood in ["yes >&2", r#"yes "$(printf %900s | tr ' ' x)""#, "cat /dev/zero", "cat /dev/zero >&2", long_event] {
        let began = Instant::now();
        let driver = start(&format!("next; {flood}")).await;
        assert_eq!(retired_during(&driver, Request::Begin).await, Retired::Flooded, "{flood}");
        assert!(driver.log_since(began).len() <= 2000);
    }
}

#[tokio::test]
async fn nonsense_is_the_drivers_fault() {
    for (nonsense, cause) in [
        (r#"echo '{"id":99,"ok":{}}'"#, "request 99, which is not open"),
        (r#"echo '{"id":1,"ok":'"#, "EOF"),
        ("ok", "0 results for 1 records"),
        ("hello", "a second hello"),
        ("printf '{'; cat /dev/zero", "longer than 16 MiB"),
    ] {
        let reason = retired_during(&*start(&format!("next; {nonsense}; next")).await, send(1)).await;
        assert!(matches!(&reason, Retired::Protocol(text) if text.contains(cause)), "{reason}");
    }
}

#[tokio::test]
async fn the_late_reply_to_a_cancelled_call_is_no_breach() {
    let driver = start("next; first=$line; next; second=$line; line=$first; ok; line=$second; ok; next").await;
    assert!(tokio::time::timeout(Duration::from_millis(10), driver.call("a", Request::Begin)).await.is_err());
    driver.call("b", Request::Begin).await.unwrap();
}

#[tokio::test]
async fn killing_or_dropping_it_ends_the_process() {
    let driver = start("next; next").await;
    let (reason, ()) = tokio::join!(retired_during(&driver, Request::Begin), driver.kill());
    assert_eq!(reason, Retired::Killed);
    let ended = start("sleep 600").await.link.ended.clone();
    tokio::time::timeout(Duration::from_secs(30), ended.cancelled()).await.unwrap();
}
