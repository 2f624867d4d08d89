//! Comparisons of measures from end to end: what blocks, what is listed, and how many processes that takes.

use super::comparison_tests::{NEW, OLD, diff, gate, gate_with, once, pair};
use super::terminal;
use crate::judge::compare::Shift;
use crate::model::accept::Scope;
use crate::model::report::cost::{MeasureStanding, Measurements, Series};
use crate::model::report::measure::Measure::{self, *};
use crate::model::report::observations::Observations;
use crate::model::report::{CellReport, Exit, Report, Verdict};

const JITTER: [f64; 6] = [1.0, 1.03, 0.97, 1.01, 0.99, 1.0];

fn process(client: &str, series: Vec<Series>) -> CellReport {
    let cost = Measurements { situation: "Idle".into(), round: "1 s".into(), series, ..Measurements::default() };
    once(client, Verdict::Pass, Observations { cost: Some(cost), ..Observations::default() })
}

fn series(measure: Measure, api: &str, typical: f64) -> Series {
    Series { measure, api: api.into(), samples: JITTER.map(|factor| factor * typical).to_vec() }
}

fn steady(client: &'static str, measure: Measure, typical: f64) -> impl Fn(u32) -> CellReport {
    move |_| process(client, vec![series(measure, "", typical)])
}

/// The exit code, the standing of the first measure, and the processes that each side had.
fn outcome(report: &Report) -> (Exit, MeasureStanding, u32) {
    let change = &pair(report).measures[0];
    (report.exit(), change.standing, change.processes)
}

#[test]
fn a_measure_blocks_past_both_its_ratio_and_its_floor() {
    use MeasureStanding::*;
    for (measure, old, new, right) in [
        (LatencyP50, 95.0, 318.0, (Exit::Incompatible, Worse, 4)),
        (Rate, 30_000.0, 900.0, (Exit::Incompatible, Worse, 4)),
        (ConnectionGrowth, 0.0, 1.0, (Exit::Incompatible, Worse, 4)),
        (LatencyP50, 1.0, 6.0, (Exit::Success, SomewhatWorse, 4)),
        (LatencyP50, 100.0, 160.0, (Exit::Success, SomewhatWorse, 4)),
        (LatencyP99, 10.0, 300.0, (Exit::Success, SomewhatWorse, 4)),
        (Rate, 900.0, 30_000.0, (Exit::Success, Better, 2)),
        (IdleCpu, 0.1, 0.35, (Exit::Success, WithinLimit, 1)),
        (Rate, 30_000.0, 28_000.0, (Exit::Success, WithinLimit, 1)),
    ] {
        let report = gate(steady(OLD, measure, old), steady(NEW, measure, new));
        assert_eq!(outcome(&report), right, "{measure} from {old} to {new}");
    }
}

#[test]
fn the_sentence_names_the_api_that_one_side_never_sent() {
    let old = |_| process(OLD, vec![series(IdleRequests, "", 2.0), series(IdleRequests, "Fetch", 2.0)]);
    let busy = [("", 602.0), ("Fetch", 2.0), ("Metadata", 600.0)];
    let new = |_| process(NEW, busy.map(|(api, rate)| series(IdleRequests, api, rate)).to_vec());
    let text = terminal(&gate(old, new));
    assert!(text.contains("costs more: Idle, 2 sends 600 Metadata requests a second; 1 sent 0. Seen in 4"), "{text}");
    assert!(!text.contains("602") && text.contains("WORSE 1/2"), "{text}");
}

#[test]
fn a_stall_in_one_round_of_six_blocks_where_every_process_has_it() {
    let mut stalling = series(Rate, "", 100_000.0);
    stalling.samples[2] = 2_000.0;
    let report = gate(steady(OLD, Rate, 100_000.0), |_| process(NEW, vec![stalling.clone()]));
    assert_eq!(outcome(&report), (Exit::Incompatible, MeasureStanding::Worse, 4));
}

