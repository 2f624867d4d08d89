use std::time::Duration;

use super::*;
use crate::driver::protocol::ClientError;
use crate::history::fixture;
use crate::spec::scenario::Check;

fn good() -> Evidence {
    let mut evidence = Evidence { history: fixture::good(), logs_read: true, ..Evidence::default() };
    evidence.script.checks = vec![Check::NoLoss];
    evidence
}

/// The client used headers on a broker without them.
fn stopped(cause: Cause, declared: bool) -> Evidence {
    let mut evidence = good();
    evidence.stop = Some(Stop { uses: vec![Feature::Headers], ..cause.into() });
    evidence.broker_lacks.insert(Feature::Headers);
    evidence.script.requires.extend(declared.then_some(Feature::Headers));
    evidence
}

fn error(kind: ErrorKind) -> Cause {
    Cause::ClientError { doing: "Sending".into(), error: ClientError { kind, ..ClientError::default() } }
}

#[test]
fn a_good_run_passes_and_a_failed_check_fails() {
    let mut evidence = good();
    assert_eq!(judge(&evidence).verdict, Verdict::Pass);
    evidence.history.deliveries.remove(1);
    assert_eq!(judge(&evidence).verdict, Verdict::Fail);
}

#[test]
fn an_error_is_excused_only_by_a_declared_feature_that_the_broker_lacks() {
    assert_eq!(judge(&stopped(error(ErrorKind::Client), true)).verdict, Verdict::Unsupported);
    assert_eq!(judge(&stopped(error(ErrorKind::Client), false)).verdict, Verdict::Fail);
    let mut capable = stopped(error(ErrorKind::Client), true);
    capable.broker_lacks.clear();
    assert_eq!(judge(&capable).verdict, Verdict::Fail);
}

#[test]
fn a_hang_or_a_crash_is_never_excused() {
    let hang = Cause::Deadline { waited: Duration::ZERO, state: String::new(), last_error: None };
    for cause in [hang, Cause::Crash(String::new())] {
        assert_eq!(judge(&stopped(cause, true)).verdict, Verdict::Fail);
    }
}

#[test]
fn a_fault_of_the_harness_or_the_driver_is_no_answer() {
    for cause in [Cause::Harness("no cluster".into()), error(ErrorKind::Driver)] {
        assert_eq!(judge(&stopped(cause, true)).verdict, Verdict::Error);
    }
}

#[test]
fn a_silent_drop_is_worse_than_an_excused_error_and_better_than_wrong_data() {
    let mut evidence = stopped(error(ErrorKind::Client), true);
    evidence.history.sends[0].content.headers = vec![("trace".into(), None)];
    assert_eq!(judge(&evidence).verdict, Verdict::Degraded);
    evidence.history.deliveries[0].record.value = None;
    assert_eq!(judge(&evidence).verdict, Verdict::Fail);
}