#[test]
fn one_unlucky_process_does_not_block() {
    let new = |run| steady(NEW, CpuPerRecord, if run == 0 { 0.05 } else { 0.01 })(run);
    assert_eq!(gate(steady(OLD, CpuPerRecord, 0.01), new).exit(), Exit::Success);
}

#[test]
fn too_noisy_is_neither_a_block_nor_the_same() {
    let new = |run: u32| steady(NEW, LatencyP50, [500.0, 100.0, 320.0, 130.0][run as usize % 4])(run);
    let report = gate(steady(OLD, LatencyP50, 100.0), new);
    assert_eq!(outcome(&report), (Exit::Success, MeasureStanding::TooNoisy, 8));
    let text = terminal(&report);
    assert!(text.contains("Too noisy to tell whether") && text.ends_with("1 measure too noisy to tell.\n"), "{text}");
}

#[test]
fn a_suspicion_that_cannot_be_confirmed_is_no_answer() {
    let new = |run| match run {
        0 => steady(NEW, IdleCpu, 90.0)(run),
        _ => once(NEW, Verdict::Error, Observations::default()),
    };
    assert_eq!(outcome(&gate(steady(OLD, IdleCpu, 1.0), new)), (Exit::NoAnswer, MeasureStanding::Unsettled, 1));
}

#[test]
fn only_an_entry_for_the_measure_accepts_it() {
    let exit = |scope| gate_with(&[scope], steady(OLD, IdleCpu, 1.0), steady(NEW, IdleCpu, 90.0)).exit();
    assert_eq!(exit(Scope::Measure(IdleCpu)), Exit::Success);
    assert_eq!([Scope::Cell, Scope::Measure(Rate)].map(exit), [Exit::Incompatible; 2]);
}

#[test]
fn diff_goes_by_the_stored_samples_and_says_what_was_not_measured() {
    let mut old = steady(OLD, LatencyP50, 10.0)(0);
    let measured = old.detail.attempts[0].observations.as_mut().and_then(|seen| seen.cost.as_mut()).unwrap();
    measured.unmeasured.push("memory, as it cannot".into());
    let report = diff(old, steady(NEW, LatencyP50, 100.0)(0));
    assert_eq!(outcome(&report), (Exit::Incompatible, MeasureStanding::Worse, 1));
    assert!(terminal(&report).contains("subject: memory, as it cannot"));
}

#[test]
fn a_bisection_holds_each_release_against_both_ends() {
    let at = |latency| steady(NEW, LatencyP50, latency)(0);
    let shift = Shift::between(&at(95.0), &at(318.0)).unwrap();
    assert_eq!([130.0, 250.0].map(|latency| shift.has_reached(&at(latency))), [Some(false), Some(true)]);
    assert_eq!(shift.has_reached(&steady(NEW, Rate, 1.0)(0)), None);
    assert!(Shift::between(&at(95.0), &at(110.0)).is_none());
}

/// Each process has luck of its own, up to 1.8 times either way, and so has each sample.
#[test]
fn noise_alone_blocks_none_of_300_gates_and_hides_no_tenfold_change() {
    let random = std::cell::RefCell::new(fastrand::Rng::with_seed(16));
    let luck = || 1.8_f64.powf(2.0 * random.borrow_mut().f64() - 1.0);
    let noisy = |client, typical: f64| {
        let own = typical * luck();
        let samples = JITTER.map(|_| own * luck()).to_vec();
        process(client, vec![Series { measure: LatencyP50, api: String::new(), samples }])
    };
    let exits = |gates, times: f64| {
        Vec::from_iter((0..gates).map(|_| gate(|_| noisy(OLD, 100.0), |_| noisy(NEW, 100.0 * times)).exit()))
    };
    assert_eq!(exits(300, 1.0), [Exit::Success; 300]);
    assert_eq!(exits(50, 10.0), [Exit::Incompatible; 50]);
}
